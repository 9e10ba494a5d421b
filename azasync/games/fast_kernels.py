"""The loops that run the rules of a `FastGame`. They are compiled anew for each game, and check all that it returns."""

from typing import Any

import numpy as np

from azasync.batch import DRAW, LARGEST_REWARD, LOSS, NO_ACTION, ONGOING, WIN, Array, Batch, State, Wave, copy_into
from azasync.games.features import PER_MOVE, Features
from azasync.games.own.one_by_one import PROBABILITY_TOLERANCE
from azasync.games.traits import SEARCHED_SEEDS
from azasync.support.bits import GOLDEN_RATIO, mix, shift_down, wrapping_product
from azasync.support.recompile import local_array

BROKEN = -1  # In the place of a number of moves: the rules have broken their contract.
_ROUNDING = 1e-9

# In the compiled copies, these names stand for the game's own.
list_actions: Any = None
play: Any = None
outcome: Any = None
mark_planes: Any = None
clock: Any = None
player_to_move: Any = None
move_reward: Any = None
is_chance_turn: Any = None
list_outcomes: Any = None
play_chance: Any = None
NUM_ACTIONS = NUM_OUTCOMES = 0
PLANE_SHAPE = (0, 0, 0)
IS_SOLO = NAMES_MOVER = SAMPLES_CHANCE = HAS_SCORES = False
SCORE_PER_VALUE = VALUE_OF_ZERO = 0.0


def uniform(generator: Array) -> float:
    """The next random number from 0 up to 1, of the generator that `FastGame.play_chance` is given."""
    generator[0] = mix(generator[0] ^ GOLDEN_RATIO)
    return float(shift_down(generator[0], 11) / 2.0**53)


def step(wave: Wave, batch: Batch) -> int:
    """`Kernels.step`. The compiler drops the lines for all that a game does not have."""
    generator = local_array(1, np.int64)
    total = 0
    is_sound = True
    for i, row in enumerate(batch.rows):
        state, action = batch.states[i], wave[i, 0]
        copy_into(state, wave[i, 1:])
        reward, keeps_turn = 0.0, False
        if action != NO_ACTION:
            mover, was_chance = player_to_move(state), is_chance_turn(state)
            reward = move_reward(state, action) / SCORE_PER_VALUE
            if SAMPLES_CHANCE and was_chance:
                generator[0] = seed_of(state, action)
                play_chance(state, generator)
            else:
                play(state, action)
            keeps_turn = player_to_move(state) == mover if NAMES_MOVER else IS_SOLO or was_chance
            is_sound &= (abs(reward) <= LARGEST_REWARD) & (0 <= player_to_move(state) <= 1)

        result = outcome(state)
        if HAS_SCORES and result != ONGOING:
            value = VALUE_OF_ZERO + result / SCORE_PER_VALUE
            is_sound &= abs(value) <= 1 + _ROUNDING
            reward += value if keeps_turn else -value
            row.outcome = DRAW
        else:
            row.outcome = result
            is_sound &= (result == ONGOING) | (result == WIN) | (result == DRAW) | (result == LOSS)
        row.reward = reward
        row.keeps_turn = keeps_turn
        row.is_chance = row.outcome == ONGOING and is_chance_turn(state)

        count = 0
        if row.is_chance and SAMPLES_CHANCE:
            count = SEARCHED_SEEDS
            for seed in range(count):
                batch.moves[total + seed], batch.logits[total + seed] = seed, -np.log(count)
        elif row.is_chance:
            count = list_outcomes(state, batch.moves[total:], batch.logits[total:])
            count *= 0 < count <= NUM_OUTCOMES
            is_sound &= _take_logs(batch.moves[total : total + count], batch.logits[total:], NUM_OUTCOMES)
        elif row.outcome == ONGOING:
            count = list_actions(state, batch.moves[total:])
            is_sound &= 0 < count <= NUM_ACTIONS
            for legal in batch.moves[total : total + count]:
                is_sound &= 0 <= legal < NUM_ACTIONS
        if not is_sound:  # A GPU cannot raise, so the search must be left with something that it can take.
            row.outcome, count = DRAW, 0
        row.key = _key(state)
        row.clock = clock(state)
        row.first_move = total
        row.move_count = count
        total += count
    return total if is_sound else BROKEN


def _take_logs(outcomes: Array, probabilities: Array, limit: int) -> bool:
    """Turn probabilities into their logs. False unless they and their outcomes are sound."""
    total = 0.0
    for i in range(len(outcomes)):
        if not (probabilities[i] > 0 and 0 <= outcomes[i] < limit):
            return False
        total += probabilities[i]
        probabilities[i] = np.log(probabilities[i])
    return abs(total - 1) < PROBABILITY_TOLERANCE


def seed_of(state: State, outcome_number: int) -> int:
    """Where the generator starts for one sample of chance. Each state has samples of its own."""
    return int(_key(state) ^ mix(outcome_number + 1))


def _key(state: State) -> int:
    key = 0
    for number in state:
        key = wrapping_product(key ^ number, GOLDEN_RATIO) ^ shift_down(key, 29) ^ 1
    return int(key)


def fill_planes(states: Array, planes: Array) -> None:
    """`Kernels.fill_planes`."""
    for i in range(len(states)):
        mark_planes(states[i], planes[i])


def fill_features(batch: Batch, features: Features, version: int) -> None:
    """The twin of `plain_features`."""
    planes = local_array(PLANE_SHAPE, np.float32)
    size = 0
    for i, row in enumerate(batch.rows):
        for cell in range(planes.size):
            planes.flat[cell] = 0
        mark_planes(batch.states[i], planes)
        for cell in range(planes.size):  # Each is written, and kept only if it counts.
            features.active[size] = cell
            size += planes.flat[cell] != 0
        features.starts[i + 1] = size
        for move in range(row.first_move, row.first_move + row.move_count):
            features.moves[move, 0] = batch.moves[move]
            for column in range(1, PER_MOVE):
                features.moves[move, column] = NUM_ACTIONS
