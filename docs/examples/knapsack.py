"""A knapsack, as an example of a puzzle with a new instance each time: `azasync train knapsack:Knapsack`."""

import numpy as np

from azasync import Cell, Game

ITEMS = 30
CAPACITY = 750
HEAVIEST = 100
BONUS = 10  # An item is worth its weight plus this, which makes the problem hard for the greedy rule.
LEVELS = np.arange(0, HEAVIEST, 10)[:, None]


def instance(weights):
    """The first state for items of these weights. Its actions are the items, from the lightest to the heaviest."""
    return np.concatenate([np.sort(weights), np.zeros(ITEMS, int)])


def unpack(state):
    """The weights, which items are packed, and the room that is left."""
    weights, packed = state[:ITEMS], state[ITEMS:]
    return weights, packed, CAPACITY - weights @ packed


def fitting(state):
    weights, packed, room = unpack(state)
    return (packed == 0) & (weights <= room)


class Knapsack(Game):
    """Pack items, one a move, until no more fit. The score is what they are worth."""

    num_players = 1
    num_actions = ITEMS
    value_range = (0, CAPACITY + BONUS * ITEMS)

    def initial_state(self):
        return self.random_start(np.random.default_rng(0))

    def random_start(self, rng):
        return instance(rng.integers(1, HEAVIEST + 1, ITEMS))

    def legal_actions(self, state):
        return fitting(state).nonzero()[0].tolist()

    def apply(self, state, action):
        child = state.copy()
        child[ITEMS + action] = 1
        return child

    def terminal_value(self, state):
        weights, packed, _ = unpack(state)
        return None if fitting(state).any() else (weights + BONUS) @ packed

    def encode(self, state):
        """Rows of 0 and 1: which items are packed, how heavy those that fit are, and the room, coarse and fine."""
        weights, packed, room = unpack(state)
        steps = np.arange(ITEMS)
        rows = [packed, weights * fitting(state) > LEVELS, room > 25 * steps, room > 4 * steps]
        return np.vstack(rows)[None]

    def picture(self, state, mover):
        weights, packed, room = unpack(state)
        items = [Cell(i // 6, i % 6, str(weights[i]), 0 if packed[i] else None, action=i) for i in range(ITEMS)]
        return [*items, Cell(5, 2.5, f"room {room}", is_label=True)]
