"""What the sparse net is told about captures, promotions and checks: what the rules let the opponent do about them.

Pieces recapture in the order of their kinds. Nothing says who gains by an exchange. The net learns that.
"""

import numpy as np

from azasync.batch import Array, State
from azasync.games.chess.actions import PROMOTION, TARGET
from azasync.games.chess.board import (
    BETWEEN,
    BISHOP,
    KING,
    KING_ATTACKS,
    KNIGHT,
    KNIGHT_ATTACKS,
    LINE_THROUGH,
    PAWN,
    QUEEN,
    ROOK,
    THEM,
    US,
    bishop_attacks,
    king_square,
    pawn_attacks,
    piece_attacks,
    piece_on,
    rook_attacks,
)
from azasync.games.chess.inputs.control import Control, other, reach, shields
from azasync.games.chess.inputs.move_features import MOVE_FEATURES, gives_direct_check
from azasync.games.chess.rules import A8
from azasync.games.features import group_offsets
from azasync.support.bits import Bitboard, bit, count, lowest
from azasync.support.jit import kernel

_, EXCHANGE, CHECK, MOVE_FEATURES_WITH_FORCING = group_offsets(
    MOVE_FEATURES,
    6 * 5 * 6 * 10,  # The mover's kind, its victim's, the kind that recaptures, and how the exchange goes on.
    6 * 3 * 4 * 3 * 2 * 2,  # The kind, discovery, the king's flights, recapture, blocking, and whether it captures.
)
CHECK_COLUMN, EXCHANGE_COLUMN = 0, 1  # They take the places of the move's two squares, which matter less.
KINDS = np.array([0, 1, 2, 2, 3, 4, 5])  # For NO_PIECE and then each piece. Knights and bishops are one kind.


@kernel
def describe_forcing_moves(
    state: State, ours: Control, theirs: Control, moves: Array, out: Array, listed: Array
) -> int:
    """Give each capture, promotion to a queen and check a feature of its own, in `out` [legal moves, PER_MOVE].

    `listed` gets the same features, end to end. Returns their number.
    """
    king, own_king = king_square(state, THEM), king_square(state, US)
    their_shields, pinned = shields(state, THEM), shields(state, US) & state[US]
    size = 0
    for i in range(len(moves)):
        source, target = int(moves[i]) & 63, int(TARGET[moves[i]]) & 63
        captures, promotes = state[THEM] >> target, state[PAWN] >> source & (target >= A8)
        if not (captures | promotes | gives_direct_check(out[i]) | their_shields >> source) & 1:  # Just one branch.
            continue
        if state[US] >> target & 1:  # Castling in Chess960.
            continue

        piece = piece_on(state, source)
        becomes = int(PROMOTION[moves[i]]) if piece == PAWN and target >= A8 else piece
        is_discovered = (their_shields & ~LINE_THROUGH[king, target]) >> source & 1
        others = (state[US] | state[THEM]) & ~bit(source) & ~bit(target)
        unable = their_shields & state[THEM] & ~LINE_THROUGH[king, target] | pinned & ~LINE_THROUGH[own_king, target]
        if is_discovered:
            unable |= state[THEM] & ~state[KING]
        recapturer, sequel = _exchange(state, target, others, unable)
        mover, victim = _kind(piece) if becomes == piece else 0, _kind(piece_on(state, target))
        if victim or (piece == PAWN and becomes == QUEEN):
            out[i, EXCHANGE_COLUMN] = listed[size] = EXCHANGE + ((mover * 5 + victim) * 6 + recapturer) * 10 + sequel
            size += 1

        attacks = _attacks(becomes, target, others ^ bit(king))  # Through the king, which cannot flee along the line.
        is_direct = attacks >> king & 1
        if is_direct or is_discovered:
            left_behind = pawn_attacks(US, bit(source)) if piece == PAWN else reach(state, US, piece, source)
            guarded = attacks | ours.twice | ours.once & ~left_behind
            flights = min(count(KING_ATTACKS[king] & ~state[THEM] & ~guarded & ~bit(target)), 3)
            # 0 if nothing recaptures; 1 if we then capture again, and theirs is no earlier kind than ours; else 2.
            risk = bool(recapturer) * (2 - (sequel > 0 and recapturer >= _kind(becomes)))
            can_be_blocked = bool(BETWEEN[king, target] & theirs.before[KING])
            check = (mover * 3 + is_discovered * (1 + is_direct)) * 4 + flights
            out[i, CHECK_COLUMN] = listed[size] = CHECK + ((check * 3 + risk) * 2 + can_be_blocked) * 2 + (victim > 0)
            size += 1
    return size


@kernel
def _kind(piece: int) -> int:
    return int(KINDS[piece + 1])


@kernel
def _attacks(piece: int, square: int, occupied: Bitboard) -> Bitboard:
    """What a piece of ours attacks."""
    return pawn_attacks(US, bit(square)) if piece == PAWN else piece_attacks(piece, square, occupied)


@kernel
def _exchange(state: State, square: int, occupied: Bitboard, unable: Bitboard) -> tuple[int, int]:
    """Play out all captures on a square that we have moved to. Returns the kind that recaptures, and the sequel.

    The sequel is 0 if we cannot capture again, and 1 if we can and they cannot answer.
    Otherwise it is twice the kind that we capture with, plus 1 if we have the last capture.
    """
    side, captures = THEM, 0
    their_kind = our_kind = 0
    while True:
        capturer = _capturer(state, side, square, occupied, unable)
        if not capturer:
            break
        captures += 1
        if captures == 1:
            their_kind = _kind(piece_on(state, lowest(capturer)))
        elif captures == 2:
            our_kind = _kind(piece_on(state, lowest(capturer)))
        occupied ^= capturer
        side = other(side)
    if captures <= 2:
        return their_kind, captures // 2
    return their_kind, 2 * min(our_kind, 4) + (side == THEM)


@kernel
def _capturer(state: State, side: int, square: int, occupied: Bitboard, unable: Bitboard) -> Bitboard:
    """The piece of `side`, of the earliest kind, that can capture on `square`; or an empty board."""
    found = pawn_attacks(US, bit(square)) & state[PAWN] & state[THEM]
    found |= pawn_attacks(THEM, bit(square)) & state[PAWN] & state[US]
    found |= KNIGHT_ATTACKS[square] & state[KNIGHT] | KING_ATTACKS[square] & state[KING]
    found |= bishop_attacks(square, occupied) & (state[BISHOP] | state[QUEEN])
    found |= rook_attacks(square, occupied) & (state[ROOK] | state[QUEEN])
    found &= occupied
    able = found & state[side] & ~unable
    for piece in range(PAWN, KING):
        if able & state[piece]:
            return bit(lowest(able & state[piece]))
    return 0 if found & state[other(side)] else able  # A king cannot capture a piece that is defended.
