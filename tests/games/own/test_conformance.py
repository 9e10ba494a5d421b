"""What `check_game` says of wrong symmetries, pictures, players, scores and chance."""

import numpy as np
import pytest
from hex import Hex
from kalah import Kalah

from azasync import AzasyncError, Cell, Game, Symmetry, check_game, square_symmetries
from tests.plain_tictactoe import TicTacToe
from tests.small_games import FastHarvest, Harvest, SmallPig

GRID = np.arange(9).reshape(3, 3)


def changed(base, **members):
    return type("Broken", (base,), members)


def rearranging(cells):
    return Symmetry(lambda states: states[:, np.ravel(cells)], np.argsort(np.ravel(cells)))


@pytest.mark.parametrize(
    ("symmetry", "message"),
    [
        ((np.fliplr, GRID.ravel()), "is tuple, not Symmetry"),
        (Symmetry(np.fliplr, list(range(9))), "must have as its actions a numpy array of 9"),
        (Symmetry(np.fliplr, np.arange(1, 10)), "must have actions from 0"),
        (Symmetry(np.flip, np.arange(9)[::-1]), "must transform each row"),
        (Symmetry(np.fliplr, np.arange(9)), r"maps the action \d to \d, which has another effect"),
        (rearranging(np.roll(GRID, 1, axis=0)), "changes the result"),  # It keeps rows and columns, but no diagonal.
    ],
)
def test_a_wrong_symmetry_is_named_with_its_fault(symmetry, message):
    with pytest.raises(AzasyncError, match=rf"Broken\.symmetries\(\)\[1\] {message}"):
        check_game(changed(TicTacToe, symmetries=lambda _: [rearranging(GRID.T), symmetry])())


@pytest.mark.parametrize("number", range(7))
def test_of_a_squares_symmetries_hex_has_only_the_half_turn(number):
    game = changed(Hex, symmetries=lambda _: [square_symmetries(4, 16)[number]])(4)
    if number == 1:
        check_game(game)
    else:
        with pytest.raises(AzasyncError, match=r"symmetries\(\)\[0\]"):
            check_game(game)


def test_a_change_of_viewpoint_may_turn_one_symmetry_into_another():
    def apply(self, state, action):
        return TicTacToe.apply(self, state, action)[GRID.T.ravel()]

    check_game(changed(TicTacToe, apply=apply)())


def test_a_transform_is_not_given_no_states():
    symmetry = Symmetry(lambda states: states.reshape(len(states), -1), GRID.ravel())
    assert symmetry.images(np.zeros((0, 9))).shape == (0, 9)


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (lambda state: "x.o", "must return a list of 1 to 4,096 azasync.Cell"),
        (lambda state: [Cell(0, float("nan"))], "must give rows and columns"),
        (lambda state: [Cell(0, 0, "x" * 13)], "must give texts of at most 12"),
        (lambda state: [Cell(0, 0, side=-1)], "must give the side 0, 1 or None"),
        (lambda state: [Cell(0, 0, action=9)], "must give an action from 0"),
        (lambda state: [Cell(0, 0), Cell(0, 0)], "must not put two cells in one place"),
        (lambda state: [Cell(0, 0, action=1), Cell(0, 1, action=1)], "must not give two cells the same action"),
        (lambda state: [Cell(0, cell) for cell in range(9) if not state[cell]], "must always give the same places"),
        (lambda state: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_wrong_picture_is_named_with_its_fault(picture, message):
    with pytest.raises(AzasyncError, match=rf"Broken\.picture {message}"):
        check_game(changed(TicTacToe, picture=lambda _, state, mover: picture(state))())


def seeded_apply(self, state, action):
    """Rolls the die at once, from a generator in the state."""
    seed = state[5] * 48271 % 2147483647
    child = SmallPig.apply(self, state[:5], action)
    return np.r_[SmallPig.apply(self, child, (seed >> 8) % 6) if child[4] else child, seed]


class DiceInTheState(Game):
    num_actions = 2
    goal = 20
    apply = seeded_apply
    legal_actions, terminal_value, encode = SmallPig.legal_actions, SmallPig.terminal_value, SmallPig.encode

    def initial_state(self):
        return np.array([0, 0, 0, 0, 0, 12345])


@pytest.mark.parametrize(
    ("kind", "members", "message"),
    [
        (Kalah, {"player_to_move": lambda self, state: 2 * state[-1]}, "player_to_move must return 0 or 1"),
        (Kalah, {"num_players": 3}, "num_players must be 1 or 2"),
        (Kalah, {"terminal_value": lambda self, state: 0.5 if state[6] > 3 else None}, "declare a value_range"),
        (Kalah, {"value_range": (0, 48)}, "as far below 0 as above"),
        (Kalah, {"initial_state": lambda self: np.random.randint(1, 5, 15) % 2 + 0}, "write random_start"),
        (Kalah, {"is_chance_turn": lambda self, state: False}, "needs either chance_outcomes or sample_chance"),
        (SmallPig, {"chance_outcomes": lambda self, state: {0: 0.5, 1: 0.4}}, "add up to 1, not to 0.9"),
        (SmallPig, {"num_outcomes": 5}, "outcomes from 0 to num_outcomes - 1"),
        (SmallPig, {"outcome_name": lambda self, state, outcome: "die"}, "a name of its own"),
        (SmallPig, {"reversible_plies": lambda self, state: 4}, "makes a repeat a draw"),
        (
            SmallPig,
            {"apply": lambda self, state, _: SmallPig.apply(self, state, np.random.randint(2))},
            "not be random",
        ),
        (Harvest, {"value_range": None}, "value_range must be declared"),
        (Harvest, {"value_range": (0, 10)}, "value_range"),
        (Harvest, {"random_start": lambda self, rng: np.array([0, np.random.randint(2**15), 0])}, "from rng"),
        (
            Harvest,
            {"sample_chance": lambda self, state, rng: np.array([state[0], np.random.randint(9), 0])},
            "from rng",
        ),
        (FastHarvest, {"value_range": (0, 1)}, "value_range"),
        (DiceInTheState, {}, "depends on the state's number 5"),
    ],
)
def test_a_wrong_use_of_players_scores_or_chance_is_named(kind, members, message):
    with pytest.raises(AzasyncError, match=message):
        check_game(changed(kind, **members)())


def test_a_hash_in_the_state_is_not_taken_for_dice():
    def apply(self, state, action):
        child = TicTacToe().apply(state[:9], action)
        return np.r_[child, hash(tuple(child.tolist())) % 2**40]

    rules = TicTacToe()
    members = {name: lambda _, state, name=name: getattr(rules, name)(state[:9]) for name in Game.__abstractmethods__}
    members |= {"apply": apply, "initial_state": lambda _: np.zeros(10, int), "num_actions": 9}
    assert check_game(changed(Game, **members)()) is None
