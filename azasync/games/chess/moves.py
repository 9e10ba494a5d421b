"""The legal moves of a chess position."""

import chess

from azasync.batch import Array, State
from azasync.games.chess.actions import ACTION, underpromotion
from azasync.games.chess.board import (
    BETWEEN,
    BISHOP,
    CASTLING,
    EN_PASSANT,
    KING,
    KING_ATTACKS,
    KNIGHT,
    LINE_THROUGH,
    PAWN,
    QUEEN,
    ROOK,
    THEM,
    US,
    attackers,
    bishop_attacks,
    king_square,
    pawn_attacks,
    piece_attacks,
    rook_attacks,
)
from azasync.support.bits import Bitboard, bit, count, lowest, squares
from azasync.support.jit import kernel

#: Nine queens and the other pieces, each with all its moves. The most known in a real position is 218.
MAX_MOVES = 9 * 27 + 2 * 14 + 2 * 13 + 2 * 8 + 8

FIRST_RANK, THIRD_RANK = chess.BB_RANK_1, chess.BB_RANK_3
A1, C1, D1, E1, F1, G1, H1, A7 = chess.A1, chess.C1, chess.D1, chess.E1, chess.F1, chess.G1, chess.H1, chess.A7


@kernel
def legal_moves(state: State, out: Array) -> int:
    """Write the legal actions to `out`, and return their number."""
    occupied, king = state[US] | state[THEM], king_square(state, US)
    checkers = attackers(state, king, occupied)
    size = _append(king, _king_targets(state, king, checkers), out, 0)
    if count(checkers) > 1:
        return size
    # In check, a move must take the checker or step in its way.
    allowed = checkers | BETWEEN[king, lowest(checkers)] if checkers else ~state[US]
    pinned = _pinned(state, king)
    for piece in range(PAWN, KING):
        for source in squares(state[piece] & state[US]):
            reach = _pawn_targets(state, source) if piece == PAWN else piece_attacks(piece, source, occupied)
            targets = reach & allowed
            if pinned & bit(source):
                targets &= LINE_THROUGH[king, source]
            size = _append(source, targets, out, size)
            if piece == PAWN and source >= A7:
                size = _append_underpromotions(source, targets, out, size)
    for source in squares(en_passant_capturers(state)):
        size = _append(source, state[EN_PASSANT], out, size)
    return size


@kernel
def en_passant_capturers(state: State) -> Bitboard:
    """Our pawns that can capture en passant. Two pawns leave their rank, so each case is tried out."""
    target, capturers = state[EN_PASSANT], 0
    for source in squares(pawn_attacks(THEM, target) & state[PAWN] & state[US]):
        occupied = (state[US] | state[THEM]) ^ bit(source) ^ target ^ target >> 8
        if not attackers(state, king_square(state, US), occupied):
            capturers |= bit(source)
    return capturers


@kernel
def _king_targets(state: State, king: int, checkers: Bitboard) -> Bitboard:
    occupied = state[US] | state[THEM]
    targets = KING_ATTACKS[king] & ~state[US]
    for target in squares(targets):
        if attackers(state, target, occupied ^ bit(king)):  # The king cannot hide behind itself.
            targets ^= bit(target)
    for rook in squares(0 if checkers else state[CASTLING] & FIRST_RANK):
        if _can_castle(state, king, rook):
            is_ordinary = king == E1 and rook in (A1, H1)
            targets |= bit(castled_squares(king, rook)[0] if is_ordinary else rook)
    return targets


@kernel
def castled_squares(king: int, rook: int) -> tuple[int, int]:
    """Where the king and the rook stand after castling."""
    return (G1, F1) if rook > king else (C1, D1)


@kernel
def _can_castle(state: State, king: int, rook: int) -> bool:
    """Whether both have a free way, and nothing attacks the king's."""
    kings_end, rooks_end = castled_squares(king, rook)
    others = (state[US] | state[THEM]) ^ bit(king) ^ bit(rook)
    kings_way = BETWEEN[king, kings_end] | bit(kings_end)
    if others & (kings_way | BETWEEN[rook, rooks_end] | bit(rooks_end)):
        return False
    for square in squares(kings_way):  # noqa: SIM110
        if attackers(state, square, others):
            return False
    return True


@kernel
def _pawn_targets(state: State, source: int) -> Bitboard:
    empty = ~(state[US] | state[THEM])
    push = bit(source + 8) & empty
    return push | (push & THIRD_RANK) << 8 & empty | pawn_attacks(US, bit(source)) & state[THEM]


@kernel
def _pinned(state: State, king: int) -> Bitboard:
    """Our pieces that stand alone between our king and an opposing slider."""
    sliders = rook_attacks(king, state[THEM]) & (state[ROOK] | state[QUEEN])
    sliders |= bishop_attacks(king, state[THEM]) & (state[BISHOP] | state[QUEEN])
    pinned = 0
    for slider in squares(sliders & state[THEM]):
        in_between = BETWEEN[king, slider] & state[US]
        if count(in_between) == 1:
            pinned |= in_between
    return pinned


@kernel
def _append(source: int, targets: Bitboard, out: Array, size: int) -> int:
    for target in squares(targets):
        out[size] = ACTION[source, target]
        size += 1
    return size


@kernel
def _append_underpromotions(source: int, targets: Bitboard, out: Array, size: int) -> int:
    for target in squares(targets):
        for piece in range(KNIGHT, QUEEN):
            out[size] = underpromotion(source, target, piece)
            size += 1
    return size
