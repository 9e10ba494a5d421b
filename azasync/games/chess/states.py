"""Checking a chess state that comes from outside, before a kernel reads it."""

import functools

import chess
import numpy as np

from azasync.batch import State
from azasync.errors import NotationError
from azasync.games.chess.board import CLOCK, KING, PLY, THEM, US
from azasync.games.chess.notation import to_board, to_state


def check_state(state: State) -> None:
    """Raise `NotationError` unless `state`, of shape [12], is that of a possible position."""
    _check_words(tuple(state.tolist()))


@functools.lru_cache(maxsize=4096)  # A search asks about the same few states again and again.
def _check_words(words: tuple[int, ...]) -> None:
    occupied = 0
    for pieces in words[: KING + 1]:
        if pieces & occupied:
            raise NotationError("impossible position: two pieces are on one square")
        occupied |= pieces
    if words[US] & words[THEM] or words[US] | words[THEM] != occupied:
        raise NotationError("impossible position: each piece must belong to one side")
    if words[CLOCK] < 0 or words[PLY] < 0:
        raise NotationError("impossible position: a move counter is negative")
    state = np.array(words, np.int64)
    board = to_board(state)
    has_wrong_en_passant = board.status() & chess.STATUS_INVALID_EP_SQUARE
    # `to_state` refuses what no game can reach, and drops the rights that the pieces do not allow.
    if not np.array_equal(to_state(board), state) or has_wrong_en_passant:
        raise NotationError("impossible position: its castling or en passant rights do not fit its pieces")
