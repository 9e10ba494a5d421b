"""The sparse net in torch: active features -> hidden units -> a value and a policy vector."""

import numpy as np
import torch
from torch import Tensor, nn

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.modules import NetModule
from azasync.nets.sparse.evaluator import MOVE_GAIN, SparseEvaluator
from azasync.nets.sparse.ops import score_moves, sum_rows


class SparseModule(NetModule):
    """The sparse net. A move's features make a small hidden layer, whose units the position's policy vector weighs."""

    def __init__(self, game: Game, architecture: Architecture) -> None:
        super().__init__()
        self._extract = architecture.feature_set(game).extract
        shapes = SparseEvaluator.shapes(game, architecture)

        def weight(name: str, spread: float = 0.0) -> nn.Parameter:
            return nn.Parameter(torch.randn(shapes[name]) * spread)

        self.feature_rows = weight("feature_rows", 0.02)
        self.hidden_bias = weight("hidden_bias")
        self.head_rows = weight("head_rows", 0.036)
        self.head_bias = weight("head_bias", 0.2)
        self.value_weights = weight("value_weights", 0.05)
        self.value_skip = weight("value_skip")
        self.move_rows = weight("move_rows", 0.02)
        self.move_biases = weight("move_biases")

    def inputs(self, batch: Batch) -> list[Array]:
        """The three arrays of `Features`, and for each move the index of its position."""
        starts, active, moves = self._extract(batch)
        indices = starts, active[: starts[-1]], moves, batch.move_owners()
        return [array.astype(np.int64) for array in indices]

    def forward(self, starts: Tensor, active: Tensor, moves: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of each legal move, and each position's value before its tanh."""
        hidden = torch.relu(sum_rows(self.feature_rows, active, starts) + self.hidden_bias)
        heads = torch.addmm(self.head_bias, hidden, self.head_rows)
        value_units = len(self.value_weights)
        value = torch.relu(heads[:, :value_units]) @ self.value_weights
        value = value + sum_rows(self.value_skip, active, starts)[:, 0]
        scores = score_moves(heads[:, value_units:], self.move_rows, self.move_biases, moves, owners)
        return MOVE_GAIN * scores, value
