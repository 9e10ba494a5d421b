"""Turns and reflections of a board, which give the learner more examples for free."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from azasync.batch import Array
from azasync.errors import GameError
from azasync.games.own.faults import raised_by
from azasync.support.checks import require, whole_number


class Symmetry(NamedTuple):
    """A change of viewpoint that the rules do not notice."""

    transform: Callable[[Array], Array]  # From states, one a row, to their images.
    actions: Array  # Action `a` in a state is `actions[a]` in its image.

    def images(self, states: Array) -> Array:
        """`transform` of `states` [positions, state width]. Raises `GameError` if it raises or changes the shape."""
        if not len(states):  # `reshape(len(states), -1)`, which a transform is likely to use, refuses these.
            return states
        try:
            images = np.asarray(self.transform(states))
        except Exception as error:
            raise raised_by("a symmetry's transform", error) from error
        if images.shape != states.shape:
            raise GameError(f"a symmetry's transform must return the shape {states.shape}, not {images.shape}")
        return images


def square_symmetries(side: int, num_actions: int) -> list[Symmetry]:
    """The 7 symmetries of a square board, other than doing nothing.

    The cells must come first, row by row, in both the state and the actions. What follows them,
    such as a pass, is left as it is. Raises `AzasyncError` if there are fewer actions than cells.
    """
    side = whole_number("side", side)
    num_actions = whole_number("num_actions", num_actions)
    require(0 < side * side <= num_actions, "side", "above 0, and its square at most num_actions", side)
    grid = np.arange(side * side).reshape(side, side)
    images = [np.rot90(board, turns).ravel() for board in (grid, grid.T) for turns in range(4)]
    others = np.arange(side * side, num_actions)
    return [Symmetry(partial(_rearrange, cells), np.r_[np.argsort(cells), others]) for cells in images[1:]]


def _rearrange(cells: Array, states: Array) -> Array:
    return np.hstack([states[:, cells], states[:, len(cells) :]])
