"""A chess position as twelve integers, and which squares its pieces attack.

The mover always plays up the board, as White does: square 0 is a1 for White and a8 for Black.
"""

import chess
import numpy as np

from azasync.batch import Array, State
from azasync.support.bits import Bitboard, bit, bitboard, flip, lowest, shift_down, wrapping_difference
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

# (files, ranks) of one step.
DIRECTIONS = ((0, 1), (1, 1), (1, 0), (-1, 1), (0, -1), (-1, -1), (-1, 0), (1, -1))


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
NOT_FILE_A, NOT_FILE_H = bitboard(~chess.BB_FILE_A), bitboard(~chess.BB_FILE_H)
# The other squares of each square's file and of its two diagonals.
FILE, DIAGONAL, ANTIDIAGONAL = (
    _table([sum(1 << s for s in walk(start, files, 1) + walk(start, -files, -1)) for start in range(64)])
    for files in (0, 1, -1)
)
# What a rook attacks on the first rank: by its file, and by which of the six inner squares are occupied.
RANK_ATTACKS = np.array(
    [[chess.BB_RANK_ATTACKS[file][inner << 1 & ~(1 << file)] for inner in range(64)] for file in range(8)], np.uint8
)


@kernel
def _slide(line: Bitboard, square: int, occupied: Bitboard) -> Bitboard:
    """The squares of a line that a slider attacks, by "hyperbola quintessence". It has one square on each rank.

    Subtracting the slider from the blockers changes all bits up to the first blocker. A flip does the way down.
    """
    blockers = occupied & line
    upward = wrapping_difference(blockers, bit(square))
    downward = flip(wrapping_difference(flip(blockers), bit(square ^ 56)))
    return (upward ^ downward) & line


@kernel
def rook_attacks(square: int, occupied: Bitboard) -> Bitboard:
    """The squares that a rook on `square` attacks."""
    file, rank_start = square & 7, square & 56
    on_rank = np.int64(RANK_ATTACKS[file, occupied >> rank_start + 1 & 63]) << rank_start
    return on_rank | _slide(FILE[square & 63], square, occupied)


@kernel
def bishop_attacks(square: int, occupied: Bitboard) -> Bitboard:
    """The squares that a bishop on `square` attacks."""
    return _slide(DIAGONAL[square & 63], square, occupied) | _slide(ANTIDIAGONAL[square & 63], square, occupied)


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
    # A sum, since a processor cannot predict a search. These boards hold the binary digits of 1 + each piece's kind.
    ones, twos = state[PAWN] | state[BISHOP] | state[QUEEN], state[KNIGHT] | state[BISHOP] | state[KING]
    fours = state[ROOK] | state[QUEEN] | state[KING]
    return int(NO_PIECE + (ones >> square & 1) + 2 * (twos >> square & 1) + 4 * (fours >> square & 1))
