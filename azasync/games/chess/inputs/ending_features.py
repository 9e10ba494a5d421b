"""What the sparse net is told about the phase of a game, and about positions with few pieces.

An ending turns on exact distances, which the other features blur. These give the net room of its own for them. They
are geometry and counting: none names an ending, or says who wins it.
"""

import chess
import numpy as np

from azasync.batch import Array, State
from azasync.games.chess.board import BISHOP, KING, KNIGHT, PAWN, THEM, US, king_square
from azasync.games.chess.inputs.control import other
from azasync.games.chess.inputs.position_features import distance
from azasync.games.chess.rules import DARK_SQUARES
from azasync.games.features import group_offsets
from azasync.support.bits import count, squares
from azasync.support.jit import kernel

FEW_PIECES = 7
PHASE_ENDS = (5, 10, 20)  # The most pieces of each phase but the last.
PHASES = len(PHASE_ENDS) + 1
LISTED_PIECES = 3  # With no more than these beside the kings, each choice of pieces has a feature.

# Each side has these to itself.
EDGE, PIECE_GAP, PAWN_GAP, LAST_SQUARE, CORNER, PER_SIDE = group_offsets(
    4 * 4,  # How far the king is from the two nearest edges.
    4 * 2 * 36,  # A knight, bishop, rook or queen, either king, and the files and ranks between them.
    2 * 5 * 9,  # The same for a pawn, for which it matters whether the king is ahead.
    4 * 4 * 8,  # A pawn's file, the bishops on its last square's colour and off it, and the other king's distance.
    8,  # How far the other king is from a corner of a bishop's colour.
)
_, MATERIAL, BISHOPS, PHASE, ENDING_FEATURES = group_offsets(
    2 * PER_SIDE,
    11 * 12 * 13 // 6,  # Up to three of ten kinds of piece.
    PHASES * 3 * 3 * 2,  # The phase, on how many colours each side has bishops, and whether any can meet.
    PHASES,  # It comes last, where the net looks for it.
)
MOST_ACTIVE_IN_ENDING = 2 + 3 * (FEW_PIECES - 2) + 3

EDGE_GAP = np.array([min(line, 7 - line) for line in range(8)])
CORNER_GAP = np.array(  # For light squares and for dark ones.
    [
        [min(chess.square_manhattan_distance(square, corner) for corner in corners) for square in range(64)]
        for corners in ((chess.H1, chess.A8), (chess.A1, chess.H8))
    ]
)


@kernel
def describe_ending(state: State, out: Array) -> int:
    """Write the features, of which the last is the phase, and return their number."""
    pieces = count(state[US] | state[THEM])
    size = 0
    if pieces <= FEW_PIECES:
        size += _describe_side(state, US, out)
        size += _describe_side(state, THEM, out[size:])
    if pieces - 2 <= LISTED_PIECES:
        out[size] = MATERIAL + _material(state)
        size += 1
    phase = int(pieces > PHASE_ENDS[0]) + int(pieces > PHASE_ENDS[1]) + int(pieces > PHASE_ENDS[2])
    ours, theirs = _bishop_colours(state, US), _bishop_colours(state, THEM)
    out[size] = BISHOPS + ((phase * 3 + count(ours)) * 3 + count(theirs)) * 2 + bool(ours & theirs)
    out[size + 1] = PHASE + phase
    return size + 2


@kernel
def _describe_side(state: State, side: int, out: Array) -> int:
    king, enemy_king = king_square(state, side), king_square(state, other(side))
    files, ranks = EDGE_GAP[king % 8], EDGE_GAP[king // 8]
    out[0] = EDGE + 4 * min(files, ranks) + max(files, ranks)
    size = 1
    for piece in range(KNIGHT, KING):
        for square in squares(state[piece] & state[side]):
            out[size] = PIECE_GAP + (piece - KNIGHT) * 72 + _gap(square, king)
            out[size + 1] = PIECE_GAP + (piece - KNIGHT) * 72 + 36 + _gap(square, enemy_king)
            size += 2
            if piece == BISHOP:
                out[size] = CORNER + CORNER_GAP[DARK_SQUARES >> square & 1, enemy_king]
                size += 1
    colours = _bishop_colours(state, side)
    for square in squares(state[PAWN] & state[side]):
        last = square % 8 + (56 if side == US else 0)
        is_dark = DARK_SQUARES >> last & 1
        bishops = (colours >> is_dark & 1) + 2 * (colours >> 1 - is_dark & 1)
        out[size] = PAWN_GAP + _pawn_gap(side, square, king)
        out[size + 1] = PAWN_GAP + 45 + _pawn_gap(side, square, enemy_king)
        out[size + 2] = LAST_SQUARE + (EDGE_GAP[square % 8] * 4 + bishops) * 8 + distance(enemy_king, last)
        size += 3
    for i in range(size):
        out[i] += (side - US) * PER_SIDE
    return size


@kernel
def _gap(a: int, b: int) -> int:
    """The files and ranks between two squares, either way round, as a number below 36."""
    files, ranks = abs(a % 8 - b % 8), abs(a // 8 - b // 8)
    return max(files, ranks) * (max(files, ranks) + 1) // 2 + min(files, ranks)


@kernel
def _pawn_gap(side: int, pawn: int, king: int) -> int:
    """The files between a pawn and a king, and the ranks that the king is ahead, up to four of each."""
    ahead = king // 8 - pawn // 8 if side == US else pawn // 8 - king // 8
    return min(abs(pawn % 8 - king % 8), 4) * 9 + max(min(ahead, 4), -4) + 4


@kernel
def _bishop_colours(state: State, side: int) -> int:
    """Two bits: whether the side has a bishop on a light square, and on a dark one."""
    bishops = state[BISHOP] & state[side]
    return bool(bishops & ~DARK_SQUARES) + 2 * bool(bishops & DARK_SQUARES)


@kernel
def _material(state: State) -> int:
    """The place of the pieces beside the kings in the list of all choices of up to three."""
    low = middle = high = 0  # The pieces in order, as numbers from 1 to 10.
    for side in (US, THEM):
        for piece in range(PAWN, KING):
            for _ in squares(state[piece] & state[side]):
                low, middle, high = middle, high, 1 + 5 * (side - US) + piece
    return low + middle * (middle + 1) // 2 + high * (high + 1) * (high + 2) // 6
