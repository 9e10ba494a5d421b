"""Go on 9x9, as an example of a game that is compiled: `azasync train go:Go`.

Area scoring with 7.5 points for White, no suicide, and simple ko. Two passes or 162 moves end the game. These are
OpenSpiel's rules, except that it ends a game as a draw when a whole board recurs. Here play goes on.
"""

import numpy as np

from azasync import ONGOING, FastGame, local_array, square_symmetries

SIZE = 9
POINTS = SIZE * SIZE
PASS = POINTS
KOMI = 7.5
MAX_MOVES = 2 * POINTS
PASSES, MOVES = POINTS, POINTS + 1  # What a state holds after its points.

# A stone is its group's liberties, up to 3: positive for the mover's, and negative for the opponent's.
EMPTY, KO = 0, 4
NEIGHBOURS = np.array(  # A point stands in for those of its neighbours that are off the board.
    [
        [p - SIZE * (p >= SIZE), p + SIZE * (p < POINTS - SIZE), p - (p % SIZE > 0), p + (p % SIZE < SIZE - 1)]
        for p in range(POINTS)
    ]
)


def colour(point):
    """1 for the mover's stone, -1 for the opponent's, and 0 for none."""
    return 0 if point == EMPTY or point == KO else 1 if point > 0 else -1  # noqa: SIM109


def flood(state, start, group, marks, mark):
    """List in `group` the points of one colour that are joined to `start`.

    Returns their number, and those of the empty points, the mover's stones and the opponent's that they touch.
    """
    group[0], marks[start] = start, mark
    size, done, empty, mine, theirs = 1, 0, 0, 0, 0
    while done < size:
        for way in range(4):
            point = NEIGHBOURS[group[done], way]
            if marks[point] != mark:
                marks[point] = mark
                there = colour(state[point])
                if there == colour(state[start]):
                    group[size] = point
                    size += 1
                else:
                    empty, mine, theirs = empty + (there == 0), mine + (there == 1), theirs + (there == -1)
        done += 1
    return size, empty, mine, theirs


def fill(numbers, value):
    for i in range(len(numbers)):
        numbers[i] = value


def count_liberties(state):
    group, marks, is_done = local_array(POINTS, np.int64), local_array(POINTS, np.int64), local_array(POINTS, np.int8)
    fill(marks, -1)
    fill(is_done, 0)
    for start in range(POINTS):
        if colour(state[start]) and not is_done[start]:
            size, liberties, _, _ = flood(state, start, group, marks, start)
            for point in group[:size]:
                state[point] = colour(state[point]) * min(liberties, 3)
                is_done[point] = 1


def lead(state):
    """The mover's stones and the empty regions that only they touch, less the opponent's."""
    group, marks, is_done = local_array(POINTS, np.int64), local_array(POINTS, np.int64), local_array(POINTS, np.int8)
    fill(marks, -1)
    fill(is_done, 0)
    points = 0
    for start in range(POINTS):
        points += colour(state[start])
        if not colour(state[start]) and not is_done[start]:
            size, _, mine, theirs = flood(state, start, group, marks, start)
            points += size * (int(mine > 0) - int(theirs > 0))
            for point in group[:size]:
                is_done[point] = 1
    return points + (KOMI if state[MOVES] % 2 else -KOMI)


class Go(FastGame):
    """A state is the points, row by row from the top, the passes in a row, and the number of moves."""

    num_actions = POINTS + 1
    plane_shape = (7, SIZE, SIZE)
    sides = ("black", "white")

    def initial_state(self):
        return np.zeros(POINTS + 2, np.int64)

    @staticmethod
    def list_actions(state, actions):
        count = 0
        for point in range(POINTS):
            if state[point] == EMPTY:
                for way in range(4):  # A stone needs a liberty: its own, its group's, or one that it captures.
                    other = NEIGHBOURS[point, way]
                    if other != point and (state[other] == EMPTY or state[other] == -1 or state[other] > 1):
                        actions[count] = point
                        count += 1
                        break
        actions[count] = PASS
        return count + 1

    @staticmethod
    def play(state, action):
        group, marks = local_array(POINTS, np.int64), local_array(POINTS, np.int64)
        fill(marks, -1)
        captured, is_surrounded = 0, action != PASS
        for way in range(0 if action == PASS else 4):
            other = NEIGHBOURS[action, way]
            is_surrounded &= other == action or state[other] < 0
        for way in range(0 if action == PASS else 4):
            if state[NEIGHBOURS[action, way]] == -1:
                size, _, _, _ = flood(state, NEIGHBOURS[action, way], group, marks, way)
                captured += size
                for point in group[:size]:
                    state[point] = EMPTY
        for point in range(POINTS):
            state[point] = -colour(state[point])
        if action != PASS:
            state[action] = -1
        count_liberties(state)
        if is_surrounded and captured == 1:
            state[group[0]] = KO
        state[PASSES] = state[PASSES] + 1 if action == PASS else 0
        state[MOVES] += 1

    @staticmethod
    def outcome(state):
        if state[PASSES] < 2 and state[MOVES] < MAX_MOVES:
            return ONGOING
        return 1 if lead(state) > 0 else -1

    @staticmethod
    def mark_planes(state, planes):
        """Both sides' stones, and those that are short of liberties. The last plane's cells are facts of the game."""
        for point in range(POINTS):
            if colour(state[point]):
                side = 0 if state[point] > 0 else 1
                planes[side, point // SIZE, point % SIZE] = 1
                if abs(state[point]) < 3:
                    planes[2 * abs(state[point]) + side, point // SIZE, point % SIZE] = 1
        planes[6, 0, state[MOVES] % 2] = 1
        planes[6, 1, min(state[PASSES], 1)] = 1
        # The count as the board stands, which is the result if both pass now.
        planes[6, 2 + min(state[PASSES], 1), min(max(int(lead(state) // 4) + 4, 0), SIZE - 1)] = 1

    def symmetries(self):
        return square_symmetries(SIZE, self.num_actions)

    def action_name(self, state, action):
        return "pass" if action == PASS else f"{'abcdefghj'[action % SIZE]}{SIZE - action // SIZE}"
