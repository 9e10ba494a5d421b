"""The pattern net in torch. `layers` declares its weights, and `board` says what a window and its pattern are.

    patterns and neighbours -> each cell's units -> pooled over the board -> value units and two policy vectors
    the whole planes        -> hidden units      ---------------------------^

The upper path has the same weights at every cell, so what it learns in one place holds in all. The lower one is the
sparse net's first layer, which knows where things are.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.modules import NetModule, plane_inputs
from azasync.nets.patterns.board import PATTERN_ROWS, Windows, action_cells, windows_on
from azasync.nets.patterns.kernels import Board, CellWeights, all_cell_units, all_cell_units_backward
from azasync.nets.patterns.layers import CELL_GAIN, CELL_UNITS, all_weights


class PatternModule(NetModule):
    """The pattern net, which reads the planes of `Game.encode`."""

    pattern_rows: nn.Parameter
    neighbour_rows: nn.Parameter
    place_rows: nn.Parameter
    feature_rows: nn.Parameter
    hidden_bias: nn.Parameter
    head_rows: nn.Parameter
    pooled_rows: nn.Parameter
    head_bias: nn.Parameter
    value_weights: nn.Parameter
    slot_rows: nn.Parameter
    move_rows: nn.Parameter
    # These follow from the game, and are not stored.
    powers: Tensor  # [cells, windows] What a cell's mark counts for in a window's pattern.
    window_of: Tensor  # [cells, most look-ups]
    first_row: Tensor  # [cells, most look-ups]
    action_places: Tensor  # [actions] Where each is among the logits of the cells. One past them, if it has no cell.

    def __init__(self, game: Game, architecture: Architecture) -> None:
        super().__init__()
        architecture = architecture.for_game(game)
        self._game = game
        for name, weight in all_weights(game, architecture).items():
            self.register_parameter(name, nn.Parameter(torch.randn(weight.shape) * weight.spread))
        cells, slots = action_cells(game, architecture.layout)
        cell_count = len(self.place_rows)
        places = np.where(cells < 0, len(self.slot_rows) * cell_count, cells * len(self.slot_rows) + slots)
        for name, array in {**_as_matrices(windows_on(*game.plane_shape[1:])), "action_places": places}.items():
            self.register_buffer(name, torch.from_numpy(array), persistent=False)

    def inputs(self, batch: Batch, policies: int | None = None) -> list[Array]:
        return plane_inputs(self._game, batch, policies)

    def forward(self, planes: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of each legal move, and each position's value logits."""
        logits, values = self.all_outputs(planes)
        return logits.flatten().gather(0, legal), values

    def all_outputs(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of all actions, legal or not, and the value logits."""
        planes = planes.to(self.place_rows.dtype)
        if _suits_kernels(planes):
            units, pooled = _CellUnits.apply(planes, self.pattern_rows, self.neighbour_rows, self.place_rows)  # type: ignore[no-untyped-call]
        else:
            units, pooled = self.cell_units(planes)
        hidden = torch.addmm(self.hidden_bias, planes.flatten(1), self.feature_rows).relu()
        outputs = hidden @ self.head_rows + pooled @ self.pooled_rows + self.head_bias
        value_units, for_cells, for_moves = outputs.split([self.value_weights.shape[1], CELL_UNITS, CELL_UNITS], dim=1)
        values = value_units.relu() @ self.value_weights.T

        # A move's logit comes from the units of its cell, and from a row that is the action's own.
        cell_logits = (units @ (for_cells[:, :, None] + self.slot_rows.T)).flatten(1)
        logits = functional.pad(cell_logits, (0, 1)).index_select(1, self.action_places) + for_moves @ self.move_rows.T
        return logits, values if len(self.value_weights) > 1 else values[:, 0]

    def cell_units(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's units [positions, cells, CELL_UNITS], and their sums and maxima over the board.

        A cell adds up a row for its place, a convolution of its neighbours, and a row for the pattern of each window.
        """
        filters = self.neighbour_rows.T.unflatten(1, (-1, 3, 3))
        convolution = functional.conv2d(planes, filters, padding=1)
        sums = self.place_rows + convolution.flatten(2).mT
        is_first, is_second = planes[:, 0] != 0, planes[:, min(1, planes.shape[1] - 1)] != 0
        marks = is_first.float() + 2 * (is_second & ~is_first).float()
        patterns = (marks.flatten(1) @ self.powers.float()).long()
        rows = functional.pad(self.pattern_rows, (0, 0, 0, 1))  # A cell at the edge has fewer windows, and adds zeros.
        for window_of, first_row in zip(self.window_of.T, self.first_row.T, strict=True):
            sums = sums + functional.embedding(first_row + patterns.index_select(1, window_of), rows)
        units = CELL_GAIN * sums.relu()
        return units, torch.cat([units.sum(1) * units.shape[1] ** -0.5, units.amax(1)], dim=1)


def _suits_kernels(planes: Tensor) -> bool:
    """The kernels give the planes no gradient, and torch cannot export them."""
    is_exported = torch.compiler.is_compiling() or torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
    return planes.is_cpu and planes.dtype == torch.float32 and not (planes.requires_grad or is_exported)


def _as_matrices(windows: Windows) -> dict[str, Array]:
    """The `Windows` in arrays of even shape. They are filled up with a last window, whose pattern is always 0."""
    counts = np.diff(windows.starts.astype(np.int64))
    powers = np.zeros((len(counts), len(windows.cells) + 1), np.int64)
    np.add.at(powers, (windows.cells, np.arange(len(windows.cells))[:, None]), windows.powers)
    is_used = np.arange(counts.max()) < counts[:, None]
    window_of, first_row = np.full(is_used.shape, len(windows.cells)), np.full(is_used.shape, PATTERN_ROWS)
    window_of[is_used], first_row[is_used] = windows.window_of, windows.first_row
    return {"powers": powers, "window_of": window_of, "first_row": first_row}


class _CellUnits(torch.autograd.Function):
    """`PatternModule.cell_units` as kernels, which are far faster on a CPU."""

    @staticmethod
    def forward(context: Any, planes: Tensor, *weights: Tensor) -> tuple[Tensor, Tensor]:
        rows = CellWeights(*(weight.detach().numpy() for weight in weights))
        inputs = planes.flatten(1).contiguous().numpy()
        units, pooled = torch.empty(len(planes), *rows.place_rows.shape), torch.empty(len(planes), 2 * CELL_UNITS)
        all_cell_units(Board.of(*planes.shape[1:]), rows, inputs, (units.numpy(), pooled.numpy()))
        context.save_for_backward(units, pooled)
        context.saved = Board.of(*planes.shape[1:]), inputs, rows  # In a new board, the cell past the last is zero.
        return units, pooled

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        board, inputs, rows = context.saved
        outputs, slopes = (
            tuple(each.detach().contiguous().numpy() for each in pair) for pair in (context.saved_tensors, gradients)
        )
        to_rows = CellWeights(*map(np.zeros_like, rows))
        all_cell_units_backward(board, inputs, outputs, slopes, to_rows)  # type: ignore[arg-type]
        return None, *map(torch.from_numpy, to_rows)
