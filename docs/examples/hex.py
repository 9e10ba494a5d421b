"""Hex, as an example of a game that draws itself: `azasync train "hex:Hex(size=7)"`."""

from string import ascii_lowercase

import numpy as np

from azasync import Cell, Game, Symmetry

MINE, EMPTY, THEIRS = 1, 0, -1
STEPS = [(-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0)]  # From a cell to its neighbours.


class Hex(Game):
    """Black joins the top to the bottom, and white the left to the right. There is no swap rule.

    A state is the cells, row by row. White sees the board transposed, so the mover always joins top and bottom.
    """

    sides = ("black", "white")

    def __init__(self, size=7):
        if size not in range(2, 20):
            raise ValueError("the size is from 2 to 19")
        self.size = size
        self.num_actions = size * size
        self.transposed = np.arange(size * size).reshape(size, size).T.ravel()
        self.neighbours = [self.neighbours_of(*divmod(cell, size)) for cell in range(size * size)]

    def neighbours_of(self, row, column):
        near = [(row + down, column + right) for down, right in STEPS]
        return [y * self.size + x for y, x in near if 0 <= y < self.size and 0 <= x < self.size]

    def initial_state(self):
        return np.full(self.num_actions, EMPTY)

    def legal_actions(self, state):
        return (state == EMPTY).nonzero()[0].tolist()

    def apply(self, state, action):
        child = -state
        child[action] = THEIRS
        return child[self.transposed]

    def terminal_value(self, state):
        """Only the player who has just moved can have won: follow those stones from the left edge."""
        board = state.tolist()
        reached = [cell for cell in range(0, len(board), self.size) if board[cell] == THEIRS]
        for cell in reached:  # The list grows meanwhile.
            if cell % self.size == self.size - 1:
                return -1
            board[cell] = EMPTY
            for other in self.neighbours[cell]:
                if board[other] == THEIRS:
                    board[other] = EMPTY
                    reached.append(other)
        return None

    def encode(self, state):
        return np.array([state == MINE, state == THEIRS]).reshape(2, self.size, self.size)

    # The rest is optional.

    def symmetries(self):
        return [Symmetry(half_turn, np.arange(self.num_actions)[::-1])]

    def action_name(self, state, action):
        is_whites_view = np.count_nonzero(state) % 2
        row, column = divmod(self.transposed[action] if is_whites_view else action, self.size)
        return f"{ascii_lowercase[column]}{row + 1}"

    def picture(self, state, mover):
        owners = {MINE: mover, THEIRS: 1 - mover, EMPTY: None}
        cells = []
        for place in range(self.num_actions):
            row, column = divmod(place, self.size)
            seen = self.transposed[place] if mover else place  # Where the mover has it.
            cells.append(Cell(row, column + row / 2, side=owners[state[seen]], action=seen))
        for i in range(self.size):  # Each side's edges are labelled in its colour.
            for edge, blacks, whites in [(-1, ascii_lowercase[i], str(i + 1)), (self.size, "B", "W")]:
                cells.append(Cell(edge, i + edge / 2, blacks, side=0, is_label=True))
                cells.append(Cell(i, edge + i / 2, whites, side=1, is_label=True))
        return cells


def half_turn(states):
    return states[:, ::-1]
