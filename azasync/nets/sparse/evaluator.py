"""Running a sparse net on the CPU, without torch: its weights, laid out for the kernels."""

import math
from typing import Any

import numpy as np

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.sparse.kernels import GROUP, MEDIUM, NARROW, ROWS_AT_ONCE, WIDE, Dense, Heads, Tower, forward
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
        self.heads = Heads(
            value_weights=laid_out(np.array([weights[f"{name}_weights"] for name in outputs]), np.float32),
            value_skips=laid_out(np.hstack([weights[f"{name}_skip"] for name in outputs]), np.float32, 2),
            policy_start=0 if architecture.policy_hidden_units else architecture.value_units,
            move_rows=laid_out(weights["move_rows"], np.float32, MEDIUM),
            move_biases=laid_out(weights["move_biases"], np.float32),
            group=np.zeros(GROUP, np.int64),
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
    first, second, *_ = layers
    rows, bias = weights[first.rows], weights[first.bias]
    step = rounding_step(rows, bias)
    scale = step**2 if second.reads_squares else step
    return Tower(
        feature_blocks=_first_layer(rows / step),
        hidden_bias=_first_layer(bias[None] / step).ravel(),
        is_squared=second.reads_squares,
        hidden=laid_out(np.zeros((GROUP, first.outputs)), np.float32, WIDE),
        layers=tuple(
            dense(
                weights[layer.rows] * (scale if layer is second else 1),
                weights[layer.bias],
                layer.copies,
                has_relu=layer is not layers[-1],
            )
            for layer in layers[1:]
        ),
    )


def _first_layer(rows: Array) -> Array:
    """`rows` [inputs, units] in 16 bits, as [blocks, inputs, WIDE]. A row's halves interleave: `widened` undoes it."""
    blocks = _blocks(np.rint(rows), WIDE)
    halves = blocks.reshape(len(blocks), len(rows), 2, WIDE // 2)
    return laid_out(halves.swapaxes(2, 3).reshape(blocks.shape), np.int16)


def dense(rows: Array, bias: Array, phases: int = 1, has_relu: bool = False) -> Dense:
    """The layer with `rows` [inputs, phases * outputs] and a `bias` [phases * outputs]."""
    return Dense(
        blocks=laid_out(np.array([_blocks(part, NARROW) for part in np.hsplit(rows, phases)]), np.float32),
        bias=laid_out(bias.reshape(phases, -1), np.float32, NARROW),
        has_relu=has_relu,
        outputs=laid_out(np.zeros((GROUP, len(bias) // phases + MEDIUM)), np.float32, NARROW),  # A vector may run over.
    )


def _blocks(rows: Array, lanes: int) -> Array:
    """`rows` [inputs, outputs], cut into [blocks, inputs, lanes]. The last block is padded."""
    padded = np.pad(rows, [(0, 0), (0, -rows.shape[1] % lanes)])
    return padded.reshape(len(rows), -1, lanes).swapaxes(0, 1)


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
