"""The sparse net in torch: active features -> hidden units -> a value and a policy vector."""

import numpy as np
import torch
from torch import Tensor, nn

from azasync.batch import Array, Batch
from azasync.config import Architecture
from azasync.games.game import Game
from azasync.nets.sparse import MOVE_GAIN, VALUE_UNITS, sparse_shapes
from azasync.nets.sparse_ops import score_moves, sum_rows


class SparseModule(nn.Module):
    """A move's features make a small hidden layer of their own, whose units the position's policy vector weighs."""

    def __init__(self, game: Game, architecture: Architecture) -> None:
        super().__init__()
        shapes = sparse_shapes(game, architecture)

        def weight(name: str, spread: float = 0.0) -> nn.Parameter:
            return nn.Parameter(torch.randn(shapes[name]) * spread)

        self.feature_rows, self.hidden_bias = weight("feature_rows", 0.02), weight("hidden_bias")
        self.head_rows, self.head_bias = weight("head_rows", 0.036), weight("head_bias", 0.2)
        self.value_weights, self.value_skip = weight("value_weights", 0.05), weight("value_skip")
        self.move_rows, self.move_biases = weight("move_rows", 0.02), weight("move_biases")

    @staticmethod
    def inputs(game: Game, batch: Batch) -> list[Array]:
        """The arguments of `forward`."""
        starts, active, moves = game.features(batch)
        indices = starts, active[: starts[-1]], moves, batch.move_owners()
        return [array.astype(np.int64) for array in indices]

    def forward(self, starts: Tensor, active: Tensor, moves: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of each legal move, and each position's value before its tanh."""
        hidden = torch.relu(sum_rows(self.feature_rows, active, starts) + self.hidden_bias)
        heads = torch.addmm(self.head_bias, hidden, self.head_rows)
        value = torch.relu(heads[:, :VALUE_UNITS]) @ self.value_weights
        value = value + sum_rows(self.value_skip, active, starts)[:, 0]
        return MOVE_GAIN * score_moves(heads[:, VALUE_UNITS:], self.move_rows, self.move_biases, moves, owners), value
