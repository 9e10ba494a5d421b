"""Turns and reflections of a board, which give the learner more examples for free."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from azasync.batch import Array


class Symmetry(NamedTuple):
    """A change of viewpoint that the rules do not notice."""

    transform: Callable[[Array], Array]  # From states, one a row, to their images.
    actions: Array  # Action `a` in a state is `actions[a]` in its image.


def square_symmetries(side: int, num_actions: int) -> list[Symmetry]:
    """The 7 symmetries of a square board, other than doing nothing.

    The cells must come first, row by row, in both the state and the actions. What follows them,
    such as a pass, is left as it is.
    """
    grid = np.arange(side * side).reshape(side, side)
    images = [np.rot90(board, turns).ravel() for board in (grid, grid.T) for turns in range(4)]
    others = np.arange(side * side, num_actions)
    return [Symmetry(partial(_rearrange, cells), np.r_[np.argsort(cells), others]) for cells in images[1:]]


def _rearrange(cells: Array, states: Array) -> Array:
    return np.hstack([states[:, cells], states[:, len(cells) :]])
