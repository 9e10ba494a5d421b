"""The sparse nets' layers, compiled for play. `module` has the same nets in torch, and is easier to read.

The input is about a hundred active features, so the first layer is a sum of that many rows. That is why these nets
run a hundred times faster than even a small ResNet.
"""

from typing import Any, NamedTuple

import numpy as np

from azasync.batch import Array, Batch, moves_of
from azasync.games.features import Features, features_of
from azasync.nets.sparse.layers import MOVE_GAIN
from azasync.support.bits import squares
from azasync.support.jit import kernel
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
                dense_layer(tower.layers[0], tower.hidden, phase)
                for depth in range(1, len(tower.layers)):
                    dense_layer(tower.layers[depth], tower.layers[depth - 1].outputs, phase)
            draw_logit = _value_logit(heads, active, 1) if len(heads.value_weights) > 1 else NO_DRAW
            write_value(row, _value_logit(heads, active, 0), draw_logit)
            _policy(heads, moves_of(row, features.moves), moves_of(row, batch.logits))


@kernel
def _hidden_layer(tower: Tower, active: Array) -> None:
    rows, whole = tower.feature_rows, len(active) - len(active) % ROWS_AT_ONCE
    for unit in range(0, len(tower.hidden), WIDE):
        hidden = load(tower.hidden_bias, unit, WIDE)
        for i in range(0, whole, ROWS_AT_ONCE):  # Whole numbers are added fastest, and so many cannot overflow.
            hidden += floats(_four_rows(rows, active, i, unit) + _four_rows(rows, active, i + 4, unit))
        for feature in active[whole:]:
            hidden += floats(load(rows[feature], unit, WIDE))
        store(tower.hidden, unit, hidden)


@kernel
def _four_rows(rows: Array, active: Array, first: int, unit: int) -> Vector:
    pair = load(rows[active[first]], unit, WIDE) + load(rows[active[first + 1]], unit, WIDE)
    return pair + load(rows[active[first + 2]], unit, WIDE) + load(rows[active[first + 3]], unit, WIDE)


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
def _value_logit(heads: Heads, active: Array, output: int) -> Any:
    logit = np.float32(0)
    for feature in active:
        logit += heads.value_skips[output, np.uint64(feature)]
    for k in range(len(heads.value_inputs)):
        logit += heads.value_weights[output, k] * max(heads.value_inputs[k], np.float32(0))
    return logit


@kernel
def _policy(heads: Heads, moves: Array, logits: Array) -> None:
    rows, biases = heads.move_rows, heads.move_biases
    for move in range(len(logits)):
        a, b, c, d, e, f = features_of(moves, move)
        logit = biases[a] + biases[b] + biases[c] + biases[d] + biases[e] + biases[f]
        for k in range(0, rows.shape[1], NARROW):
            units = load(rows[a], k, NARROW) + load(rows[b], k, NARROW) + load(rows[c], k, NARROW)
            units += load(rows[d], k, NARROW) + load(rows[e], k, NARROW) + load(rows[f], k, NARROW)
            logit += total(load(heads.policy_inputs, k, NARROW) * relu(units))
        logits[move] = MOVE_GAIN * logit
