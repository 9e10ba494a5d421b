"""Tic-tac-toe: the example of how to write a game."""

import numpy as np

from azasync.batch import DRAW, LOSS, ONGOING, Array, State
from azasync.games.fast import FastGame
from azasync.games.symmetry import Symmetry, square_symmetries

MINE, EMPTY, THEIRS = 1, 0, -1
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


class TicTacToe(FastGame):
    """A state is the nine cells, row by row from the top. An action is a cell."""

    name = "tictactoe"
    num_actions = 9
    plane_shape = (3, 3, 3)

    def initial_state(self) -> State:
        return np.full(9, EMPTY, np.int64)

    @staticmethod
    def list_actions(state: State, actions: Array) -> int:
        count = 0
        for cell in range(9):
            if state[cell] == EMPTY:
                actions[count] = cell
                count += 1
        return count

    @staticmethod
    def play(state: State, action: int) -> None:
        state[action] = MINE
        for cell in range(9):  # My marks are the next player's "theirs".
            state[cell] = -state[cell]

    @staticmethod
    def outcome(state: State) -> int:
        for a, b, c in LINES:  # Only the player who has just moved can have made a line.
            if state[a] == state[b] == state[c] == THEIRS:
                return LOSS
        for mark in state:
            if mark == EMPTY:
                return ONGOING
        return DRAW

    @staticmethod
    def mark_planes(state: State, planes: Array) -> None:
        for cell in range(9):
            plane = 0 if state[cell] == MINE else 1 if state[cell] == THEIRS else 2
            planes[plane, cell // 3, cell % 3] = 1

    def symmetries(self) -> list[Symmetry]:
        return square_symmetries(3, self.num_actions)
