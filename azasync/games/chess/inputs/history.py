"""Chess states that remember the game, and the paper's planes of the last 8 positions.

Such a state is the twelve integers of `board`, followed by those below. All of them are zero in a position with no
history. As each move hands them on, a search tree, replay and the inference queue need to know nothing of history.
"""

import numpy as np

from azasync.batch import NO_ACTION, Array, Batch, State, Wave
from azasync.games.chess.board import KING, PAWN, PLY, STATE_WIDTH, THEM
from azasync.games.chess.inputs.planes import PLANES, fill_planes
from azasync.games.chess.rules import FIFTY_MOVES, position_key, step
from azasync.games.features import group_offsets
from azasync.support.bits import shift_down, squares
from azasync.support.jit import kernel

HISTORY = "history"  # The name of this encoding.
POSITIONS = 8  # The present one, whose age is 0, and those before it.

# An earlier board is four bitboards, as its own mover saw it: the three bits of each piece's kind + 1, and THEM.
KIND_BITS = 3
BOARD_WORDS = KIND_BITS + 1

_, BOARDS, REPEATS, KEYS, HISTORY_STATE_WIDTH = group_offsets(
    STATE_WIDTH,
    (POSITIONS - 1) * BOARD_WORDS,  # The earlier boards, newest first.
    1,  # Two bits for each age: how often that position had occurred before, up to twice.
    FIFTY_MOVES // 2,  # Short keys of the last 100 positions, in a ring with a word for each full move.
)
KEY_BITS = 32  # A position is mistaken for a repeat about once in 40 million.
KEY_MASK = (1 << KEY_BITS) - 1

# The planes: those of `planes`, the present position's repeats, and then the pieces and repeats of each earlier one.
PIECE_PLANES = 12
REPEAT_PLANES = 2  # All ones if the position had occurred before; the same if it had occurred twice.
PLANES_AN_AGE = PIECE_PLANES + REPEAT_PLANES
HISTORY_PLANES = PLANES + REPEAT_PLANES + (POSITIONS - 1) * PLANES_AN_AGE


@kernel
def step_and_remember(wave: Wave, batch: Batch) -> int:
    """`rules.step`, which copies each parent's history. The parent itself is then added to that."""
    moves = step(wave, batch)
    for i, row in enumerate(batch.rows):
        if wave[i, 0] != NO_ACTION:
            parent, state = wave[i, 1:], batch.states[i]
            _add_board(parent, state)
            _add_key(parent, state)
            earlier_repeats = parent[REPEATS] << 2 & (1 << 2 * POSITIONS) - 1
            state[REPEATS] = earlier_repeats | min(_occurrences(state, row.key), 2)
    return moves


@kernel
def _add_board(parent: State, state: State) -> None:
    for word in range(BOARDS + BOARD_WORDS, REPEATS):
        state[word] = parent[word - BOARD_WORDS]
    for place in range(KIND_BITS):
        state[BOARDS + place] = 0
        for piece in range(PAWN, KING + 1):
            if piece + 1 >> place & 1:
                state[BOARDS + place] |= parent[piece]
    state[BOARDS + KIND_BITS] = parent[THEM]


@kernel
def _add_key(parent: State, state: State) -> None:
    """White's positions take the low half of their move's word, and Black's the high half."""
    word = KEYS + parent[PLY] // 2 % (FIFTY_MOVES // 2)
    shift = KEY_BITS * (parent[PLY] % 2)
    state[word] &= ~(np.int64(KEY_MASK) << shift)
    state[word] |= np.int64(_short_key(position_key(parent))) << shift


@kernel
def _occurrences(state: State, key: int) -> int:
    """How many of the remembered positions with the same mover have this key."""
    shift = KEY_BITS * (state[PLY] % 2)
    short_key = _short_key(key)
    found = 0
    for word in range(KEYS, HISTORY_STATE_WIDTH):
        found += int(state[word] >> shift & KEY_MASK == short_key)
    return found


@kernel
def _short_key(key: int) -> int:
    """Never zero, which stands for no position."""
    return int(shift_down(key, KEY_BITS) | 1)


def encode_history_planes(states: Array) -> Array:
    """[positions, 120, 8, 8], laid out as in `encode_planes`. Raises `ValueError` for states without history."""
    if states.shape[1] != HISTORY_STATE_WIDTH:
        raise ValueError("a net with history planes must be given the states of its own game")
    planes = np.zeros((len(states), 64, HISTORY_PLANES), np.float32)
    fill_history_planes(states, planes)
    return planes.reshape(-1, 8, 8, HISTORY_PLANES).transpose(0, 3, 1, 2)


@kernel
def fill_history_planes(states: Array, planes: Array) -> None:
    """Write `planes` [positions, squares, 120], which are zero so far."""
    fill_planes(states, planes)
    for i in range(len(states)):
        for age in range(POSITIONS):
            repeat_plane = PLANES + age * PLANES_AN_AGE
            if age:
                _fill_pieces(states[i], age, planes[i], repeat_plane - PIECE_PLANES)
            for repeat in range(min(states[i, REPEATS] >> 2 * age & 3, REPEAT_PLANES)):
                for square in range(64):
                    planes[i, square, repeat_plane + repeat] = 1


@kernel
def _fill_pieces(state: State, age: int, planes: Array, first_plane: int) -> None:
    """Draw an earlier board as the present mover sees it. At odd ages the opponent was to move."""
    start = BOARDS + (age - 1) * BOARD_WORDS
    ones, twos, fours, them = state[start], state[start + 1], state[start + 2], state[start + 3]
    is_turned = age % 2
    for square in squares(ones | twos | fours):
        piece = (ones >> square & 1) + 2 * (twos >> square & 1) + 4 * (fours >> square & 1) - 1
        is_opponents = (them >> square & 1) ^ is_turned
        planes[square ^ 56 * is_turned, first_plane + piece + 6 * is_opponents] = 1
