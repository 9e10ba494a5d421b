"""From the planes of `planes` back to states."""

import numpy as np

from azasync.batch import Array
from azasync.games.chess.board import CASTLING, CLOCK, EN_PASSANT, KING, PLY, STATE_WIDTH, THEM, US
from azasync.games.chess.inputs.planes import (
    CASTLING_ROOKS,
    EN_PASSANT_SQUARE,
    FIFTY,
    IS_BLACK,
    LENGTH,
    LONG_GAME,
    RIGHTS,
)
from azasync.games.chess.rules import FIFTY_MOVES


def decode_planes(planes: Array) -> Array:
    """The states [positions, 12] of `planes` [positions, 20, 8, 8]. Their counters stop where the planes' do."""
    cells = planes.reshape(*planes.shape[:2], 64)
    boards = ((cells[:, :RIGHTS] != 0) << np.arange(64)).sum(axis=2)
    ours, theirs = boards[:, : KING + 1], boards[:, KING + 1 : EN_PASSANT_SQUARE]
    filled = cells[:, :, 0]  # The other planes hold one number each.
    states = np.zeros((len(planes), STATE_WIDTH), np.int64)
    states[:, : KING + 1] = ours | theirs
    states[:, US] = np.bitwise_or.reduce(ours, axis=1)
    states[:, THEM] = np.bitwise_or.reduce(theirs, axis=1)
    states[:, CASTLING] = ((filled[:, RIGHTS:IS_BLACK] != 0) << np.array(CASTLING_ROOKS)).sum(axis=1)
    states[:, EN_PASSANT] = boards[:, EN_PASSANT_SQUARE]
    states[:, CLOCK] = np.rint(filled[:, FIFTY] * FIFTY_MOVES)
    states[:, PLY] = np.rint(filled[:, LENGTH] * LONG_GAME) // 2 * 2 + filled[:, IS_BLACK]
    return states
