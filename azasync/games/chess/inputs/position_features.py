"""What the sparse net is told about a chess position.

Every feature follows from the rules: where pieces stand, what they attack and what is in their way.
None says what anything is worth. The net learns that.
"""

import chess
import numpy as np

from azasync.batch import Array, State
from azasync.games.chess.board import (
    CASTLING,
    CLOCK,
    KING,
    KING_ATTACKS,
    KNIGHT,
    PAWN,
    ROOK,
    THEM,
    US,
    king_square,
)
from azasync.games.chess.inputs.control import (
    COVERS,
    PRESSURES,
    Control,
    checking_squares,
    cover,
    exposed,
    mirror,
    other,
    pressure,
    reach,
    shields,
)
from azasync.games.features import group_offsets
from azasync.support.bits import bitboard, count, squares
from azasync.support.jit import inlined, kernel

# Each side has these features to itself.
PLACEMENT, CONTACT, PINNED, NUMBER, PAWN_WAY, PAWN_RACE, MOBILITY, APPROACH, CHECKS, ROOM, SIEGE, PERIL, PER_SIDE = (
    group_offsets(
        6 * 64,  # Which piece is on which square.
        6 * PRESSURES * COVERS,  # A piece, what attacks it, and what defends it.
        6,  # A piece that shields its king.
        5 * 9,  # How many there are of a kind.
        8 * 64,  # A pawn's rank, and what stands ahead of it and beside it.
        8 * 8 * 4,  # For a pawn that no pawn can stop: its rank, and how far the kings are from its next square.
        4 * 16 * 4,  # How many safe squares a knight, bishop, rook or queen has, and whose pawns are on a rook's file.
        4 * 8,  # How far such a piece is from the opposing king.
        4 * 3,  # A kind that can give check, and how well the square is guarded.
        9 * 4 * 2,  # The king's safe squares, the pawns next to it, and whether it may still castle.
        32 * 4,  # The kinds that attack next to the king, and how many such squares it guards alone.
        4 * 4 * 2,  # How many pieces and how many pawns are exposed, and whether the king is in check.
    )
)
_, KING_GAP, FIFTY, POSITION_FEATURES = group_offsets(
    2 * PER_SIDE,
    8 * 8,  # The files and ranks between the kings.
    11,  # The fifty-move clock, in tens of plies.
)
MOST_ACTIVE = 2 * (4 * 16 + 8 + 5 + 4 + 3) + 2  # A piece has up to four, and eight can be pinned.

DISTANCE = np.array([[chess.square_distance(a, b) for b in range(64)] for a in range(64)], np.int8)
FILES = np.array([bitboard(chess.BB_FILES[square % 8]) for square in range(64)])
NEXT_FILES = np.array([np.bitwise_or.reduce(FILES[:8][abs(np.arange(8) - square % 8) == 1]) for square in range(64)])
RANKS_AHEAD = np.array(  # For US and for THEM.
    [[bitboard(-1 << (square | 7) + 1) for square in range(64)], [(1 << (square & 56)) - 1 for square in range(64)]]
)


@inlined
def distance(a: int, b: int) -> int:
    """The moves that a king needs between two squares."""
    return int(DISTANCE[a, b])


@kernel
def describe_position(state: State, ours: Control, theirs: Control, out: Array) -> int:
    """Write the position's features, and return their number."""
    size = 0
    for side, own, enemy in ((US, ours, theirs), (THEM, theirs, ours)):
        size += _describe_pieces(state, side, own, enemy, out[size:])
        size += _describe_pawns(state, side, out[size:])
        size += _describe_activity(state, side, own, enemy, out[size:])
        size += _describe_king(state, side, own, enemy, out[size:])
    a, b = king_square(state, US), king_square(state, THEM)
    out[size] = KING_GAP + 8 * abs(a % 8 - b % 8) + abs(a // 8 - b // 8)
    out[size + 1] = FIFTY + min(state[CLOCK] // 10, 10)
    return size + 2


@kernel
def _describe_pieces(state: State, side: int, own: Control, enemy: Control, out: Array) -> int:
    first = (side - US) * PER_SIDE
    size = 0
    flip = mirror(state)
    pinned = shields(state, side)
    for piece in range(PAWN, KING + 1):
        pieces = state[piece] & state[side]
        for square in squares(pieces):
            out[size] = first + PLACEMENT + 64 * piece + (square ^ flip)
            size += 1
        for square in squares(pieces & enemy.once if piece == PAWN else pieces):
            out[size] = first + CONTACT + (piece * PRESSURES + pressure(square, enemy)) * COVERS + cover(square, own)
            size += 1
        for _ in squares(pieces & pinned):
            out[size] = first + PINNED + piece
            size += 1
        if piece != KING:
            out[size] = first + NUMBER + 9 * piece + min(count(pieces), 8)
            size += 1
    return size


@kernel
def _describe_pawns(state: State, side: int, out: Array) -> int:
    first = (side - US) * PER_SIDE
    size = 0
    own, enemy = state[PAWN] & state[side], state[PAWN] & state[other(side)]
    king, enemy_king = king_square(state, side), king_square(state, other(side))
    for square in squares(own):
        file, beside = FILES[square], NEXT_FILES[square]
        ahead = RANKS_AHEAD[side - US, square]
        rank, next_square = (square // 8, square + 8) if side == US else (7 - square // 8, square - 8)
        opposed = bool(enemy & ahead & file) + 2 * bool(enemy & ahead & beside)
        blocked = ((state[US] | state[THEM]) >> next_square & 1) + 2 * bool(own & ahead & file)
        company = bool(own & beside & ahead) + 2 * bool(own & beside & ~ahead)
        out[size] = first + PAWN_WAY + ((rank * 4 + opposed) * 4 + blocked) * 4 + company
        size += 1
        if not opposed:
            escort = distance(king, next_square) // 2
            out[size] = first + PAWN_RACE + (rank * 8 + distance(enemy_king, next_square)) * 4 + escort
            size += 1
    return size


@kernel
def _describe_activity(state: State, side: int, own: Control, enemy: Control, out: Array) -> int:
    first = (side - US) * PER_SIDE
    size = 0
    checking = checking_squares(state, side)
    enemy_king = king_square(state, other(side))
    contested = enemy.once & ~own.twice
    for piece in range(KNIGHT, KING):
        kind = piece - KNIGHT
        safe = ~(state[side] | enemy.before[piece] | contested)
        for square in squares(state[piece] & state[side]):
            mobility = min(count(reach(state, side, piece, square) & safe), 15)
            pawns = FILES[square] & state[PAWN] if piece == ROOK else 0
            on_file = bool(pawns & state[side]) + 2 * bool(pawns & ~state[side])
            out[size] = first + MOBILITY + (kind * 16 + mobility) * 4 + on_file
            out[size + 1] = first + APPROACH + kind * 8 + distance(enemy_king, square)
            size += 2
        checks = checking[piece] & own.by[piece] & ~state[side]
        if checks:
            openness = bool(checks & ~enemy.before[KING] & ~contested) + bool(checks & ~enemy.once)
            out[size] = first + CHECKS + kind * 3 + openness
            size += 1
    return size


@kernel
def _describe_king(state: State, side: int, own: Control, enemy: Control, out: Array) -> int:
    first = (side - US) * PER_SIDE
    king = king_square(state, side)
    pawns = state[PAWN] & state[side]
    ring = KING_ATTACKS[king]
    besiegers = 0  # A bit for each kind.
    for piece in range(PAWN, KING):
        besiegers = 2 * besiegers + bool(enemy.by[piece] & ring)
    room = count(ring & ~state[side] & ~enemy.once)
    shelter = min(count(ring & pawns), 3)
    out[0] = first + ROOM + (room * 4 + shelter) * 2 + bool(state[CASTLING] & state[side])
    out[1] = first + SIEGE + besiegers * 4 + min(count(ring & enemy.once & ~own.twice), 3)
    pieces = count(exposed(state, side, own, enemy))
    loose_pawns = count(pawns & enemy.once & ~own.once)
    out[2] = first + PERIL + (min(pieces, 3) * 4 + min(loose_pawns, 3)) * 2 + (enemy.once >> king & 1)
    return 3
