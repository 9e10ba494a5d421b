"""Breakthrough, as an example of a game that is compiled: `azasync train breakthrough:Breakthrough`."""

import numpy as np

from azasync import ONGOING, Cell, FastGame, Symmetry

SIZE = 8
CELLS = SIZE * SIZE
IS_SECOND = CELLS  # After the cells, a state says whether the second player is to move.
MINE, EMPTY, THEIRS = 1, 0, -1


def target_of(action):
    """An action is 3 times a cell, plus 0, 1 or 2 for a step to the left, straight on or to the right."""
    return action // 3 + SIZE + action % 3 - 1


class Breakthrough(FastGame):
    """Pieces step one row forward, and capture only diagonally. The first to reach the far row wins.

    The mover always plays from row 0 upwards.
    """

    num_actions = 3 * CELLS
    plane_shape = (2, SIZE, SIZE)
    sides = ("white", "black")

    def initial_state(self):
        return np.array([MINE] * 2 * SIZE + [EMPTY] * (CELLS - 4 * SIZE) + [THEIRS] * 2 * SIZE + [0])

    @staticmethod
    def list_actions(state, actions):
        count = 0
        for cell in range(CELLS - SIZE):
            if state[cell] == MINE:
                for way in range(3):
                    if 0 <= cell % SIZE + way - 1 < SIZE:
                        there = state[target_of(3 * cell + way)]
                        if there == EMPTY or (there == THEIRS and way != 1):
                            actions[count] = 3 * cell + way
                            count += 1
        return count

    @staticmethod
    def play(state, action):
        state[action // 3] = EMPTY
        state[target_of(action)] = MINE
        for cell in range(CELLS // 2):  # Turn the board half round.
            state[cell], state[CELLS - 1 - cell] = -state[CELLS - 1 - cell], -state[cell]
        state[IS_SECOND] = 1 - state[IS_SECOND]

    @staticmethod
    def outcome(state):
        for cell in range(SIZE):
            if state[cell] == THEIRS:
                return -1
        for cell in range(CELLS):
            if state[cell] == MINE:  # The foremost piece can always move.
                return ONGOING
        return -1

    @staticmethod
    def mark_planes(state, planes):
        for cell in range(CELLS):
            if state[cell] != EMPTY:
                planes[0 if state[cell] == MINE else 1, cell // SIZE, cell % SIZE] = 1

    # The rest is optional, and is not compiled.

    def symmetries(self):
        actions = np.arange(self.num_actions).reshape(SIZE, SIZE, 3)[:, ::-1, ::-1].ravel()
        return [Symmetry(mirror, actions)]

    def action_name(self, state, action):
        cells = [CELLS - 1 - cell if state[IS_SECOND] else cell for cell in (action // 3, target_of(action))]
        return "".join(f"{'abcdefgh'[cell % SIZE]}{cell // SIZE + 1}" for cell in cells)

    def picture(self, state, mover):
        board = state[:CELLS][::-1] if mover else state[:CELLS]
        owners = {MINE: mover, THEIRS: 1 - mover, EMPTY: None}
        cells = [Cell(SIZE - 1 - cell // SIZE, cell % SIZE, side=owners[board[cell]]) for cell in range(CELLS)]
        ranks = [Cell(SIZE - 1 - i, -1, str(i + 1), is_label=True) for i in range(SIZE)]
        return cells + ranks + [Cell(SIZE, i, "abcdefgh"[i], is_label=True) for i in range(SIZE)]


def mirror(states):
    return states[:, [*np.arange(CELLS).reshape(SIZE, SIZE)[:, ::-1].ravel(), IS_SECOND]]
