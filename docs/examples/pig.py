"""Pig, as an example of a compiled game with dice, in which a player may move again: `azasync train pig:Pig`."""

import numpy as np

from azasync import ONGOING, Cell, FastGame

GOAL = 100
ROLL, HOLD = range(2)
MINE, THEIRS, TURN, MOVER, IS_ROLLING = range(5)  # A state: both scores, the turn's points, and two flags.
DIGITS = 10


def pass_turn(state):
    state[MINE], state[THEIRS] = state[THEIRS], state[MINE]
    state[TURN] = 0
    state[MOVER] = 1 - state[MOVER]


class Pig(FastGame):
    """Roll a die as often as you dare, and hold to keep the turn's points. A 1 loses them. The first to 100 wins."""

    num_actions = 2
    num_outcomes = 6
    plane_shape = (5, 2, DIGITS)
    sides = ("red", "blue")

    def initial_state(self):
        return np.zeros(5, np.int64)

    @staticmethod
    def player_to_move(state):
        return state[MOVER]

    @staticmethod
    def is_chance_turn(state):
        return state[IS_ROLLING] == 1

    @staticmethod
    def list_outcomes(state, outcomes, probabilities):
        for face in range(6):
            outcomes[face], probabilities[face] = face, 1 / 6
        return 6

    @staticmethod
    def list_actions(state, actions):
        actions[0], actions[1] = ROLL, HOLD
        return 2 if state[TURN] else 1

    @staticmethod
    def play(state, action):
        if state[IS_ROLLING]:  # The action is the die's face, less one.
            state[IS_ROLLING] = 0
            state[TURN] += action + 1
            if action == 0:
                pass_turn(state)
        elif action == ROLL:
            state[IS_ROLLING] = 1
        else:
            state[MINE] += state[TURN]
            pass_turn(state)

    @staticmethod
    def outcome(state):
        return 1 if state[MINE] + state[TURN] >= GOAL else ONGOING

    @staticmethod
    def mark_planes(state, planes):
        """Each number as a row of ones for its tens, and one for its units."""
        for plane, number in enumerate((state[MINE], state[THEIRS], state[TURN], state[MINE] + state[TURN])):
            for i in range(DIGITS):
                planes[plane, 0, i] = number // DIGITS > i
                planes[plane, 1, i] = number % DIGITS > i
        planes[4, 0, state[IS_ROLLING]] = 1

    # The rest is optional, and is not compiled.

    def action_name(self, state, action):
        return "roll" if action == ROLL else "hold"

    def outcome_name(self, state, outcome):
        return str(outcome + 1)

    def picture(self, state, mover):
        red, blue = (state[THEIRS], state[MINE]) if mover else (state[MINE], state[THEIRS])
        cells = [Cell(0, 0, str(red), 0), Cell(0, 1.5, f"+{state[TURN]}", mover), Cell(0, 3, str(blue), 1)]
        return cells + [Cell(1, 1.5 * i, text, is_label=True) for i, text in enumerate(["red", "turn", "blue"])]
