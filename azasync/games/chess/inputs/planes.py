"""The ResNet's view of a chess position: 20 planes of 8x8, with the mover's first rank as row 0."""

import numpy as np

from azasync.batch import Array
from azasync.games.chess.board import (
    CASTLING,
    CLOCK,
    EN_PASSANT,
    KING,
    PAWN,
    PLY,
    ROOK,
    STATE_WIDTH,
    THEM,
    US,
    king_square,
)
from azasync.games.chess.moves import FIRST_RANK
from azasync.games.chess.rules import FIFTY_MOVES
from azasync.games.features import group_offsets
from azasync.support.bits import bit, bitboard, highest, lowest, squares
from azasync.support.jit import kernel

PIECES, EN_PASSANT_SQUARE, RIGHTS, IS_BLACK, FIFTY, LENGTH, PLANES = group_offsets(
    12,  # The mover's pawns, knights, bishops, rooks, queens and king, and then the opponent's.
    1,
    4,  # All ones if the mover may castle short, or long; the same for the opponent.
    1,  # All ones if the mover is Black.
    1,  # The fifty-move clock, from 0 to 1.
    1,  # The game's length, from 0 to 1.
)
LONG_GAME = 400  # Plies.


def encode_planes(states: Array) -> Array:
    """[positions, 20, 8, 8]. They lie in memory square by square, as the ResNet reads them."""
    planes = np.zeros((len(states), 64, PLANES), np.float32)
    fill_planes(states, planes)
    return planes.reshape(-1, 8, 8, PLANES).transpose(0, 3, 1, 2)


@kernel
def fill_planes(states: Array, planes: Array) -> None:
    """Write the first 20 of `planes` [positions, squares, planes], which are zero so far."""
    for i in range(len(states)):
        state, first = states[i], planes[i, 0]
        for piece in range(PAWN, KING + 1):
            for square in squares(state[piece]):
                planes[i, square, PIECES + piece + 6 * (state[THEM] >> square & 1)] = 1
        for square in squares(state[EN_PASSANT]):
            planes[i, square, EN_PASSANT_SQUARE] = 1
        for rook in squares(state[CASTLING]):
            is_theirs = state[THEM] >> rook & 1
            first[RIGHTS + 2 * is_theirs + (rook < king_square(state, US + is_theirs))] = 1
        first[IS_BLACK] = state[PLY] % 2
        first[FIFTY], first[LENGTH] = min(state[CLOCK] / FIFTY_MOVES, 1), min(state[PLY] / LONG_GAME, 1)
        for square in range(1, 64):
            for plane in range(RIGHTS, PLANES):
                planes[i, square, plane] = first[plane]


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
    for side, (pieces, rank) in enumerate([(ours, FIRST_RANK), (theirs, FIRST_RANK << 56)]):
        for state, rooks, rights in zip(
            states, pieces[:, ROOK] & bitboard(rank), filled[:, RIGHTS + 2 * side :], strict=True
        ):
            for has_right, rook in zip(rights, (highest(rooks), lowest(rooks)), strict=False):  # The outermost.
                state[CASTLING] |= bit(rook) if has_right and rooks else 0
    states[:, EN_PASSANT] = boards[:, EN_PASSANT_SQUARE]
    states[:, CLOCK] = np.rint(filled[:, FIFTY] * FIFTY_MOVES)
    states[:, PLY] = np.rint(filled[:, LENGTH] * LONG_GAME) // 2 * 2 + filled[:, IS_BLACK]
    return states
