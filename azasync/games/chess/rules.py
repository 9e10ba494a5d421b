"""Playing a chess move, and the ways in which a game ends."""

import chess

from azasync.batch import DRAW, LOSS, NO_ACTION, ONGOING, Batch, State, Wave, copy_into
from azasync.games.chess.actions import PROMOTION, TARGET
from azasync.games.chess.board import (
    BISHOP,
    CASTLING,
    CLOCK,
    EN_PASSANT,
    KING,
    KNIGHT,
    PAWN,
    PLY,
    QUEEN,
    ROOK,
    THEM,
    US,
    attackers,
    king_square,
    piece_on,
)
from azasync.games.chess.moves import A1, FIRST_RANK, H1, castled_squares, en_passant_capturers, legal_moves
from azasync.support.bits import GOLDEN_RATIO, bit, bitboard, count, flip, shift_down, wrapping_product
from azasync.support.jit import kernel

FIFTY_MOVES = 100  # In plies.
A8 = chess.A8
DARK_SQUARES = bitboard(chess.BB_DARK_SQUARES)


@kernel
def play(state: State, action: int) -> None:
    """Make a legal move in place, and turn the board to face the next player."""
    source, target = action % 64, int(TARGET[action])
    piece = piece_on(state, source)
    if piece == KING and state[US] >> target & 1:
        _castle(state, source, target)
    elif piece == KING and abs(target - source) == 2:
        _castle(state, source, H1 if target > source else A1)
    else:
        _move(state, piece, source, target, int(PROMOTION[action]) if piece == PAWN and target >= A8 else piece)
    _pass_turn(state)


@kernel
def _move(state: State, piece: int, source: int, target: int, becomes: int) -> None:
    is_en_passant = piece == PAWN and bit(target) == state[EN_PASSANT]
    captured = bit(target - 8) if is_en_passant else bit(target) & state[THEM]
    for board in range(PAWN, THEM + 1):
        state[board] &= ~(bit(source) | captured)
    state[becomes] |= bit(target)
    state[US] |= bit(target)
    state[CASTLING] &= ~(bit(target) | (FIRST_RANK if piece == KING else bit(source)))
    state[EN_PASSANT] = bit(source + 8) if piece == PAWN and target - source == 16 else 0
    state[CLOCK] = 0 if piece == PAWN or captured else state[CLOCK] + 1


@kernel
def _castle(state: State, king: int, rook: int) -> None:
    kings_end, rooks_end = castled_squares(king, rook)
    state[KING] = state[KING] ^ bit(king) | bit(kings_end)
    state[ROOK] = state[ROOK] ^ bit(rook) | bit(rooks_end)
    state[US] = state[US] ^ bit(king) ^ bit(rook) | bit(kings_end) | bit(rooks_end)
    state[CASTLING] &= ~FIRST_RANK
    state[EN_PASSANT] = 0
    state[CLOCK] += 1


@kernel
def _pass_turn(state: State) -> None:
    for board in range(PAWN, EN_PASSANT + 1):
        state[board] = flip(state[board])
    state[US], state[THEM] = state[THEM], state[US]
    state[PLY] += 1
    if not en_passant_capturers(state):  # A capture that cannot be made must not hide a repetition.
        state[EN_PASSANT] = 0


@kernel
def in_check(state: State) -> bool:
    """Whether the mover's king is attacked."""
    return bool(attackers(state, king_square(state, US), state[US] | state[THEM]))


@kernel
def _cannot_mate(state: State) -> bool:
    """Whether only a lone knight, or bishops on squares of one colour, are left beside the kings."""
    if state[PAWN] | state[ROOK] | state[QUEEN]:
        return False
    if state[KNIGHT]:
        return count(state[KNIGHT] | state[BISHOP]) == 1
    return not (state[BISHOP] & DARK_SQUARES and state[BISHOP] & ~DARK_SQUARES)


@kernel
def _outcome(state: State, move_count: int) -> int:
    if move_count == 0:  # Asked first: a mate on the fiftieth move is a mate.
        return LOSS if in_check(state) else DRAW
    return DRAW if state[CLOCK] >= FIFTY_MOVES or _cannot_mate(state) else ONGOING


@kernel
def position_key(state: State) -> int:
    """A number that is equal for positions that repeat each other."""
    key = state[PLY] % 2
    for board in range(PAWN, EN_PASSANT + 1):
        key = wrapping_product(key ^ state[board], GOLDEN_RATIO)
        key = wrapping_product(key ^ shift_down(key, 32), GOLDEN_RATIO)
        key ^= shift_down(key, 32)
    return int(key)


@kernel
def step(wave: Wave, batch: Batch) -> int:
    """Play a wave's moves and fill `batch`, as `Game.step` describes. Returns the number of legal moves."""
    total = 0
    for i, row in enumerate(batch.rows):
        state = batch.states[i]
        copy_into(state, wave[i, 1:])
        if wave[i, 0] != NO_ACTION:
            play(state, int(wave[i, 0]))
        move_count = legal_moves(state, batch.moves[total:])
        row.key = position_key(state)
        row.clock = state[CLOCK]
        row.outcome = _outcome(state, move_count)
        row.first_move = total
        row.move_count = move_count if row.outcome == ONGOING else 0
        total += int(row.move_count)
    return total
