"""The sparse nets' layers, compiled for play. `module` has the same nets in torch, and is easier to read.

The input is about a hundred active features, so the first layer is a sum of that many rows. That is why these nets
run a hundred times faster than even a small ResNet.
"""

from typing import Any, NamedTuple

import numpy as np

from azasync.batch import Array, Batch, copy_into, moves_of
from azasync.games.features import Features, features_of
from azasync.nets.sparse.layers import MOVE_GAIN
from azasync.support.jit import kernel

ROWS_AT_ONCE = 8


class Dense(NamedTuple):
    """A layer that reads the ReLU of the one before."""

    rows: Array  # [phases, inputs, outputs]
    bias: Array  # [phases, outputs]
    # Room to work in.
    firing: Array  # The inputs that are above zero.
    outputs: Array


class Tower(NamedTuple):
    """From active features to hidden units, and from those through one or more layers."""

    feature_rows: Array  # [features, hidden units] In 16 bits, so that they fit in the processor's cache.
    hidden_bias: Array
    hidden: Array  # Room to work in.
    layers: tuple[Dense, ...]


class Heads(NamedTuple):
    """The last layers, and the towers' outputs that they read."""

    value_inputs: Array  # [value units]
    value_weights: Array  # [1 or 2, value units] For the value, and perhaps for a draw.
    value_skips: Array  # [1 or 2, features]
    policy_inputs: Array  # [policy units]
    move_rows: Array  # [move features, policy units]
    move_biases: Array  # [move features]


@kernel
def forward(towers: tuple[Tower, ...], heads: Heads, features: Features, batch: Batch) -> None:
    """Write each position's value, its chance of a draw and its moves' logits into `batch`."""
    for i, row in enumerate(batch.rows):
        if row.move_count:
            active = features.active[features.starts[i] : features.starts[i + 1]]
            for tower in towers:
                phases = len(tower.layers[0].rows)
                phase = int(active[-1]) - (len(tower.feature_rows) - phases) if phases > 1 else 0
                _hidden_layer(tower, active)
                _dense_layer(tower.layers[0], tower.hidden, phase)
                for depth in range(1, len(tower.layers)):
                    _dense_layer(tower.layers[depth], tower.layers[depth - 1].outputs, phase)
            _value(heads, active, row)
            _policy(heads, moves_of(row, features.moves), moves_of(row, batch.logits))


@kernel
def _hidden_layer(tower: Tower, active: Array) -> None:
    rows, hidden = tower.feature_rows, tower.hidden
    whole = len(active) - len(active) % ROWS_AT_ONCE
    copy_into(hidden, tower.hidden_bias)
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
def _dense_layer(layer: Dense, hidden: Array, phase: int) -> None:
    """The ReLU leaves most hidden units at zero, so this layer is a short sum of rows too."""
    rows, firing, outputs = layer.rows[phase], layer.firing, layer.outputs
    count = np.uint32(0)
    for j in range(len(hidden)):
        firing[count] = j
        count += np.uint32(hidden[j] > 0)
    copy_into(outputs, layer.bias[phase])
    whole = count - count % 4
    for start in range(0, whole, 4):
        a, b, c, d = firing[start], firing[start + 1], firing[start + 2], firing[start + 3]
        x, y, z, w = np.float32(hidden[a]), np.float32(hidden[b]), np.float32(hidden[c]), np.float32(hidden[d])
        for k in range(len(outputs)):
            outputs[k] += x * rows[a, k] + y * rows[b, k] + z * rows[c, k] + w * rows[d, k]
    for unit in firing[whole:count]:
        for k in range(len(outputs)):
            outputs[k] += np.float32(hidden[unit]) * rows[unit, k]


@kernel
def _value(heads: Heads, active: Array, row: Any) -> None:
    """The twin of `value_and_draw`."""
    lead = _value_logit(heads, active, 0)
    row.value = np.tanh(lead)
    if len(heads.value_weights) > 1:
        decisive = abs(lead) + np.log(np.float32(1) + np.exp(np.float32(-2) * abs(lead)))  # log(exp(x) + exp(-x))
        row.draw = (np.float32(1) + np.tanh((_value_logit(heads, active, 1) - decisive) / np.float32(2))) / 2
        row.value *= 1 - row.draw


@kernel
def _value_logit(heads: Heads, active: Array, output: int) -> Any:
    logit = np.float32(0)
    for feature in active:
        logit += heads.value_skips[output, feature]
    for k in range(len(heads.value_inputs)):
        logit += heads.value_weights[output, k] * max(heads.value_inputs[k], np.float32(0))
    return logit


@kernel
def _policy(heads: Heads, moves: Array, logits: Array) -> None:
    rows, biases, policy = heads.move_rows, heads.move_biases, heads.policy_inputs
    for move in range(len(logits)):
        a, b, c, d, e, f = features_of(moves, move)
        logit = biases[a] + biases[b] + biases[c] + biases[d] + biases[e] + biases[f]
        for k in range(len(policy)):  # With a constant here, LLVM would unroll the loop and not vectorise it.
            unit = rows[a, k] + rows[b, k] + rows[c, k] + rows[d, k] + rows[e, k] + rows[f, k]
            logit += policy[k] * max(unit, np.float32(0))
        logits[move] = MOVE_GAIN * logit
