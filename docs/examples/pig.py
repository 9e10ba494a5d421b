"""Pig, as an example of a game with dice, in which a player may move again: `azasync train pig:Pig`."""

import numpy as np

from azasync import Cell, Game

GOAL = 100
ROLL, HOLD = range(2)
STEPS = np.arange(GOAL)


class Pig(Game):
    """Roll a die as often as you dare, and then hold to keep the turn's points. A 1 loses them. The first to 100 wins.

    A state is the mover's points, the opponent's, the turn's, who the mover is, and whether the die is in the air.
    """

    num_actions = 2
    num_outcomes = 6
    sides = ("red", "blue")

    def initial_state(self):
        return np.zeros(5, int)

    def player_to_move(self, state):
        return state[3]

    def is_chance_turn(self, state):
        return state[4] == 1

    def chance_outcomes(self, state):
        return dict.fromkeys(range(6), 1 / 6)

    def legal_actions(self, state):
        return [ROLL, HOLD] if state[2] else [ROLL]

    def apply(self, state, action):
        mine, theirs, turn, mover, is_rolling = state.tolist()
        if not is_rolling and action == ROLL:
            return np.array([mine, theirs, turn, mover, 1])
        if not is_rolling:
            return np.array([theirs, mine + turn, 0, 1 - mover, 0])
        die = action + 1
        return np.array([theirs, mine, 0, 1 - mover, 0] if die == 1 else [mine, theirs, turn + die, mover, 0])

    def terminal_value(self, state):
        return 1 if state[0] + state[2] >= GOAL else None

    def encode(self, state):
        """Each number as a row of so many ones."""
        mine, theirs, turn, _, is_rolling = state.tolist()
        return (np.array([[mine], [theirs], [turn], [mine + turn], [10 * is_rolling]]) > STEPS)[None]

    def action_name(self, state, action):
        return "roll" if action == ROLL else "hold"

    def outcome_name(self, state, outcome):
        return str(outcome + 1)

    def picture(self, state, mover):
        points = state[1::-1] if mover else state[:2]
        cells = [Cell(0, 0, str(points[0]), 0), Cell(0, 1.5, f"+{state[2]}", mover), Cell(0, 3, str(points[1]), 1)]
        return cells + [Cell(1, 1.5 * i, text, is_label=True) for i, text in enumerate(["red", "turn", "blue"])]
