"""Running a sparse net on the CPU, without torch: its weights, laid out for the kernels."""

import math
from typing import Any

import numpy as np

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.sparse.kernels import MEDIUM, NARROW, ROWS_AT_ONCE, WIDE, Dense, Heads, Tower, forward
from azasync.nets.sparse.layers import Layer, all_weights, towers, value_outputs
from azasync.support.jit import direct
from azasync.support.storage import Arrays

LARGEST_STEP = (2**15 - 1) // ROWS_AT_ONCE  # So that a sum of that many rows fits in 16 bits.


class SparseEvaluator:
    """Runs a sparse net on the CPU."""

    def __init__(self, game: Game, architecture: Architecture, weights: Arrays) -> None:
        features = architecture.feature_set(game)
        self._extract = features.extract
        self.towers = tuple(_tower(layers, weights) for layers in towers(architecture, features))
        self._forward = direct(forward)  # One for each evaluator, since the numbers of layers are part of the types.
        outputs = value_outputs(architecture)
        policy_start = 0 if architecture.policy_hidden_units else architecture.value_units
        self.heads = Heads(
            value_inputs=self.towers[0].layers[-1].outputs[: architecture.value_units],
            value_weights=laid_out(np.array([weights[f"{name}_weights"] for name in outputs]), np.float32),
            value_skips=laid_out(np.array([weights[f"{name}_skip"][:, 0] for name in outputs]), np.float32),
            policy_inputs=self.towers[-1].layers[-1].outputs[policy_start:],
            move_rows=laid_out(weights["move_rows"], np.float32, NARROW),
            move_biases=laid_out(weights["move_biases"], np.float32),
        )

    @staticmethod
    def shapes(game: Game, architecture: Architecture) -> dict[str, tuple[int, ...]]:
        """The shape of each weight."""
        weights = all_weights(architecture, architecture.feature_set(game))
        return {name: weight.shape for name, weight in weights.items()}

    async def evaluate(self, batch: Batch) -> None:
        self._forward(self.towers, self.heads, self._extract(batch), batch)


def rounding_step(rows: Array, bias: Array) -> float:
    """A first layer's weights are rounded to whole multiples of this."""
    return max(float(np.abs(rows).max()), float(np.abs(bias).max()), 1e-6) / LARGEST_STEP


def _tower(layers: list[Layer], weights: Arrays) -> Tower:
    """A tower whose first layer is rounded to whole steps. Its second layer undoes the scaling."""
    first, second, *later = layers
    rows, bias = weights[first.rows], weights[first.bias]
    step = rounding_step(rows, bias)
    scale = step**2 if second.reads_squares else step
    return Tower(
        feature_rows=laid_out(np.rint(rows / step), np.int16, WIDE),
        hidden_bias=laid_out(np.rint(bias / step), np.float32, WIDE),
        hidden=laid_out(np.zeros(first.outputs), np.float32, WIDE),
        layers=(
            _dense(second, weights, scale),
            *(_dense(layer, weights, 1.0) for layer in later),
        ),
    )


def _dense(layer: Layer, weights: Arrays, scale: float) -> Dense:
    rows = weights[layer.rows].reshape(layer.inputs, layer.copies, layer.outputs).swapaxes(0, 1)
    return Dense(
        rows=laid_out(rows * scale, np.float32, MEDIUM),
        bias=laid_out(weights[layer.bias].reshape(layer.copies, layer.outputs), np.float32, MEDIUM),
        reads_squares=layer.reads_squares,
        outputs=laid_out(np.zeros(layer.outputs + MEDIUM), np.float32),  # A vector may run past the last output.
    )


def laid_out(array: Array, dtype: Any, lanes: int = 1) -> Array:
    """A copy with its rows padded to whole `lanes`. It starts on a cache line, since a load across two is slow."""
    *rows, width = array.shape
    shape = (*rows, width + -width % lanes)
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + size].view(dtype).reshape(shape)
    copy[..., :width] = array
    return copy
