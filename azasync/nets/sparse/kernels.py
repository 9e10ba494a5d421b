"""The sparse nets' layers, compiled for play. `module` has the same nets in torch, and is easier to read.

The input is about a hundred active features, so the first layer is a sum of that many rows. That is why these nets
run a hundred times faster than even a small ResNet.
"""

from typing import Any, NamedTuple

import numpy as np

from azasync.batch import Array, Batch, moves_of
from azasync.games.features import Features, features_of
from azasync.support.bits import squares
from azasync.support.jit import inlined, kernel
from azasync.support.simd import Vector, floats, load, positive_lanes, relu, store, total

LARGEST_LOGIT = np.float32(30)  # Its exponential is far from overflowing.
NO_DRAW = np.float32(-1e30)  # In the place of the logit of a draw, from a net with no `draw_head`.
ROWS_AT_ONCE = 8
# How many numbers are added at once: in the first layer, in later ones, and for a move. Rows are padded to a multiple.
WIDE, MEDIUM, NARROW = 64, 48, 32
REST = MEDIUM - NARROW  # LLVM is very slow with a vector of 48, so that is two vectors.


class Dense(NamedTuple):
    """A layer that reads the ReLU of the one before."""

    rows: Array  # [phases, inputs, outputs]
    bias: Array  # [phases, outputs]
    reads_squares: bool
    outputs: Array  # Room to work in.


class Tower(NamedTuple):
    """From active features to hidden units, and from those through one or more layers."""

    feature_rows: Array  # [features + 1, hidden units] In 16 bits, to fit in the cache. The last row is zeros.
    hidden_bias: Array
    hidden: Array  # Room to work in.
    layers: tuple[Dense, ...]


class Heads(NamedTuple):
    """The last layers, and the towers' outputs that they read."""

    value_inputs: Array  # [value units]
    value_weights: Array  # [1 or 2, value units] For the value, and perhaps for a draw.
    value_skips: Array  # [features, 2] What each feature adds to those two logits.
    policy_inputs: Array  # [policy units]
    move_rows: Array  # [move features, policy units] In 16 bits.
    move_step: float  # What 1 in `move_rows` is worth to a logit.
    move_biases: Array  # [move features]


@kernel
def forward(towers: tuple[Tower, ...], heads: Heads, features: Features, batch: Batch) -> None:
    """Write each position's value, its chance of a draw and its moves' logits into `batch`."""
    for i, row in enumerate(batch.rows):
        if row.move_count:
            active = features.active[features.starts[i] : features.starts[i + 1]]
            for tower in towers:
                phases = len(tower.layers[0].rows)
                phase = int(active[-1]) - (len(heads.value_skips) - phases) if phases > 1 else 0
                _hidden_layer(tower, active)
                dense_layer(tower.layers[0], tower.hidden, phase)
                for depth in range(1, len(tower.layers)):
                    dense_layer(tower.layers[depth], tower.layers[depth - 1].outputs, phase)
            _value(heads, active, row)
            _policy(heads, moves_of(row, features.moves), moves_of(row, batch.logits))


@kernel
def _hidden_layer(tower: Tower, active: Array) -> None:
    hidden = tower.hidden
    for unit in range(0, len(hidden), NARROW):
        store(hidden, unit, load(tower.hidden_bias, unit, NARROW))
    for i in range(0, len(active), ROWS_AT_ONCE):  # Whole numbers are added fastest, and so many cannot overflow.
        first, second = _four_rows(tower, active, i), _four_rows(tower, active, i + 4)
        for unit in range(0, len(hidden), NARROW):
            store(hidden, unit, load(hidden, unit, NARROW) + floats(_sum_of(first, unit) + _sum_of(second, unit)))


@inlined
def _four_rows(tower: Tower, active: Array, i: int) -> tuple[Array, ...]:
    return _row(tower, active, i), _row(tower, active, i + 1), _row(tower, active, i + 2), _row(tower, active, i + 3)


@inlined
def _row(tower: Tower, active: Array, i: int) -> Array:
    """The row of the i-th active feature. Past the last of them, the row of zeros."""
    return tower.feature_rows[np.uint64(active[i] if i < len(active) else len(tower.feature_rows) - 1)]


@kernel
def _sum_of(rows: tuple[Array, ...], unit: int) -> Vector:
    a, b, c, d = rows
    return load(a, unit, NARROW) + load(b, unit, NARROW) + load(c, unit, NARROW) + load(d, unit, NARROW)


@kernel
def dense_layer(layer: Dense, hidden: Array, phase: int) -> None:
    """The ReLU leaves many hidden units at zero, so this layer sums only the rows of the others."""
    rows = layer.rows[phase]
    for output in range(0, rows.shape[1], MEDIUM):
        low, high = load(layer.bias[phase], output, NARROW), load(layer.bias[phase], output + NARROW, REST)
        for first in range(0, len(rows), NARROW):
            for lane in squares(positive_lanes(load(hidden, first, NARROW))):
                unit = np.uint64(first + lane)
                strength = hidden[unit] * hidden[unit] if layer.reads_squares else hidden[unit]
                low += strength * load(rows[unit], output, NARROW)
                high += strength * load(rows[unit], output + NARROW, REST)
        store(layer.outputs, output, low)
        store(layer.outputs, output + NARROW, high)


@kernel
def write_value(row: Any, value_logit: Any, draw_logit: Any) -> None:
    """The twin of `value_and_draw`."""
    row.value = np.tanh(value_logit)
    if draw_logit != NO_DRAW:
        one = np.float32(1)
        row.draw = min(one / (one + np.exp(min(-draw_logit, LARGEST_LOGIT))), one - abs(row.value))


@kernel
def _value(heads: Heads, active: Array, row: Any) -> None:
    value = draw = np.float32(0)
    for feature in active:
        value += heads.value_skips[np.uint64(feature), 0]
        draw += heads.value_skips[np.uint64(feature), 1]
    for k, unit in enumerate(heads.value_inputs):
        value += heads.value_weights[0, k] * max(unit, np.float32(0))
        draw += heads.value_weights[-1, k] * max(unit, np.float32(0))
    write_value(row, value, draw if len(heads.value_weights) > 1 else NO_DRAW)


@kernel
def _policy(heads: Heads, moves: Array, logits: Array) -> None:
    rows, biases = heads.move_rows, heads.move_biases
    for move in range(len(logits)):
        a, b, c, d, e, f = features_of(moves, move)
        logits[move] = biases[a] + biases[b] + biases[c] + biases[d] + biases[e] + biases[f]
    for k in range(0, rows.shape[1], NARROW):
        policy_vector = np.float32(heads.move_step) * load(heads.policy_inputs, k, NARROW)
        for move in range(len(logits)):
            a, b, c, d, e, f = features_of(moves, move)
            units = load(rows[a], k, NARROW) + load(rows[b], k, NARROW) + load(rows[c], k, NARROW)
            units += load(rows[d], k, NARROW) + load(rows[e], k, NARROW) + load(rows[f], k, NARROW)
            logits[move] += total(policy_vector * relu(floats(units)))
