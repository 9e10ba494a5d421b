"""The sparse nets' layers, compiled for play. `module` has the same nets in torch, and is easier to read.

The input is about a hundred active features, so the first layer is a sum of that many rows. That is why these nets
run a hundred times faster than even a small ResNet.
"""

from typing import Any, NamedTuple

import numpy as np

from azasync.batch import Array, Batch, copy_into, moves_of
from azasync.games.features import Features, features_of
from azasync.support.jit import kernel

MOVE_GAIN = 4  # Lets the weights of move features learn faster than the rest.
ROWS_AT_ONCE = 8


class Tower(NamedTuple):
    """Two layers: from active features to hidden units, and from their ReLU to some outputs."""

    feature_rows: Array  # [features, hidden units] In 16 bits, so that they fit in the processor's cache.
    hidden_bias: Array
    head_rows: Array  # [hidden units, outputs]
    head_bias: Array
    # Room to work in.
    hidden: Array
    firing: Array  # The hidden units that are above zero.
    outputs: Array


class Heads(NamedTuple):
    """The last layers, and the towers' outputs that they read."""

    value_inputs: Array  # [value units]
    value_weights: Array  # [value units]
    value_skip: Array  # [features] What each feature adds to the value directly.
    policy_inputs: Array  # [policy units]
    move_rows: Array  # [move features, policy units]
    move_biases: Array  # [move features]


@kernel
def forward(towers: tuple[Tower, ...], heads: Heads, features: Features, batch: Batch) -> None:
    """Write each position's value and its moves' logits into `batch`."""
    for i, row in enumerate(batch.rows):
        if row.move_count:
            active = features.active[features.starts[i] : features.starts[i + 1]]
            for tower in towers:
                _hidden_layer(tower, active)
                _head_layer(tower)
            row.value = _value(heads, active)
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
def _head_layer(tower: Tower) -> None:
    """The ReLU leaves most hidden units at zero, so this layer is a short sum of rows too."""
    rows, hidden, firing, outputs = tower.head_rows, tower.hidden, tower.firing, tower.outputs
    count = np.uint32(0)
    for j in range(len(hidden)):
        firing[count] = j
        count += np.uint32(hidden[j] > 0)
    copy_into(outputs, tower.head_bias)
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
def _value(heads: Heads, active: Array) -> Any:
    value = np.float32(0)
    for feature in active:
        value += heads.value_skip[feature]
    for k in range(len(heads.value_weights)):
        value += heads.value_weights[k] * max(heads.value_inputs[k], np.float32(0))
    return np.tanh(value)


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
