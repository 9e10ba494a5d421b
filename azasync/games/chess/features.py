"""What the sparse net is told about a chess position.

Every feature follows from the rules: where pieces stand and what they attack. None says what
anything is worth. The net learns that.
"""

from typing import NamedTuple

from azasync.batch import Array, Batch, State
from azasync.games.bits import Bitboard, bit, count, squares
from azasync.games.chess.actions import PROMOTION, TARGET
from azasync.games.chess.board import (
    BISHOP,
    CASTLING,
    CLOCK,
    KING,
    KING_ATTACKS,
    KNIGHT,
    NO_PIECE,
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
from azasync.games.chess.moves import FIRST_RANK
from azasync.games.chess.rules import A8
from azasync.games.features import Features, FeatureSet, group_offsets
from azasync.jit import kernel

DANGERS = 4  # A square is attacked by nothing, by a pawn, else by a minor piece, else by another.
MOBILITIES = 12

PLACEMENT, SAFETY, MOBILITY, KING_ROOM, KING_SIEGE, KING_GAP, FIFTY, RIGHTS, POSITION_FEATURES = group_offsets(
    12 * 64,  # Which piece is on which square.
    12 * DANGERS * 2,  # A piece, its danger, and whether it is defended.
    2 * 4 * MOBILITIES,  # How many squares a side's knights, bishops, rooks or queens reach.
    2 * 9,  # How many safe squares a king has.
    2 * 9,  # How many squares around a king are attacked.
    8,  # The distance between the kings.
    11,  # The fifty-move clock, in tens of plies.
    4,  # Which sides may still castle.
)
MOVE_TO, MOVE_FROM, MOVE_VECTORS = group_offsets(6 * 64, 6 * 64)  # A piece and a square.
ARRIVAL, DEPARTURE, MOVE_BIASES = group_offsets(
    6 * 6 * DANGERS * 2 * 2,  # Piece, victim, danger there, whether backed up, whether it checks.
    6 * DANGERS * 2 * DANGERS * 5,  # Piece, danger here, whether defended, danger there, promotion.
)
FEATURE_SET = FeatureSet(1, POSITION_FEATURES, MOVE_VECTORS, MOVE_BIASES)
MOST_ACTIVE = 2 * 32 + 2 * (4 + 2) + 3


class Control(NamedTuple):
    """The squares that one side attacks."""

    by_piece: tuple[Bitboard, ...]  # Indexed by PAWN to QUEEN.
    once: Bitboard
    twice: Bitboard


@kernel
def _spread(state: State, side: int, piece: int, once: Bitboard, twice: Bitboard) -> tuple[Bitboard, ...]:
    """What one kind of piece attacks, and the squares attacked once and twice with that added."""
    reached = 0
    for square in squares(state[piece] & state[side]):
        attacks = piece_attacks(piece, square, state[US] | state[THEM])
        reached, once, twice = reached | attacks, once | attacks, twice | once & attacks
    return reached, once, twice


@kernel
def _control(state: State, side: int) -> Control:
    pawns = pawn_attacks(side, state[PAWN] & state[side])
    knights, once, twice = _spread(state, side, KNIGHT, pawns, 0)
    bishops, once, twice = _spread(state, side, BISHOP, once, twice)
    rooks, once, twice = _spread(state, side, ROOK, once, twice)
    queens, once, twice = _spread(state, side, QUEEN, once, twice)
    _, once, twice = _spread(state, side, KING, once, twice)
    return Control((pawns, knights, bishops, rooks, queens), once, twice)


@kernel
def _danger(square: int, enemy: Control) -> int:
    """0 if `square` is not attacked; else 3, 2 or 1 for a pawn, a minor piece or any other."""
    pawns = enemy.by_piece[PAWN]
    pawns_or_minors = pawns | enemy.by_piece[KNIGHT] | enemy.by_piece[BISHOP]
    return int((enemy.once >> square & 1) + (pawns_or_minors >> square & 1) + (pawns >> square & 1))


@kernel
def _mirror(state: State) -> int:
    """XOR a square with this to put the mover's king on the right half: half as much to learn."""
    return 7 if king_square(state, US) % 8 < 4 else 0


@kernel
def _describe_side(state: State, side: int, own: Control, enemy: Control, out: Array) -> int:
    """Write one side's features, and return their number."""
    size, team, mirror = 0, side - US, _mirror(state)
    for piece in range(PAWN, KING + 1):
        kind = 6 * team + piece
        for square in squares(state[piece] & state[side]):
            out[size] = PLACEMENT + 64 * kind + (square ^ mirror)
            out[size + 1] = SAFETY + (kind * DANGERS + _danger(square, enemy)) * 2 + (own.once >> square & 1)
            size += 2
    for piece in range(KNIGHT, KING):
        if own.by_piece[piece]:
            mobility = min(count(own.by_piece[piece] & ~state[side]) // 2, MOBILITIES - 1)
            out[size] = MOBILITY + (4 * team + piece - KNIGHT) * MOBILITIES + mobility
            size += 1
    ring = KING_ATTACKS[king_square(state, side)]
    out[size] = KING_ROOM + 9 * team + count(ring & ~state[side] & ~enemy.once)
    out[size + 1] = KING_SIEGE + 9 * team + count(ring & enemy.once)
    return size + 2


@kernel
def _describe_position(state: State, ours: Control, theirs: Control, out: Array) -> int:
    """Write the position's features, and return their number."""
    size = _describe_side(state, US, ours, theirs, out)
    size += _describe_side(state, THEM, theirs, ours, out[size:])
    a, b = king_square(state, US), king_square(state, THEM)
    out[size] = KING_GAP + max(abs(a % 8 - b % 8), abs(a // 8 - b // 8))
    out[size + 1] = FIFTY + min(state[CLOCK] // 10, 10)
    out[size + 2] = RIGHTS + bool(state[CASTLING] & FIRST_RANK) + 2 * bool(state[CASTLING] & ~FIRST_RANK)
    return size + 3


@kernel
def _checking_squares(state: State) -> tuple[Bitboard, ...]:
    """For each kind of piece, the squares from which it would give check."""
    king, occupied = king_square(state, THEM), state[US] | state[THEM]
    diagonal, straight = bishop_attacks(king, occupied), rook_attacks(king, occupied)
    pawn, knight = pawn_attacks(THEM, bit(king)), piece_attacks(KNIGHT, king, occupied)
    return pawn, knight, diagonal, straight, diagonal | straight, 0


@kernel
def _describe_moves(state: State, ours: Control, theirs: Control, moves: Array, vectors: Array, biases: Array) -> None:
    mirror, checking = _mirror(state), _checking_squares(state)
    for i in range(len(moves)):
        source, target = int(moves[i]) & 63, int(TARGET[moves[i]])
        piece, victim = piece_on(state, source), piece_on(state, target)
        vectors[i, 0] = MOVE_TO + 64 * piece + (target ^ mirror)
        vectors[i, 1] = MOVE_FROM + 64 * piece + (source ^ mirror)

        # A piece attacks the square that it moves to, so backing is a second attack, except in a push.
        backing = ours.once if piece == PAWN and victim == NO_PIECE else ours.twice
        danger = _danger(target, theirs)
        arrival = ((piece * 6 + victim + 1) * DANGERS + danger) * 2 + (backing >> target & 1)
        biases[i, 0] = ARRIVAL + arrival * 2 + (checking[piece] >> target & 1)

        promotion = int(PROMOTION[moves[i]]) if piece == PAWN and target >= A8 else 0
        departure = (piece * DANGERS + _danger(source, theirs)) * 2 + (ours.once >> source & 1)
        biases[i, 1] = DEPARTURE + (departure * DANGERS + danger) * 5 + promotion


@kernel
def fill_features(batch: Batch, features: Features) -> None:
    """Write the features of every position and move."""
    for i, row in enumerate(batch.rows):
        state, start = batch.states[i], features.starts[i]
        ours, theirs = _control(state, US), _control(state, THEM)
        features.starts[i + 1] = start + _describe_position(state, ours, theirs, features.active[start:])
        own = slice(row.first_move, row.first_move + row.move_count)
        _describe_moves(state, ours, theirs, batch.moves[own], features.move_vectors[own], features.move_biases[own])
