"""The sparse nets' layers, compiled for play. `module` has the same nets in torch, and is easier to read.

The input is about a hundred active features, so the first layer is a sum of that many rows. That is why these nets
run a hundred times faster than even a small ResNet.

Fetching weights takes longer than using them. So a layer's weights are cut into *blocks* that fit the processor's
fastest cache, and each block serves a whole *group* of positions before the next is fetched.
"""

from typing import Any, NamedTuple

import numpy as np

from azasync.batch import Array, Batch, moves_of
from azasync.games.features import Features, features_of
from azasync.nets.sparse.layers import MOVE_GAIN
from azasync.support.instructions.simd import Vector, floats, load, relu, store, total, widened
from azasync.support.jit import inlined, kernel

LARGEST_LOGIT = np.float32(30)  # Its exponential is far from overflowing.
NO_DRAW = np.float32(-1e30)  # In the place of the logit of a draw, from a net with no `draw_head`.
_VALUE, _DRAW = np.eye(2, dtype=np.float32)  # Each picks one of two lanes.
GROUP = 64  # The most positions in a group.
ROWS_AT_ONCE = 8  # In the first layer.
POSITIONS_AT_ONCE = 4  # In later layers.
# How many numbers are added at once: in the first layer, for a move, and in later layers. Rows are padded to fit.
WIDE, MEDIUM, NARROW = 64, 32, 16


class Dense(NamedTuple):
    """A layer in which each output reads every input."""

    blocks: Array  # [phases, outputs / NARROW, inputs, NARROW]
    bias: Array  # [phases, outputs]
    has_relu: bool
    outputs: Array  # Room to work in: [group, outputs]


class Tower(NamedTuple):
    """From active features to hidden units, and from those through one or more layers."""

    feature_blocks: Array  # [hidden units / WIDE, features, WIDE] In 16 bits, so that more of them fit the cache.
    hidden_bias: Array
    is_squared: bool  # Whether the hidden units' ReLUs are squared.
    hidden: Array  # Room to work in: [group, hidden units]
    layers: tuple[Dense, ...]


class Heads(NamedTuple):
    """The last layers. The value reads the start of the first tower's outputs, and the policy the last tower's."""

    value_weights: Array  # [1 or 2, value units] For the value, and perhaps for a draw.
    value_skips: Array  # [features, 2] Likewise.
    policy_start: int  # Where the policy vector begins among those outputs.
    move_rows: Array  # [move features, policy units]
    move_biases: Array  # [move features]
    group: Array  # Room to work in: [GROUP] The positions' indices in their batch.


@kernel
def forward(towers: tuple[Tower, ...], heads: Heads, features: Features, batch: Batch) -> None:
    """Write each position's value, its chance of a draw and its moves' logits into `batch`."""
    phases = len(towers[0].layers[0].bias)
    first_phase = len(heads.value_skips) - phases
    for phase in range(phases):
        done = 0
        while done < len(batch.rows):
            size = 0
            while done < len(batch.rows) and size < GROUP:
                if batch.rows[done].move_count and (phases == 1 or _active(features, done)[-1] == first_phase + phase):
                    heads.group[size] = done
                    size += 1
                done += 1
            _forward_group(towers, heads, features, batch, heads.group[:size], phase)


@inlined
def _active(features: Features, position: int) -> Array:
    return features.active[features.starts[position] : features.starts[position + 1]]


@kernel
def _forward_group(
    towers: tuple[Tower, ...], heads: Heads, features: Features, batch: Batch, group: Array, phase: int
) -> None:
    for tower in towers:
        _hidden_layer(tower, features, group)
        inputs = tower.hidden
        for layer in tower.layers:
            dense_layer(layer, inputs, len(group), phase)
            inputs = layer.outputs
    for i, position in enumerate(group):
        _value(heads, towers[0].layers[-1].outputs[i], _active(features, position), batch.rows[position])
    for i, position in enumerate(group):
        row = batch.rows[position]
        _policy(heads, towers[-1].layers[-1].outputs[i], moves_of(row, features.moves), moves_of(row, batch.logits))


@kernel
def _hidden_layer(tower: Tower, features: Features, group: Array) -> None:
    for block in range(len(tower.feature_blocks)):
        rows = tower.feature_blocks[block]
        for i, position in enumerate(group):
            active = _active(features, position)
            rest = len(active) % ROWS_AT_ONCE
            part = load(tower.hidden_bias, block * WIDE, WIDE)
            for feature in active[:rest]:
                part += load(rows[feature], 0, WIDE)
            sums = widened(part)
            for first in range(rest, len(active), ROWS_AT_ONCE):  # 16 bits are added fastest, and hold so many rows.
                sums += widened(_four_rows(rows, active, first) + _four_rows(rows, active, first + 4))
            units = relu(floats(sums))
            store(tower.hidden[i], block * WIDE, units * units if tower.is_squared else units)


@kernel
def _four_rows(rows: Array, active: Array, first: int) -> Vector:
    pair = load(rows[active[first]], 0, WIDE) + load(rows[active[first + 1]], 0, WIDE)
    return pair + load(rows[active[first + 2]], 0, WIDE) + load(rows[active[first + 3]], 0, WIDE)


@kernel
def dense_layer(layer: Dense, inputs: Array, positions: int, phase: int) -> None:
    """Fill the layer's outputs for the first `positions` of `inputs` [group, inputs]. Four share each fetch."""
    for block in range(layer.blocks.shape[1]):
        rows, start = layer.blocks[phase, block], block * NARROW
        for i in range(0, positions, POSITIONS_AT_ONCE):
            a = b = c = d = load(layer.bias[phase], start, NARROW)
            for unit in range(len(rows)):
                weights = load(rows[unit], 0, NARROW)
                a = a + inputs[i, unit] * weights
                b = b + inputs[i + 1, unit] * weights
                c = c + inputs[i + 2, unit] * weights
                d = d + inputs[i + 3, unit] * weights
            for offset, sums in enumerate((a, b, c, d)):
                store(layer.outputs[i + offset], start, relu(sums) if layer.has_relu else sums)


@kernel
def write_value(row: Any, value_logit: Any, draw_logit: Any) -> None:
    """The twin of `value_and_draw`."""
    one, two = np.float32(1), np.float32(2)
    row.value = two / (one + np.exp(min(-two * value_logit, LARGEST_LOGIT))) - one  # tanh, at a third of its cost.
    if draw_logit != NO_DRAW:
        row.draw = min(one / (one + np.exp(min(-draw_logit, LARGEST_LOGIT))), one - abs(row.value))


@kernel
def read_units(weights: Array, outputs: Array) -> Any:
    """The sum of the ReLUs of the first `outputs`, each times its weight."""
    logit = np.float32(0)
    for k in range(len(weights)):
        logit += weights[k] * max(outputs[k], np.float32(0))
    return logit


@kernel
def _value(heads: Heads, outputs: Array, active: Array, row: Any) -> None:
    skips = np.float32(0) * load(heads.value_skips[0], 0, 2)
    for i in range(len(active)):
        skips += load(heads.value_skips[active[i]], 0, 2)
    value_logit = read_units(heads.value_weights[0], outputs) + total(skips * load(_VALUE, 0, 2))
    draw_logit = read_units(heads.value_weights[-1], outputs) + total(skips * load(_DRAW, 0, 2))
    write_value(row, value_logit, draw_logit if len(heads.value_weights) > 1 else NO_DRAW)


@kernel
def _policy(heads: Heads, outputs: Array, moves: Array, logits: Array) -> None:
    rows, biases = heads.move_rows, heads.move_biases
    for move in range(len(logits)):
        a, b, c, d, e, f = features_of(moves, move)
        logit = biases[a] + biases[b] + biases[c] + biases[d] + biases[e] + biases[f]
        for k in range(0, rows.shape[1], MEDIUM):
            units = load(rows[a], k, MEDIUM) + load(rows[b], k, MEDIUM) + load(rows[c], k, MEDIUM)
            units += load(rows[d], k, MEDIUM) + load(rows[e], k, MEDIUM) + load(rows[f], k, MEDIUM)
            logit += total(load(outputs, heads.policy_start + k, MEDIUM) * relu(units))
        logits[move] = MOVE_GAIN * logit
