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
CHECK = 8  # The king's bit among a move's targets.


@kernel
def describe_moves(state: State, ours: Control, theirs: Control, moves: Array, out: Array, threats: Array) -> int:
    """Write one feature of each group for each move, into `out` [legal moves, PER_MOVE].

    `threats` gets the THREATS features of the moves that attack something at less than the full risk. Returns how many.
    """
    flip = mirror(state)
    occupied, them = state[US] | state[THEM], state[THEM]
    ring = KING_ATTACKS[king_square(state, THEM)]
    uncovering = shields(state, THEM)
    our_exposed, our_attacked = exposed(state, US, ours, theirs), state[US] & theirs.once
    prey = _prey(state, theirs)
    source = -1
    piece = others = earlier = departure = relief = threat_count = 0
    for i in range(len(moves)):
        if moves[i] & 63 != source:  # A piece's moves follow each other, and have this much in common.
            source = int(moves[i]) & 63
            piece = piece_on(state, source)
            others = occupied ^ bit(source)
            earlier = theirs.before[piece]
            departure = (piece * PRESSURES + pressure(source, theirs)) * COVERS + cover(source, ours)
            departure = departure * 2 + (uncovering >> source & 1)
            relief = bool(our_exposed & others) + 2 * (our_exposed >> source & 1)
        target = int(TARGET[moves[i]]) & 63
        captures = them >> target & 1
        victim = piece_on(state, target) if captures else NO_PIECE
        becomes = int(PROMOTION[moves[i]]) if piece == PAWN and target >= A8 else piece
        attacks = pawn_attacks(US, bit(target)) if becomes == PAWN else piece_attacks(becomes, target, others)
        # A piece attacks the square that it moves to, so backing is a second attack, except in a push.
        backed = (ours.once if piece == PAWN and not captures else ours.twice) >> target & 1
        # 0 if the target is not attacked; 1 if it is, but we back it up and no earlier kind attacks it; else 2.
        risk = (theirs.once >> target & 1) * (2 - (backed & ~(earlier >> target)))

        arrival = ((piece * 6 + victim + 1) * PRESSURES + pressure(target, theirs)) * 2 + backed
        attacker = piece if becomes == piece else KING + becomes
        targets = _targets(attacks, prey)
        threat = THREATS + (attacker * 32 + targets) * 3 + risk
        support = relief + 4 * bool(attacks & others & our_attacked) + 8 * captures
        out[i, 0] = TO + 64 * piece + (target ^ flip)
        out[i, 1] = FROM + 64 * piece + (source ^ flip)
        out[i, 2] = ARRIVAL + arrival * 2 + bool(targets & CHECK)
        out[i, 3] = DEPARTURE + departure
        out[i, 4] = threat
        out[i, 5] = SUPPORT + ((piece * 16 + support) * 5 + min(count(attacks & ring), 4)) * 3 + risk
        threats[threat_count] = threat  # It is kept only if it counts: a processor cannot predict which do.
        threat_count += int((targets > 0) & (risk < 2))
    return threat_count


@kernel
def gives_direct_check(features: Array) -> int:
    """1 if the piece attacks their king after the move that has these `features` [PER_MOVE], else 0."""
    return (int(features[2]) - ARRIVAL) & 1


@kernel
def _prey(state: State, theirs: Control) -> tuple[Bitboard, ...]:
    """Their knights and bishops, their rooks, their queens, their king, and all that is undefended."""
    them = state[THEM]
    undefended = them & ~theirs.once & ~state[KING]
    return (
        them & (state[KNIGHT] | state[BISHOP]),
        them & state[ROOK],
        them & state[QUEEN],
        them & state[KING],
        undefended,
    )


@kernel
def _targets(attacks: Bitboard, prey: tuple[Bitboard, ...]) -> int:
    """A bit for each kind of prey that is attacked."""
    kinds = bool(attacks & prey[0]) + 2 * bool(attacks & prey[1]) + 4 * bool(attacks & prey[2])
    return kinds + CHECK * bool(attacks & prey[3]) + 16 * bool(attacks & prey[4])
