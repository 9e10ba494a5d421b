"""Nim, whose right play is known: leave a multiple of four. It is a module of its own so that shards can import it."""

import numpy as np

from azasync import Game

STICKS = 22


class Nim(Game):
    """Take one, two or three sticks. Whoever takes the last one wins."""

    num_actions = 3

    def initial_state(self):
        return np.array([STICKS])

    def legal_actions(self, state):
        return list(range(min(state[0], 3)))

    def apply(self, state, action):
        return state - (action + 1)

    def terminal_value(self, state):
        return -1 if state[0] == 0 else None

    def encode(self, state):
        return (np.arange(STICKS + 1) == state[0]).reshape(1, 1, -1)
