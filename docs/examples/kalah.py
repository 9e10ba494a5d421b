"""Kalah, as an example of a game in which a player may move again: `azasync train kalah:Kalah`."""

import numpy as np

from azasync import Cell, Game

PITS = 6
# A state has the mover's pits and store, then the opponent's, and last who the mover is.
MY_STORE, THEIR_STORE, MOVER = PITS, 2 * PITS + 1, 2 * PITS + 2
THEIR_FIRST = MY_STORE + 1


class Kalah(Game):
    """Empty one of your pits, and sow its seeds one by one into the next pits and your own store.

    If the last seed falls into your store, you move again. If it falls into an empty pit of yours, opposite some seeds,
    you store it and those. When either row is empty, each player adds what is left in its own row, and the most win.
    """

    num_actions = PITS + 1  # The mover's pits, and the store, which is never legal.
    sides = ("south", "north")

    def __init__(self, seeds=4):
        if seeds not in range(1, 13):
            raise ValueError("a pit starts with 1 to 12 seeds")
        self.seeds = seeds

    def initial_state(self):
        side = [self.seeds] * PITS + [0]
        return np.array([*side, *side, 0])

    def player_to_move(self, state):
        return state[MOVER]

    def legal_actions(self, state):
        return state[:PITS].nonzero()[0].tolist()

    def apply(self, state, action):
        board = state.tolist()
        if sow(board, action) == MY_STORE:
            return np.array(board)
        return np.array([*board[THEIR_FIRST:MOVER], *board[:THEIR_FIRST], 1 - board[MOVER]])

    def terminal_value(self, state):
        board = state.tolist()
        if any(board[:MY_STORE]) and any(board[THEIR_FIRST:THEIR_STORE]):
            return None
        return int(np.sign(sum(board[:THEIR_FIRST]) - sum(board[THEIR_FIRST:MOVER])))

    def encode(self, state):
        """A plane of counts, and an empty one, which keeps the shape that stored nets have."""
        planes = np.zeros((2, 2, PITS + 1), np.float32)
        planes[0] = state[:MOVER].reshape(2, PITS + 1)
        return planes

    # The rest is optional.

    def picture(self, state, mover):
        mine, theirs = state[:MOVER].reshape(2, PITS + 1)
        counts = [theirs, mine] if mover else [mine, theirs]
        cells = []
        for side, way in enumerate((1, -1)):  # South sows to the right along the bottom, and north the other way.
            for pit in range(PITS):
                column = way * (pit - (PITS - 1) / 2)
                cells.append(Cell(way / 2, column, str(counts[side][pit]), side, pit if side == mover else None))
                cells.append(Cell(way * 1.3, column, str(pit + 1), is_label=True))
            column = way * (PITS + 1) / 2
            cells.append(Cell(0, column, str(counts[side][MY_STORE]), side))
            cells.append(Cell(way * 1.3, column, self.sides[side], side, is_label=True))
        return cells


def sow(board, pit):
    """Sow the seeds of one of the mover's pits, and capture. Returns where the last seed fell."""
    seeds, board[pit] = board[pit], 0
    for _ in range(seeds):
        pit = (pit + 1) % THEIR_STORE  # That store is skipped.
        board[pit] += 1
    opposite = 2 * PITS - pit
    if pit < MY_STORE and board[pit] == 1 and board[opposite]:
        board[MY_STORE] += 1 + board[opposite]
        board[pit] = board[opposite] = 0
    return pit
