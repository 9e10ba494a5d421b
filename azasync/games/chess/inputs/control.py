"""Who attacks what on a chess board. The sparse net's features are read from this."""

from typing import NamedTuple

from azasync.batch import State
from azasync.games.chess.board import (
    BETWEEN,
    BISHOP,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    THEM,
    US,
    bishop_attacks,
    king_square,
    pawn_attacks,
    piece_attacks,
    rook_attacks,
)
from azasync.support.bits import Bitboard, bit, count, squares
from azasync.support.jit import kernel

PRESSURES, COVERS = 11, 4  # How many values `pressure` and `cover` have.


class Control(NamedTuple):
    """The squares that one side attacks. The tuples are indexed by the kind of piece."""

    by: tuple[Bitboard, ...]
    before: tuple[Bitboard, ...]  # By the kinds before this one: pawn, knight or bishop, rook, queen, king.
    once: Bitboard
    twice: Bitboard


@kernel
def other(side: int) -> int:
    """THEM for US, and US for THEM."""
    return US + THEM - side


@kernel
def reach(state: State, side: int, piece: int, square: int) -> Bitboard:
    """What a piece attacks, also through the opposing king, and through a rook or bishop that it backs up."""
    occupied = state[side] | state[other(side)] & ~state[KING]
    if piece not in (ROOK, QUEEN):
        return piece_attacks(piece, square, occupied)
    straight = rook_attacks(square, occupied & ~(state[ROOK] & state[side]))
    return straight if piece == ROOK else straight | bishop_attacks(square, occupied & ~(state[BISHOP] & state[side]))


@kernel
def _spread(state: State, side: int, piece: int, once: Bitboard, twice: Bitboard) -> tuple[Bitboard, ...]:
    """What one kind of piece attacks, and the squares attacked once and twice with that added."""
    reached = 0
    for square in squares(state[piece] & state[side]):
        attacks = reach(state, side, piece, square)
        reached, once, twice = reached | attacks, once | attacks, twice | once & attacks
    return reached, once, twice


@kernel
def control(state: State, side: int) -> Control:
    """All that `side` attacks."""
    pawns = pawn_attacks(side, state[PAWN] & state[side])
    knights, before_bishops, twice = _spread(state, side, KNIGHT, pawns, 0)
    bishops, before_rooks, twice = _spread(state, side, BISHOP, before_bishops, twice)
    rooks, before_queens, twice = _spread(state, side, ROOK, before_rooks, twice)
    queens, before_king, twice = _spread(state, side, QUEEN, before_queens, twice)
    king, once, twice = _spread(state, side, KING, before_king, twice)
    before = 0, pawns, pawns, before_rooks, before_queens, before_king
    return Control((pawns, knights, bishops, rooks, queens, king), before, once, twice)


@kernel
def pressure(square: int, enemy: Control) -> int:
    """0 if `square` is not attacked. Else it tells the first kind that attacks, and whether two pieces do."""
    kind = (enemy.before[KNIGHT] >> square & 1) + (enemy.before[ROOK] >> square & 1)
    kind += (enemy.before[QUEEN] >> square & 1) + (enemy.before[KING] >> square & 1)
    return int(2 * kind + (enemy.once >> square & 1) + (enemy.twice >> square & 1))


@kernel
def cover(square: int, own: Control) -> int:
    """Whether `square` is defended by nothing, once, more than once, or by a pawn."""
    by_pawn = own.by[PAWN]
    return int((own.once >> square & 1) + ((own.twice | by_pawn) >> square & 1) + (by_pawn >> square & 1))


@kernel
def exposed(state: State, side: int, own: Control, enemy: Control) -> Bitboard:
    """The pieces, other than pawns and the king, that are attacked and undefended, or attacked by an earlier kind."""
    found = 0
    for piece in range(KNIGHT, KING):
        found |= state[piece] & (enemy.before[piece] | enemy.once & ~own.once)
    return found & state[side]


@kernel
def checking_squares(state: State, side: int) -> tuple[Bitboard, ...]:
    """For each kind of piece, the squares from which one of `side` would give check."""
    king, occupied = king_square(state, other(side)), state[US] | state[THEM]
    diagonal, straight = bishop_attacks(king, occupied), rook_attacks(king, occupied)
    pawn, knight = pawn_attacks(other(side), bit(king)), piece_attacks(KNIGHT, king, occupied)
    return pawn, knight, diagonal, straight, diagonal | straight, 0


@kernel
def shields(state: State, side: int) -> Bitboard:
    """The pieces, of either side, that stand alone between the king of `side` and an opposing slider."""
    king, found = king_square(state, side), 0
    sliders = rook_attacks(king, 0) & (state[ROOK] | state[QUEEN])
    sliders |= bishop_attacks(king, 0) & (state[BISHOP] | state[QUEEN])
    for slider in squares(sliders & state[other(side)]):
        in_between = BETWEEN[king, slider] & (state[US] | state[THEM])
        if count(in_between) == 1:
            found |= in_between
    return found


@kernel
def mirror(state: State) -> int:
    """XOR a square with this to put the mover's king on the right half: half as much to learn."""
    return 7 if king_square(state, US) % 8 < 4 else 0
