"""A chess position as twelve integers, and which squares its pieces attack.

The mover always plays up the board, as White does: square 0 is a1 for White and a8 for Black.
"""

import chess
import numpy as np

from azasync.batch import Array, State
from azasync.support.bits import Bitboard, bit, bitboard, highest, lowest, shift_down
from azasync.support.jit import kernel

# The entries of a state. All but the last two are bitboards.
PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)  # Of both sides.
US, THEM = 6, 7
CASTLING = 8  # The rooks that may still castle.
EN_PASSANT = 9  # The square on which a pawn can legally capture en passant, if any.
CLOCK = 10  # Plies since a capture or a pawn move.
PLY = 11  # Plies since the start: even when the mover is White.
STATE_WIDTH = 12

NO_PIECE = -1

# (files, ranks) of one step. The first four lead to higher squares.
DIRECTIONS = ((0, 1), (1, 1), (1, 0), (-1, 1), (0, -1), (-1, -1), (-1, 0), (1, -1))
NORTH, NORTH_EAST, EAST, NORTH_WEST, SOUTH, SOUTH_WEST, WEST, SOUTH_EAST = range(8)


def walk(square: int, files: int, ranks: int) -> list[int]:
    """The squares reached by repeating a step until the edge of the board."""
    file, rank = square % 8 + files, square // 8 + ranks
    if not (0 <= file < 8 and 0 <= rank < 8):
        return []
    return [rank * 8 + file, *walk(rank * 8 + file, files, ranks)]


def _table(boards: object) -> Array:
    return np.array(boards, np.uint64).view(np.int64)


KNIGHT_ATTACKS, KING_ATTACKS = _table(chess.BB_KNIGHT_ATTACKS), _table(chess.BB_KING_ATTACKS)
BETWEEN = _table([[chess.between(a, b) for b in range(64)] for a in range(64)])
LINE_THROUGH = _table(chess.BB_RAYS)
# Each direction has an empty ray at the end, where "no blocker" (square 64 or -1) points.
RAYS = _table([[sum(1 << s for s in walk(start, *step)) for start in range(64)] + [0] for step in DIRECTIONS])
NOT_FILE_A, NOT_FILE_H = bitboard(~chess.BB_FILE_A), bitboard(~chess.BB_FILE_H)


@kernel
def _slide(direction: int, square: int, occupied: Bitboard) -> Bitboard:
    """The ray from `square`, up to and including the first piece on it."""
    ray = RAYS[direction, square]
    blocker = lowest(ray & occupied) if direction < SOUTH else highest(ray & occupied)
    return ray ^ RAYS[direction, blocker]


@kernel
def rook_attacks(square: int, occupied: Bitboard) -> Bitboard:
    """The squares that a rook on `square` attacks."""
    upward = _slide(NORTH, square, occupied) | _slide(EAST, square, occupied)
    return upward | _slide(SOUTH, square, occupied) | _slide(WEST, square, occupied)


@kernel
def bishop_attacks(square: int, occupied: Bitboard) -> Bitboard:
    """The squares that a bishop on `square` attacks."""
    upward = _slide(NORTH_EAST, square, occupied) | _slide(NORTH_WEST, square, occupied)
    return upward | _slide(SOUTH_WEST, square, occupied) | _slide(SOUTH_EAST, square, occupied)


@kernel
def pawn_attacks(side: int, pawns: Bitboard) -> Bitboard:
    """The squares that these pawns of `side` (US or THEM) attack."""
    if side == US:
        return (pawns & NOT_FILE_A) << 7 | (pawns & NOT_FILE_H) << 9
    return shift_down(pawns & NOT_FILE_A, 9) | shift_down(pawns & NOT_FILE_H, 7)


@kernel
def piece_attacks(piece: int, square: int, occupied: Bitboard) -> Bitboard:
    """The squares that any piece but a pawn attacks from `square`."""
    if piece == KNIGHT:
        return KNIGHT_ATTACKS[square]
    if piece == BISHOP:
        return bishop_attacks(square, occupied)
    if piece == ROOK:
        return rook_attacks(square, occupied)
    if piece == QUEEN:
        return bishop_attacks(square, occupied) | rook_attacks(square, occupied)
    return KING_ATTACKS[square]


@kernel
def attackers(state: State, square: int, occupied: Bitboard) -> Bitboard:
    """The opponent's pieces that would attack `square` if just the `occupied` squares held pieces."""
    found = pawn_attacks(US, bit(square)) & state[PAWN]
    found |= KNIGHT_ATTACKS[square] & state[KNIGHT] | KING_ATTACKS[square] & state[KING]
    found |= bishop_attacks(square, occupied) & (state[BISHOP] | state[QUEEN])
    found |= rook_attacks(square, occupied) & (state[ROOK] | state[QUEEN])
    return found & state[THEM] & occupied


@kernel
def king_square(state: State, side: int) -> int:
    """Where the king of `side` stands."""
    return lowest(state[KING] & state[side])


@kernel
def piece_on(state: State, square: int) -> int:
    """The kind of piece on `square`, or NO_PIECE."""
    found = NO_PIECE
    for piece in range(PAWN, KING + 1):  # A sum, since a processor cannot predict a search.
        found += (piece + 1) * (state[piece] >> square & 1)
    return found
