"""Alpha-beta for Connect 4. It scores each line of four that only one side has discs in."""

import asyncio

import numpy as np

from azasync.baselines.moves import pick_best
from azasync.games.connect4.features import LINE_BOARDS
from azasync.games.connect4.rules import BOARD, FIRST_COLUMN, STRIDE, has_four, landing_cell
from azasync.games.position import Position
from azasync.support.bits import Bitboard, count
from azasync.support.jit import kernel, recursive

WIN = 1_000_000
LINE_SCORES = (0, 1, 10, 50, 0)  # By the number of discs in an open line.
CENTRE = FIRST_COLUMN << (3 * STRIDE)
CENTRE_SCORE = 3
CENTRE_FIRST = (3, 2, 4, 1, 5, 0, 6)  # The order in which columns are tried.


@kernel
def evaluate(mine: Bitboard, theirs: Bitboard) -> int:
    """How good the position looks for the mover."""
    score = CENTRE_SCORE * (count(mine & CENTRE) - count(theirs & CENTRE))
    for line in LINE_BOARDS:
        if not theirs & line:
            score += LINE_SCORES[count(mine & line)]
        elif not mine & line:
            score -= LINE_SCORES[count(theirs & line)]
    return score


@recursive
def negamax(mine: Bitboard, theirs: Bitboard, depth: int, alpha: int, beta: int) -> int:
    """The position's score for the mover, if that lies between `alpha` and `beta`."""
    if has_four(theirs):
        return -WIN - depth  # The sooner, the worse.
    if mine | theirs == BOARD:
        return 0
    if depth == 0:
        return evaluate(mine, theirs)
    for column in CENTRE_FIRST:
        cell = landing_cell(mine | theirs, column)
        if cell and alpha < beta:
            alpha = max(alpha, -negamax(theirs, mine | cell, depth - 1, -beta, -alpha))
    return alpha


async def alpha_beta_move(depth: int, position: Position, rng: np.random.Generator) -> int:
    """One of the moves that look best `depth` plies ahead."""

    def score_moves() -> list[int]:
        children = [position.play(action).state.tolist() for action in position.legal_actions]
        return [-negamax(mine, theirs, depth - 1, -2 * WIN, 2 * WIN) for mine, theirs in children]

    return pick_best(position.legal_actions, await asyncio.to_thread(score_moves), rng)
