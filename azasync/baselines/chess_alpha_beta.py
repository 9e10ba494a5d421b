"""Alpha-beta for chess. It counts material, and likes knights, bishops and pawns near the centre."""

import asyncio

import numpy as np

from azasync.baselines.moves import pick_best
from azasync.batch import ONGOING, Array, Batch
from azasync.games.chess.board import BISHOP, KING, PAWN, THEM, US
from azasync.games.game import Game
from azasync.games.position import Position

WIN = 1_000_000
MATERIAL = np.array([100, 320, 330, 500, 900])  # Pawn, knight, bishop, rook and queen.
CENTRE = 0x00003C3C3C3C0000  # The sixteen squares from c3 to f6.
CENTRE_SCORE = 10


def evaluate(states: Array) -> Array:
    """How good each of `states` [n, 12] looks for its mover, in hundredths of a pawn: [n]."""

    def worth(side: int) -> Array:
        pieces = (states[:, PAWN:KING] & states[:, [side]]).view(np.uint64)
        central = np.bitwise_count(pieces[:, : BISHOP + 1] & CENTRE).sum(axis=1, dtype=int)
        return np.asarray(np.bitwise_count(pieces) @ MATERIAL + CENTRE_SCORE * central)

    return worth(US) - worth(THEM)


async def negamax(game: Game, batch: Batch, index: int, depth: int, alpha: int, beta: int) -> int:
    """The score for the mover of one position of a batch, if that lies between `alpha` and `beta`."""
    if (outcome := int(batch.rows[index].outcome)) != ONGOING:
        return outcome * (WIN + depth)
    if depth == 0:
        return int(evaluate(batch.states[[index]])[0])
    actions = batch.legal_actions(index)
    children = game.step(np.column_stack([actions, np.tile(batch.states[index], (len(actions), 1))]))
    outcomes = children.rows["outcome"]
    scores = -np.where(outcomes == ONGOING, evaluate(children.states), outcomes * WIN)
    if depth == 1:
        return int(scores.max())
    await asyncio.sleep(0)  # Other games get their turns.
    for child in np.argsort(-scores, kind="stable").tolist():  # What looks best now cuts off the most.
        if alpha < beta:
            alpha = max(alpha, -await negamax(game, children, child, depth - 1, -beta, -alpha))
    return alpha


async def alpha_beta_move(depth: int, position: Position, rng: np.random.Generator) -> int:
    """One of the moves that look best `depth` plies ahead."""
    children = [position.play(action) for action in position.legal_actions]
    scores: list[int] = []
    batch = position.game.describe(np.array([child.state for child in children]))
    for index, child in enumerate(children):
        floor = max(scores, default=-2 * WIN) - 1  # Just under the best, so that a tie is seen as one.
        if child.result == 0:  # The batch knows nothing of repetitions.
            scores.append(0)
        else:
            scores.append(-await negamax(position.game, batch, index, depth - 1, -2 * WIN, -floor))
    return pick_best(position.legal_actions, scores, rng)
