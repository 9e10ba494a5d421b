"""What the sparse net is told about a chess move. Like the position's features, all follow from the rules."""

from azasync.batch import Array, State
from azasync.games.chess.actions import PROMOTION, TARGET
from azasync.games.chess.board import (
    BISHOP,
    KING,
    KING_ATTACKS,
    KNIGHT,
    NO_PIECE,
    PAWN,
    QUEEN,
    ROOK,
    THEM,
    US,
    king_square,
    pawn_attacks,
    piece_attacks,
    piece_on,
)
from azasync.games.chess.inputs.control import COVERS, PRESSURES, Control, cover, exposed, mirror, pressure, shields
from azasync.games.chess.rules import A8
from azasync.games.features import group_offsets
from azasync.support.bits import Bitboard, bit, count
from azasync.support.jit import kernel

TO, FROM, ARRIVAL, DEPARTURE, THREATS, SUPPORT, MOVE_FEATURES = group_offsets(
    6 * 64,  # The piece and where it goes.
    6 * 64,  # The piece and where it was.
    6 * 6 * PRESSURES * 2 * 2,  # The piece, its victim, what attacks it there, whether it is backed up, and checks.
    6 * PRESSURES * COVERS * 2,  # The piece, what attacked and defended it, and whether leaving uncovers a check.
    10 * 32 * 3,  # The piece or its promotion, what it attacks from there, and how safely.
    6 * 16 * 5 * 3,  # The piece, what it does for our pieces, how much it attacks next to their king, and how safely.
)
THREATS_COLUMN = 4


@kernel
def describe_moves(state: State, ours: Control, theirs: Control, moves: Array, out: Array) -> None:
    """Write one feature of each group for each move, into `out` [legal moves, PER_MOVE]."""
    flip = mirror(state)
    occupied = state[US] | state[THEM]
    ring = KING_ATTACKS[king_square(state, THEM)]
    uncovering = shields(state, THEM)
    our_exposed = exposed(state, US, ours, theirs)
    for i in range(len(moves)):
        source, target = int(moves[i]) & 63, int(TARGET[moves[i]])
        piece = piece_on(state, source)
        victim = piece_on(state, target) if state[THEM] >> target & 1 else NO_PIECE
        others = occupied ^ bit(source)
        becomes = int(PROMOTION[moves[i]]) if piece == PAWN and target >= A8 else piece
        attacks = pawn_attacks(US, bit(target)) if becomes == PAWN else piece_attacks(becomes, target, others)
        # A piece attacks the square that it moves to, so backing is a second attack, except in a push.
        backed = (ours.once if piece == PAWN and victim == NO_PIECE else ours.twice) >> target & 1
        # 0 if the target is not attacked; 1 if it is, but we back it up and no earlier kind attacks it; else 2.
        risk = (theirs.once >> target & 1) * (2 - (backed & ~(theirs.before[piece] >> target)))

        arrival = ((piece * 6 + victim + 1) * PRESSURES + pressure(target, theirs)) * 2 + backed
        departure = (piece * PRESSURES + pressure(source, theirs)) * COVERS + cover(source, ours)
        attacker = piece if becomes == piece else KING + becomes
        defends = bool(attacks & others & state[US] & theirs.once)
        support = bool(our_exposed & others) + 2 * (our_exposed >> source & 1) + 4 * defends + 8 * (victim != NO_PIECE)
        out[i, 0] = TO + 64 * piece + (target ^ flip)
        out[i, 1] = FROM + 64 * piece + (source ^ flip)
        out[i, 2] = ARRIVAL + arrival * 2 + bool(attacks & state[THEM] & state[KING])
        out[i, 3] = DEPARTURE + departure * 2 + (uncovering >> source & 1)
        out[i, 4] = THREATS + (attacker * 32 + _targets(state, attacks & state[THEM], theirs)) * 3 + risk
        out[i, 5] = SUPPORT + ((piece * 16 + support) * 5 + min(count(attacks & ring), 4)) * 3 + risk


@kernel
def _targets(state: State, attacked: Bitboard, theirs: Control) -> int:
    """Five bits: whether `attacked` has a knight or bishop, a rook, a queen, the king, and anything undefended."""
    kinds = bool(attacked & (state[KNIGHT] | state[BISHOP])) + 2 * bool(attacked & state[ROOK])
    kinds += 4 * bool(attacked & state[QUEEN]) + 8 * bool(attacked & state[KING])
    return kinds + 16 * bool(attacked & ~theirs.once & ~state[KING])


@kernel
def is_threat(feature: int) -> bool:
    """Whether a feature of the THREATS group is of a move that attacks something, at less than the full risk."""
    targets, risk = (feature - THREATS) // 3 % 32, (feature - THREATS) % 3
    return (targets > 0) & (risk < 2)
