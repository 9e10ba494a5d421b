"""What each piece is worth to a net. Nobody tells the net that: this measures it, and training never reads it.

A piece is taken off the board, and the net is asked again. Its worth is how far the net's value drops, averaged
over both sides' pieces in a fixed set of positions. Values are compared as log-odds, which do not level off near a
win as values do.
"""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import chess
import numpy as np

from azasync.batch import Array, Evaluator
from azasync.games.chess import Chess
from azasync.games.chess.board import STATE_WIDTH
from azasync.games.chess.even_boards import is_calm, trade_pieces
from azasync.games.chess.inputs.history import HISTORY_STATE_WIDTH
from azasync.games.chess.notation import to_board, to_state
from azasync.games.position import Position

PIECES = ("pawn", "knight", "bishop", "rook", "queen")
POSITIONS = 40
RANDOM_PLIES = 20
TRADED_SHARE = 0.3  # Of the pairs of like pieces, so that the positions are not all openings.
QUEEN_IN_BOOKS = 9
SMALLEST_QUEEN = 0.03  # In log-odds. Below this, the values are noise.
_SUREST = 0.9999  # A value of 1 has infinite log-odds.


class _Removals(NamedTuple):
    """Pairs of positions that differ by one piece."""

    whole: Array  # [positions, state width]
    reduced: Array  # [removals, state width]
    origin: Array  # [removals] An index into `whole`.
    piece: Array  # [removals] An index into `PIECES`.
    sign: Array  # [removals] 1 if the piece was the mover's, else -1.


async def piece_values(evaluator: Evaluator) -> dict[str, float]:
    """What each kind of piece adds to its owner's log-odds of winning, by the piece's name."""
    removals = _removals()
    before = await _log_odds(evaluator, removals.whole)
    after = await _log_odds(evaluator, removals.reduced)
    drops = removals.sign * (before[removals.origin] - after)
    return {name: float(drops[removals.piece == index].mean()) for index, name in enumerate(PIECES)}


def on_book_scale(values: Mapping[str, float]) -> dict[str, float] | None:
    """The same values with the queen as 9, to compare with chess books. None if the net does not yet value a queen.

    The books' unit is the pawn, but that is the last piece whose worth a net learns.
    """
    if values["queen"] < SMALLEST_QUEEN:
        return None
    return {name: QUEEN_IN_BOOKS * value / values["queen"] for name, value in values.items()}


async def _log_odds(evaluator: Evaluator, states: Array) -> Array:
    no_history = np.zeros((len(states), HISTORY_STATE_WIDTH - STATE_WIDTH), np.int64)  # Other nets never read this.
    values = []
    for part in np.array_split(np.hstack([states, no_history]), len(states) // 64 + 1):
        batch = Chess().describe(part)
        await evaluator.evaluate(batch)
        values.append(batch.rows["value"].astype(np.float64))
    return 2 * np.arctanh(np.clip(np.concatenate(values), -_SUREST, _SUREST))


@functools.cache
def _removals() -> _Removals:
    boards = _even_boards()
    rows = []
    for origin, board in enumerate(boards):
        for square, piece in board.piece_map().items():
            reduced = board.copy()
            reduced.remove_piece_at(square)
            if piece.piece_type != chess.KING and is_calm(reduced):
                sign = 1 if piece.color == board.turn else -1
                rows.append((to_state(reduced), origin, piece.piece_type - chess.PAWN, sign))
    whole = np.array([to_state(board) for board in boards])
    return _Removals(whole, *(np.array(column) for column in zip(*rows, strict=True)))


def _even_boards() -> list[chess.Board]:
    """Boards on which both sides have the same pieces and nothing can be captured. They come from random play."""
    rng = np.random.default_rng(0)
    start = Position.start(Chess())
    boards: list[chess.Board] = []
    while len(boards) < POSITIONS:
        board = to_board(start.play_randomly(RANDOM_PLIES + len(boards) % 2, rng).state)
        trade_pieces(board, TRADED_SHARE, rng)
        if is_calm(board) and not any(board.generate_legal_captures()):
            boards.append(board)
    return boards
