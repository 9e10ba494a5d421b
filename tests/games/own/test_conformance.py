"""What `check_game` says of wrong symmetries, pictures and forced passes."""

import numpy as np
import pytest
from hex import Hex
from kalah import MUST_PASS, PASS, Kalah

from azasync import AzasyncError, Cell, Symmetry, check_game, square_symmetries
from tests.plain_tictactoe import TicTacToe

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


def pass_without_turning(self, state, action):
    return np.r_[state[:MUST_PASS], 0] if action == PASS else Kalah.apply(self, state, action)


def pass_for_ever(self, state, action):
    return np.r_[Kalah.apply(self, state, action)[:MUST_PASS], 1]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"forced_pass": 7}, "must be an action"),
        ({"forced_pass": 0}, "must not be legal at the start"),
        ({"legal_actions": lambda self, state: np.flatnonzero(state[[*range(6), -1]])}, "must be the only legal"),
        ({"apply": pass_for_ever}, "must give the turn back"),
        ({"apply": pass_without_turning}, "must only change the viewpoint"),
    ],
)
def test_a_wrong_way_to_move_again_is_named_with_its_fault(members, message):
    with pytest.raises(AzasyncError, match=rf"Broken\.forced_pass {message}"):
        check_game(changed(Kalah, **members)())
