"""Connect 4, on 6 rows and 7 columns."""

import numpy as np

from azasync.batch import Array, State
from azasync.games.compiled import CompiledGame, Kernels
from azasync.games.connect4.features import FEATURE_SET, fill_planes
from azasync.games.connect4.rules import COLUMNS, FIRST_COLUMN, ROWS, STRIDE, check_state, step
from azasync.games.features import FeatureSet
from azasync.games.symmetry import Symmetry

_BIT_OF_CELL = STRIDE * np.arange(COLUMNS) + np.arange(ROWS)[::-1, None]  # Top row first.


class Connect4(CompiledGame):
    """An action is a column."""

    name = "connect4"
    num_actions = COLUMNS
    plane_shape = (3, ROWS, COLUMNS)
    kernels = Kernels(step, fill_planes)

    def initial_state(self) -> State:
        return np.zeros(2, np.int64)

    def check_state(self, state: State) -> None:
        check_state(state)

    def decode(self, planes: Array) -> Array:
        return ((planes[:, :2] != 0) << _BIT_OF_CELL).sum(axis=(2, 3))

    @property
    def feature_sets(self) -> dict[str, FeatureSet]:
        return {**super().feature_sets, "rules-2": FEATURE_SET}

    def symmetries(self) -> list[Symmetry]:
        return [Symmetry(_mirror, np.arange(COLUMNS)[::-1])]


def _mirror(states: Array) -> Array:
    shifts = STRIDE * np.arange(COLUMNS)
    return np.asarray(((states[..., None] >> shifts & FIRST_COLUMN) << shifts[::-1]).sum(axis=-1))
