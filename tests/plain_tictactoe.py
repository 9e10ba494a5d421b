"""Tic-tac-toe in plain Python, whose methods a test can break."""

import numpy as np

from azasync.games.game import Game
from azasync.games.symmetry import square_symmetries

MINE, EMPTY, THEIRS = 1, 0, -1
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


class TicTacToe(Game):
    """A state is the nine cells, row by row from the top. An action is a cell."""

    name = "tictactoe"
    num_actions = 9

    def initial_state(self):
        return np.full(9, EMPTY, np.int64)

    def legal_actions(self, state):
        return [cell for cell, mark in enumerate(state.tolist()) if mark == EMPTY]

    def apply(self, state, action):
        child = -state  # My marks are the next player's "theirs".
        child[action] = THEIRS
        return child

    def terminal_value(self, state):
        cells = state.tolist()
        # Only the player who has just moved can have made a line.
        if any(cells[a] == cells[b] == cells[c] == THEIRS for a, b, c in LINES):
            return -1
        return None if EMPTY in cells else 0

    def encode(self, state):
        return (state == [[MINE], [THEIRS], [EMPTY]]).reshape(3, 3, 3)

    def symmetries(self):
        return square_symmetries(3, self.num_actions)
