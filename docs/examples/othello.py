"""Othello on a 6x6 board, as an example of a game of your own: `azasync train othello:Othello`."""

import numpy as np

from azasync import Game, square_symmetries

SIDE = 6
CELLS = SIDE * SIDE
PASS = CELLS  # A player who cannot place a disc must pass, and that is an action like any other.
MINE, EMPTY, THEIRS = 1, 0, -1


def ray(cell, down, right):
    """The cells from `cell` to the edge, in one direction."""
    row, column = cell // SIDE + down, cell % SIDE + right
    if not (0 <= row < SIDE and 0 <= column < SIDE):
        return []
    return [row * SIDE + column, *ray(row * SIDE + column, down, right)]


DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
RAYS = [[line for step in DIRECTIONS if len(line := ray(cell, *step)) > 1] for cell in range(CELLS)]


def flips(board, cell, player):
    """The discs that `player` would turn over by playing on the empty `cell`, line by line."""
    for line in RAYS[cell]:
        if board[line[0]] == -player:
            for length, other in enumerate(line):
                if board[other] != -player:
                    if board[other] == player:
                        yield line[:length]
                    break


def placements(board, player):
    """The cells on which `player` can put a disc."""
    return (cell for cell in range(CELLS) if board[cell] == EMPTY and any(flips(board, cell, player)))


class Othello(Game):
    """A state is the 36 cells, row by row, seen from the side to move."""

    num_actions = CELLS + 1

    def initial_state(self):
        state = np.zeros(CELLS, np.int64)
        state[[15, 20]], state[[14, 21]] = MINE, THEIRS
        return state

    def legal_actions(self, state):
        return list(placements(state.tolist(), MINE)) or [PASS]

    def apply(self, state, action):
        child = state.copy()
        if action != PASS:
            turned = [cell for line in flips(state.tolist(), action, MINE) for cell in line]
            child[[action, *turned]] = MINE
        return -child  # The other player's view.

    def terminal_value(self, state):
        board = state.tolist()
        if any(True for player in (MINE, THEIRS) for _ in placements(board, player)):
            return None
        return int(np.sign(sum(board)))  # Unlike in chess, the side to move can be the winner.

    def encode(self, state):
        return (state == [[MINE], [THEIRS], [EMPTY]]).reshape(3, SIDE, SIDE)

    # The rest is optional.

    def symmetries(self):
        return square_symmetries(SIDE, self.num_actions)

    def action_name(self, state, action):
        return "pass" if action == PASS else "abcdef"[action % SIDE] + str(action // SIDE + 1)
