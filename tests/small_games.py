"""Tiny games with the optional parts of the contract, whose best play is known."""

import numpy as np

from azasync import ONGOING, Cell, FastGame, Game, uniform


class SmallPig(Game):
    """Pig to 10. A state is both scores, the turn's points, the mover, and whether the die is in the air."""

    num_actions = 2
    num_outcomes = 6
    goal = 10

    def initial_state(self):
        return np.zeros(5, int)

    def player_to_move(self, state):
        return state[3]

    def is_chance_turn(self, state):
        return state[4] == 1

    def chance_outcomes(self, state):
        return dict.fromkeys(range(6), 1 / 6)

    def legal_actions(self, state):
        return [0, 1] if state[2] else [0]

    def apply(self, state, action):
        mine, theirs, turn, mover, is_rolling = state.tolist()
        if not is_rolling:
            return np.array([theirs, mine + turn, 0, 1 - mover, 0] if action else [mine, theirs, turn, mover, 1])
        return np.array([mine, theirs, turn + action + 1, mover, 0] if action else [theirs, mine, 0, 1 - mover, 0])

    def terminal_value(self, state):
        return 1 if state[0] + state[2] >= self.goal else None

    def encode(self, state):
        return (state[[0, 1, 2, 4], None] > np.arange(self.goal))[None]

    def action_name(self, state, action):
        return ("roll", "hold")[action]

    def outcome_name(self, state, outcome):
        return str(outcome + 1)


class Harvest(Game):
    """On each of three days, take the day's crop of 0 to 8, or a sure 4. Each day's crop is drawn.

    A state is the day, the crop, and whether the crop is yet to be drawn. `scale` multiplies all scores.
    """

    num_players = 1
    num_actions = 2
    scale = 1
    value_range = (0, 25)

    def initial_state(self):
        return np.array([0, 4, 0])

    def random_start(self, rng):
        return np.array([0, rng.integers(9), 0])

    def is_chance_turn(self, state):
        return state[2] == 1

    def sample_chance(self, state, rng):
        return np.array([state[0], rng.integers(9), 0])

    def legal_actions(self, state):
        return [0, 1]

    def move_reward(self, state, action):
        return 0 if state[2] else self.scale * (4 if action else state[1])

    def apply(self, state, action):
        return np.array([state[0] + 1, 0, 1])

    def terminal_value(self, state):
        return self.scale if state[0] == 3 else None

    def encode(self, state):
        return (state[:, None] == np.arange(9))[None]

    def action_name(self, state, action):
        return ("crop", "sure")[action]

    def picture(self, state, mover):
        return [Cell(0, 0, f"day {state[0]}"), Cell(0, 1, str(state[1]))]


class FastHarvest(FastGame):
    """The same, compiled."""

    num_players = 1
    num_actions = 2
    value_range = (0, 26)
    plane_shape = (1, 3, 9)
    initial_state, random_start = Harvest.initial_state, Harvest.random_start

    @staticmethod
    def is_chance_turn(state):
        return state[2] == 1

    @staticmethod
    def play_chance(state, generator):
        state[1], state[2] = int(9 * uniform(generator)), 0

    @staticmethod
    def list_actions(state, actions):
        actions[0], actions[1] = 0, 1
        return 2

    @staticmethod
    def move_reward(state, action):
        return 0 if state[2] else 4 if action else state[1]

    @staticmethod
    def play(state, action):
        state[0], state[1], state[2] = state[0] + 1, 0, 1

    @staticmethod
    def outcome(state):
        return 2 if state[0] == 3 else ONGOING

    @staticmethod
    def mark_planes(state, planes):
        for i in range(3):
            planes[0, i, state[i]] = 1


class Grab(Game):
    """Two players take the number at either end of a row, and score it. Whoever takes a 1 moves again."""

    num_actions = 2
    value_range = (-30, 30)
    numbers = (3, 9, 1, 2, 7, 1, 4)

    def initial_state(self):
        return np.array([0, len(self.numbers) - 1, 0])

    def player_to_move(self, state):
        return state[2]

    def legal_actions(self, state):
        return [0, 1]

    def move_reward(self, state, action):
        return self.numbers[state[action]]

    def apply(self, state, action):
        passes = self.numbers[state[action]] != 1
        return np.array([state[0] + 1 - action, state[1] - action, state[2] ^ passes])

    def terminal_value(self, state):
        return 0 if state[0] > state[1] else None

    def encode(self, state):
        return (state[:2, None] == np.arange(7))[None]


class FiveInARow(Game):
    """On a board of 6x6."""

    num_actions = 36

    def initial_state(self):
        return np.zeros(36, int)

    def legal_actions(self, state):
        return np.flatnonzero(state == 0).tolist()

    def apply(self, state, action):
        return -(state + (np.arange(36) == action))

    def terminal_value(self, state):
        return -1 if (state[LINES].sum(axis=1) == -5).any() else None if (state == 0).any() else 0

    def encode(self, state):
        return np.array([state == 1, state == -1]).reshape(2, 6, 6)


LINES = np.array(
    [
        [6 * (y + i * down) + x + i * right for i in range(5)]
        for y, x in np.ndindex(6, 6)
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
        if 0 <= y + 4 * down < 6 and 0 <= x + 4 * right < 6
    ]
)
