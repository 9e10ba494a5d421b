"""The pattern net, compiled. `module` has the same net in torch, and is easier to read."""

from typing import Any, NamedTuple

import numpy as np

from azasync.batch import Array, Batch, moves_of
from azasync.nets.patterns.board import LONGEST_WINDOW, Windows, windows_on
from azasync.nets.patterns.layers import CELL_GAIN, CELL_UNITS
from azasync.nets.sparse.evaluator import laid_out
from azasync.nets.sparse.kernels import NO_DRAW, POSITIONS_AT_ONCE, WIDE, Dense, dense_layer, read_units, write_value
from azasync.support.instructions.simd import larger, load, relu, store, total
from azasync.support.jit import kernel


class CellWeights(NamedTuple):
    """What the cells' units are made from, or the gradients of that."""

    pattern_rows: Array  # [PATTERN_ROWS, CELL_UNITS]
    neighbour_rows: Array  # [planes * 9, CELL_UNITS]
    place_rows: Array  # [cells, CELL_UNITS]


class Board(NamedTuple):
    """A board's windows, and room to work on one position."""

    windows: Windows
    neighbours: Array  # [planes * cells, 9] The cells around each input's own. Off the board, one past the last cell.
    neighbour_rows: Array  # [planes * cells] The first of the nine rows of each input's plane.
    marks: Array  # [cells]
    patterns: Array  # [windows]
    active: Array  # [planes * cells] The inputs that are not zero come first.
    sums: Array  # [cells + 1, CELL_UNITS] The cells' units before their ReLU, or the gradients of those.

    @classmethod
    def of(cls, planes: int, height: int, width: int) -> "Board":
        """For planes of this shape, with room of its own."""
        cells, windows = height * width, windows_on(height, width)
        padded = np.pad(np.arange(cells, dtype=np.uint32).reshape(height, width), 1, constant_values=cells)
        around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).reshape(cells, 9)[:, ::-1]
        first_rows = np.repeat(9 * np.arange(planes, dtype=np.uint32), cells)
        marks, patterns, active = (np.zeros(size, np.uint32) for size in (cells, len(windows.cells), planes * cells))
        sums = laid_out(np.zeros((cells + 1, CELL_UNITS)), np.float32)
        return cls(windows, np.tile(around, (planes, 1)), first_rows, marks, patterns, active, sums)


class Layers(NamedTuple):
    """The rest of the net."""

    feature_rows: Array  # [planes * cells, hidden units]
    hidden_bias: Array
    head: Dense  # It reads `hidden`.
    value_weights: Array  # [1 or 2, value units]
    slot_rows: Array  # [actions per cell, CELL_UNITS]
    move_rows: Array  # [actions, CELL_UNITS]
    action_cells: Array  # [actions]
    action_slots: Array  # [actions]
    units: Array  # Room to work in: [POSITIONS_AT_ONCE, cells, CELL_UNITS]
    hidden: Array  # Likewise: each position's hidden units, and after them the pooled ones.


@kernel
def forward(board: Board, weights: CellWeights, layers: Layers, inputs: Array, batch: Batch) -> None:
    """Write the values, draws and logits into `batch`. `inputs` [positions, planes * cells] are its planes."""
    for first in range(0, len(batch.rows), POSITIONS_AT_ONCE):
        rows = batch.rows[first : first + POSITIONS_AT_ONCE]
        for i, row in enumerate(rows):
            if row.move_count:
                planes, hidden = inputs[first + i], layers.hidden[i]
                active = board.active[: _read(board, planes)]
                _cell_units(board, weights, planes, active, layers.units[i], hidden[len(layers.hidden_bias) :])
                _hidden_layer(layers, planes, active, hidden)
        dense_layer(layers.head, layers.hidden, len(rows), 0)
        for i, row in enumerate(rows):
            if row.move_count:
                outputs, value_weights = layers.head.outputs[i], layers.value_weights
                draw_logit = read_units(value_weights[1], outputs) if len(value_weights) > 1 else NO_DRAW
                write_value(row, read_units(value_weights[0], outputs), draw_logit)
                _policy(layers, outputs, layers.units[i], moves_of(row, batch.moves), moves_of(row, batch.logits))


@kernel
def _policy(layers: Layers, outputs: Array, units: Array, actions: Array, logits: Array) -> None:
    value_units = layers.value_weights.shape[1]
    for_cells = load(outputs, value_units, CELL_UNITS)
    for_moves = load(outputs, value_units + CELL_UNITS, CELL_UNITS)
    for move, action in enumerate(actions):
        terms = for_moves * load(layers.move_rows[action], 0, CELL_UNITS)
        if layers.action_cells[action] >= 0:
            readout = for_cells + load(layers.slot_rows[layers.action_slots[action]], 0, CELL_UNITS)
            terms += readout * load(units[layers.action_cells[action]], 0, CELL_UNITS)
        logits[move] = total(terms)


@kernel
def _read(board: Board, inputs: Array) -> int:
    """Find one position's marks, patterns and active inputs. Returns the number of those."""
    cells, windows = len(board.marks), board.windows
    second = inputs[cells:] if len(inputs) > cells else inputs
    for cell in range(cells):  # The twin of `marks_of`.
        board.marks[cell] = (inputs[cell] != 0) + 2 * ((second[cell] != 0) & (inputs[cell] == 0))
    for window in range(len(board.patterns)):
        pattern = 0
        for i in range(LONGEST_WINDOW):
            pattern += board.marks[windows.cells[window, i]] * windows.powers[window, i]
        board.patterns[window] = pattern
    count = np.uint64(0)
    for index in range(len(inputs)):  # Each is written, and kept only if it counts.
        board.active[count] = index
        count += np.uint64(inputs[index] != 0)
    return int(count)


@kernel
def _cell_units(board: Board, weights: CellWeights, inputs: Array, active: Array, units: Array, pooled: Array) -> None:
    """Fill one position's `units` [cells, CELL_UNITS], and `pooled` with their scaled sums and then their maxima."""
    windows = board.windows
    for cell in range(len(units)):
        store(board.sums[cell], 0, load(weights.place_rows[cell], 0, CELL_UNITS))
    for index in active:  # A convolution, which skips the zeros that planes mostly are.
        for offset in range(9):
            source = weights.neighbour_rows[board.neighbour_rows[index] + np.uint64(offset)]
            _add_to(board.sums[board.neighbours[index, offset]], inputs[index], source)
    sums = largest = np.float32(0) * load(weights.place_rows[0], 0, CELL_UNITS)
    for cell in range(len(units)):
        own = load(board.sums[cell], 0, CELL_UNITS)
        for lookup in range(windows.starts[cell], windows.starts[cell + 1]):
            row = windows.first_row[lookup] + board.patterns[windows.window_of[lookup]]
            own += load(weights.pattern_rows[row], 0, CELL_UNITS)
        own = np.float32(CELL_GAIN) * relu(own)
        store(units[cell], 0, own)
        sums += own
        largest = larger(largest, own)
    store(pooled, 0, np.float32(len(units) ** -0.5) * sums)
    store(pooled, CELL_UNITS, largest)


@kernel
def _add_to(target: Array, factor: Any, source: Array) -> None:
    store(target, 0, load(target, 0, CELL_UNITS) + factor * load(source, 0, CELL_UNITS))


@kernel
def all_cell_units(board: Board, weights: CellWeights, inputs: Array, outputs: tuple[Array, Array]) -> None:
    """Fill `outputs` with each position's units [positions, cells, CELL_UNITS] and its pooled units."""
    for i in range(len(inputs)):
        active = board.active[: _read(board, inputs[i])]
        _cell_units(board, weights, inputs[i], active, outputs[0][i], outputs[1][i])


@kernel
def all_cell_units_backward(
    board: Board, inputs: Array, outputs: tuple[Array, Array], gradients: tuple[Array, Array], to_weights: CellWeights
) -> None:
    """From the `gradients` of those `outputs`, add up the gradient of each row that went into them."""
    windows, one, scale = board.windows, np.float32(1), np.float32(len(board.marks) ** -0.5)
    for i in range(len(inputs)):
        active = board.active[: _read(board, inputs[i])]
        largest, to_sums, to_largest = outputs[1][i, CELL_UNITS:], gradients[1][i], gradients[1][i, CELL_UNITS:]
        for cell in range(len(board.marks)):
            units, to_units, slopes = outputs[0][i, cell], gradients[0][i, cell], board.sums[cell]
            for k in range(len(slopes)):
                slope = to_units[k] + scale * to_sums[k] + to_largest[k] * np.float32(units[k] == largest[k])
                slopes[k] = np.float32(CELL_GAIN) * slope * np.float32(units[k] > 0)
            _add_to(to_weights.place_rows[cell], one, slopes)
            for lookup in range(windows.starts[cell], windows.starts[cell + 1]):
                row = windows.first_row[lookup] + board.patterns[windows.window_of[lookup]]
                _add_to(to_weights.pattern_rows[row], one, slopes)
        for index in active:
            for offset in range(9):
                target = to_weights.neighbour_rows[board.neighbour_rows[index] + np.uint64(offset)]
                _add_to(target, inputs[i, index], board.sums[board.neighbours[index, offset]])


@kernel
def _hidden_layer(layers: Layers, inputs: Array, active: Array, hidden: Array) -> None:
    for unit in range(0, len(layers.hidden_bias), WIDE):
        sums = load(layers.hidden_bias, unit, WIDE)
        for index in active:
            sums += inputs[index] * load(layers.feature_rows[index], unit, WIDE)
        store(hidden, unit, relu(sums))
