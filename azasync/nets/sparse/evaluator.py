"""The sparse net, compiled for play. `module` is the same net in torch, and easier to read.

Its input is about a hundred active features, so its first layer is a sum of that many rows. That is
why it runs a hundred times faster than even a small ResNet.
"""

from typing import Any, NamedTuple

import numpy as np

from azasync.batch import Array, Batch, copy_into, moves_of
from azasync.games.features import Features, features_of
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.support.jit import kernel
from azasync.support.storage import Arrays

MOVE_GAIN = 4  # Lets the weights of move features learn faster than the rest.
ROWS_AT_ONCE = 8
LARGEST_STEP = (2**15 - 1) // ROWS_AT_ONCE  # So that a sum of that many rows fits in 16 bits.


class _Weights(NamedTuple):
    feature_rows: Array  # In 16 bits, so that they fit in the processor's cache.
    hidden_bias: Array
    head_rows: Array
    head_bias: Array
    value_weights: Array
    value_skip: Array
    move_rows: Array
    move_biases: Array


class _Scratch(NamedTuple):
    hidden: Array
    firing: Array  # The hidden units that are above zero.
    heads: Array


class SparseEvaluator:
    """Runs the sparse net on the CPU."""

    def __init__(self, game: Game, architecture: Architecture, weights: Arrays) -> None:
        rows = weights["feature_rows"]
        step = max(float(np.abs(rows).max()), float(np.abs(weights["hidden_bias"]).max()), 1e-6) / LARGEST_STEP
        exact = _Weights(**{name: _aligned(array, np.float32) for name, array in weights.items()})
        self._extract = architecture.feature_set(game).extract
        self._weights = exact._replace(
            feature_rows=_aligned(np.rint(rows / step), np.int16),
            hidden_bias=_aligned(np.rint(exact.hidden_bias / step), np.int32),
            head_rows=_aligned(exact.head_rows * step, np.float32),
        )
        units = np.zeros(rows.shape[1])
        heads = _aligned(exact.head_bias, np.float32)
        self._scratch = _Scratch(_aligned(units, np.int32), _aligned(units, np.uint32), heads)

    @staticmethod
    def shapes(game: Game, architecture: Architecture) -> dict[str, tuple[int, ...]]:
        """The shape of each weight."""
        features = architecture.feature_set(game)
        head_units = architecture.value_units + architecture.policy_units
        return {
            "feature_rows": (features.position_features, architecture.hidden_units),
            "hidden_bias": (architecture.hidden_units,),
            "head_rows": (architecture.hidden_units, head_units),
            "head_bias": (head_units,),
            "value_weights": (architecture.value_units,),
            "value_skip": (features.position_features, 1),
            "move_rows": (features.move_features, architecture.policy_units),
            "move_biases": (features.move_features,),
        }

    async def evaluate(self, batch: Batch) -> None:
        _forward(self._weights, self._extract(batch), batch, self._scratch)


def _aligned(array: Array, dtype: Any) -> Array:
    """A copy that starts on a cache line. A vector load across two lines costs double."""
    size = array.size * np.dtype(dtype).itemsize
    room = np.empty(size + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][:size].view(dtype).reshape(array.shape)
    copy[...] = array
    return copy


@kernel
def _forward(weights: _Weights, features: Features, batch: Batch, scratch: _Scratch) -> None:
    for i, row in enumerate(batch.rows):
        if row.move_count:
            active = features.active[features.starts[i] : features.starts[i + 1]]
            _hidden_layer(weights, active, scratch.hidden)
            _head_layer(weights, scratch)
            row.value = _value(weights, active, scratch.heads)
            policy = scratch.heads[len(weights.value_weights) :]
            _policy(weights, moves_of(row, features.moves), policy, moves_of(row, batch.logits))


@kernel
def _hidden_layer(weights: _Weights, active: Array, hidden: Array) -> None:
    rows, whole = weights.feature_rows, len(active) - len(active) % ROWS_AT_ONCE
    copy_into(hidden, weights.hidden_bias)
    for start in range(0, whole, ROWS_AT_ONCE):  # Fewer trips to `hidden` than with a row at a time.
        a, b, c, d = active[start], active[start + 1], active[start + 2], active[start + 3]
        e, f, g, h = active[start + 4], active[start + 5], active[start + 6], active[start + 7]
        for j in range(len(hidden)):
            half = rows[a, j] + rows[b, j] + rows[c, j] + rows[d, j]
            hidden[j] += np.int16(half + rows[e, j] + rows[f, j] + rows[g, j] + rows[h, j])
    for feature in active[whole:]:
        for j in range(len(hidden)):
            hidden[j] += rows[feature, j]


@kernel
def _head_layer(weights: _Weights, scratch: _Scratch) -> None:
    """The ReLU leaves most hidden units at zero, so this layer is a short sum of rows too."""
    hidden, firing, heads = scratch
    count = np.uint32(0)
    for j in range(len(hidden)):
        firing[count] = j
        count += np.uint32(hidden[j] > 0)
    copy_into(heads, weights.head_bias)
    rows, whole = weights.head_rows, count - count % 4
    for start in range(0, whole, 4):
        a, b, c, d = firing[start], firing[start + 1], firing[start + 2], firing[start + 3]
        x, y, z, w = np.float32(hidden[a]), np.float32(hidden[b]), np.float32(hidden[c]), np.float32(hidden[d])
        for k in range(len(heads)):
            heads[k] += x * rows[a, k] + y * rows[b, k] + z * rows[c, k] + w * rows[d, k]
    for unit in firing[whole:count]:
        for k in range(len(heads)):
            heads[k] += np.float32(hidden[unit]) * rows[unit, k]


@kernel
def _value(weights: _Weights, active: Array, heads: Array) -> Any:
    value = np.float32(0)
    for feature in active:
        value += weights.value_skip[feature, 0]
    for k in range(len(weights.value_weights)):
        value += weights.value_weights[k] * max(heads[k], np.float32(0))
    return np.tanh(value)


@kernel
def _policy(weights: _Weights, moves: Array, policy: Array, logits: Array) -> None:
    rows, biases = weights.move_rows, weights.move_biases
    for move in range(len(logits)):
        a, b, c, d, e, f = features_of(moves, move)
        logit = biases[a] + biases[b] + biases[c] + biases[d] + biases[e] + biases[f]
        for k in range(len(policy)):  # With a constant here, LLVM would unroll the loop and not vectorise it.
            unit = rows[a, k] + rows[b, k] + rows[c, k] + rows[d, k] + rows[e, k] + rows[f, k]
            logit += policy[k] * max(unit, np.float32(0))
        logits[move] = MOVE_GAIN * logit
