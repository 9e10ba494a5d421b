"""Running a sparse net on the CPU, without torch: its weights, laid out for the kernels."""

from typing import Any

import numpy as np

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.sparse.kernels import ROWS_AT_ONCE, Heads, Tower, forward
from azasync.support.jit import direct
from azasync.support.storage import Arrays

LARGEST_STEP = (2**15 - 1) // ROWS_AT_ONCE  # So that a sum of that many rows fits in 16 bits.
POLICY_TOWER = "policy_"  # The start of its weights' names, in a net that has one.


class SparseEvaluator:
    """Runs a sparse net on the CPU."""

    def __init__(self, game: Game, architecture: Architecture, weights: Arrays) -> None:
        self._extract = architecture.feature_set(game).extract
        self._towers = tuple(_tower(weights, prefix) for prefix in tower_sizes(architecture))
        self._forward = direct(forward)  # One for each evaluator, since the number of towers is part of the types.
        self._heads = Heads(
            value_inputs=self._towers[0].outputs[: architecture.value_units],
            value_weights=_aligned(weights["value_weights"], np.float32),
            value_skip=_aligned(weights["value_skip"][:, 0], np.float32),
            policy_inputs=self._towers[-1].outputs[-architecture.policy_units :],
            move_rows=_aligned(weights["move_rows"], np.float32),
            move_biases=_aligned(weights["move_biases"], np.float32),
        )

    @staticmethod
    def shapes(game: Game, architecture: Architecture) -> dict[str, tuple[int, ...]]:
        """The shape of each weight."""
        features = architecture.feature_set(game)
        shapes: dict[str, tuple[int, ...]] = {}
        for prefix, (hidden_units, outputs) in tower_sizes(architecture).items():
            shapes[f"{prefix}feature_rows"] = features.position_features, hidden_units
            shapes[f"{prefix}hidden_bias"] = (hidden_units,)
            shapes[f"{prefix}head_rows"] = hidden_units, outputs
            shapes[f"{prefix}head_bias"] = (outputs,)
        return shapes | {
            "value_weights": (architecture.value_units,),
            "value_skip": (features.position_features, 1),
            "move_rows": (features.move_features, architecture.policy_units),
            "move_biases": (features.move_features,),
        }

    async def evaluate(self, batch: Batch) -> None:
        self._forward(self._towers, self._heads, self._extract(batch), batch)


def tower_sizes(architecture: Architecture) -> dict[str, tuple[int, int]]:
    """Each tower's hidden units and outputs, by the start of its weights' names. The value's tower is first."""
    if not architecture.policy_hidden_units:
        return {"": (architecture.hidden_units, architecture.value_units + architecture.policy_units)}
    return {
        "": (architecture.hidden_units, architecture.value_units),
        POLICY_TOWER: (architecture.policy_hidden_units, architecture.policy_units),
    }


def _tower(weights: Arrays, prefix: str) -> Tower:
    """A tower whose first layer is rounded to whole steps. Its second layer undoes the scaling."""
    rows, bias = weights[f"{prefix}feature_rows"], weights[f"{prefix}hidden_bias"]
    head_rows, head_bias = weights[f"{prefix}head_rows"], weights[f"{prefix}head_bias"]
    step = max(float(np.abs(rows).max()), float(np.abs(bias).max()), 1e-6) / LARGEST_STEP
    return Tower(
        feature_rows=_aligned(np.rint(rows / step), np.int16),
        hidden_bias=_aligned(np.rint(bias / step), np.int32),
        head_rows=_aligned(head_rows * step, np.float32),
        head_bias=_aligned(head_bias, np.float32),
        hidden=_aligned(np.zeros_like(bias), np.int32),
        firing=_aligned(np.zeros_like(bias), np.uint32),
        outputs=_aligned(head_bias, np.float32),
    )


def _aligned(array: Array, dtype: Any) -> Array:
    """A copy that starts on a cache line. A vector load across two lines costs double."""
    size = array.size * np.dtype(dtype).itemsize
    room = np.empty(size + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + size].view(dtype).reshape(array.shape)
    copy[...] = array
    return copy
