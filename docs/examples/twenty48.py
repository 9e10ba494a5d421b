"""2048, as an example of a compiled puzzle with rewards and chance: `azasync train twenty48:Twenty48`."""

from functools import partial

import numpy as np

from azasync import ONGOING, Cell, FastGame, Symmetry, local_array

SIDE = 4
CELLS = SIDE * SIDE
IS_CHANCE = CELLS  # After the cells, a state says whether a new tile comes next. A cell holds n for the tile 2 ** n.
RANKS = 12
STEPS = 5  # A neighbour is larger by 2 ranks or more, by 1, equal, or smaller likewise.
GRID = np.arange(CELLS).reshape(SIDE, SIDE)
#: For each move, the four lines of cells. Tiles slide towards the start of their line.
LINES = np.array([GRID, GRID[:, ::-1], GRID.T, GRID.T[:, ::-1]])


def slide(state, action, after):
    """Write the cells after a move into `after`, and return the points that its merges earn."""
    points = 0
    for line in LINES[action]:
        filled, may_merge = 0, False
        for cell in line:
            tile = state[cell]
            after[cell] = 0
            if tile and may_merge and after[line[filled - 1]] == tile:
                after[line[filled - 1]] += 1
                points += 2 << tile
                may_merge = False
            elif tile:
                after[line[filled]] = tile
                filled += 1
                may_merge = True
    return points


def can_slide(state, action):
    for line in LINES[action]:
        for i in range(1, SIDE):
            if state[line[i]] and (state[line[i - 1]] == 0 or state[line[i - 1]] == state[line[i]]):
                return True
    return False


def step(rank, other):
    return min(max(rank - other + STEPS // 2, 0), STEPS - 1)


class Twenty48(FastGame):
    """Slide all tiles one way. Two equal ones merge, and earn their sum. Then a 2 or a 4 appears on an empty cell."""

    num_players = 1
    num_actions = 4
    num_outcomes = 2 * CELLS
    value_range = (0, 100_000)
    plane_shape = (2 * RANKS + 2 * STEPS + 1, SIDE, SIDE)

    def initial_state(self):
        return self.random_start(np.random.default_rng(0))

    def random_start(self, rng):
        state = np.zeros(CELLS + 1, np.int64)
        state[rng.choice(CELLS, 2, replace=False)] = rng.choice([1, 2], 2, p=[0.9, 0.1])
        return state

    @staticmethod
    def is_chance_turn(state):
        return state[IS_CHANCE] == 1

    @staticmethod
    def list_outcomes(state, outcomes, probabilities):
        """An outcome is twice a cell for a 2, and one more for a 4."""
        count = 0
        for outcome in range(2 * CELLS):
            if state[outcome // 2] == 0:
                outcomes[count] = outcome
                count += 1
        for i in range(count):
            probabilities[i] = (0.2 if i % 2 else 1.8) / count
        return count

    @staticmethod
    def list_actions(state, actions):
        count = 0
        for action in range(4):
            if can_slide(state, action):
                actions[count] = action
                count += 1
        return count

    @staticmethod
    def move_reward(state, action):
        return 0 if state[IS_CHANCE] else slide(state, action, local_array(CELLS, np.int64))

    @staticmethod
    def play(state, action):
        if state[IS_CHANCE]:
            state[action // 2] = 1 + action % 2
        else:
            slide(state, action, state)
        state[IS_CHANCE] = 1 - state[IS_CHANCE]

    @staticmethod
    def outcome(state):
        for action in range(4):
            if can_slide(state, action):
                return ONGOING
        return 0

    @staticmethod
    def mark_planes(state, planes):
        """Each tile's rank, how far that is below the largest, and how it compares with the next tile on two sides."""
        largest = 0
        for cell in range(CELLS):
            largest = max(largest, state[cell])
        for cell in range(CELLS):
            row, column, rank = cell // SIDE, cell % SIDE, state[cell]
            planes[min(rank, RANKS - 1), row, column] = 1
            if rank:
                planes[RANKS + min(largest - rank, RANKS - 1), row, column] = 1
            if rank and column < SIDE - 1 and state[cell + 1]:
                planes[2 * RANKS + step(rank, state[cell + 1]), row, column] = 1
            if rank and row < SIDE - 1 and state[cell + SIDE]:
                planes[2 * RANKS + STEPS + step(rank, state[cell + SIDE]), row, column] = 1
        planes[-1, 0, 0] = state[IS_CHANCE]

    # The rest is optional, and is not compiled.

    def symmetries(self):
        boards = [np.rot90(board, turns).ravel() for board in (GRID, GRID.T) for turns in range(4)]
        return [symmetry_of(cells) for cells in boards[1:]]

    def action_name(self, state, action):
        return ("left", "right", "up", "down")[action]

    def outcome_name(self, state, outcome):
        return f"{2 << outcome % 2}@{'abcd'[outcome // 2 % SIDE]}{SIDE - outcome // 2 // SIDE}"

    def picture(self, state, mover):
        return [Cell(cell // SIDE, cell % SIDE, str(2 ** state[cell]) if state[cell] else "") for cell in range(CELLS)]


def symmetry_of(cells):
    """The symmetry whose image has on each cell what was on `cells[cell]`. A move is known by the edge it slides to."""
    edges = [set(lines[:, 0]) for lines in LINES]
    images = [edges.index(set(np.argsort(cells)[lines[:, 0]])) for lines in LINES]
    return Symmetry(partial(np.take, indices=[*cells, IS_CHANCE], axis=1), np.array(images))
