"""The legal moves of a chess position."""

import chess

from azasync.batch import Array, State
from azasync.games.bits import Bitboard, bit, count, lowest, squares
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
from azasync.support.jit import kernel

#: Nine queens and the other pieces, each with all its moves. The most known in a real position is 218.
MAX_MOVES = 9 * 27 + 2 * 14 + 2 * 13 + 2 * 8 + 8

FIRST_RANK, THIRD_RANK = chess.BB_RANK_1, chess.BB_RANK_3
A7 = chess.A7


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
        step = 1 if rook > king else -1
        can_pass = targets & bit(king + step) and not BETWEEN[king, rook] & occupied
        if can_pass and not attackers(state, king + 2 * step, occupied):
            targets |= bit(king + 2 * step)
    return targets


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
