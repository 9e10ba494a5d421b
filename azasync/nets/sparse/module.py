"""The sparse net in torch: active features -> hidden units -> a value and a policy vector.

The value and the policy share one tower of hidden units or, with `policy_hidden_units`, have one each.
"""

import numpy as np
import torch
from torch import Tensor, nn

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.modules import NetModule
from azasync.nets.sparse.evaluator import POLICY_TOWER, SparseEvaluator
from azasync.nets.sparse.kernels import MOVE_GAIN
from azasync.nets.sparse.ops import score_moves, sum_rows

#: The standard deviation of each weight's first values. The others start at zero.
SPREADS = {"feature_rows": 0.02, "head_rows": 0.036, "head_bias": 0.2, "value_weights": 0.05, "move_rows": 0.02}


class SparseModule(NetModule):
    """The sparse net. A move's features make a small hidden layer, whose units the position's policy vector weighs."""

    value_weights: nn.Parameter
    value_skip: nn.Parameter
    move_rows: nn.Parameter
    move_biases: nn.Parameter

    def __init__(self, game: Game, architecture: Architecture) -> None:
        super().__init__()
        self._architecture = architecture
        self._extract = architecture.feature_set(game).extract
        for name, shape in SparseEvaluator.shapes(game, architecture).items():
            spread = SPREADS.get(name.removeprefix(POLICY_TOWER), 0.0)
            self.register_parameter(name, nn.Parameter(torch.randn(shape) * spread))

    def inputs(self, batch: Batch, policies: int | None = None) -> list[Array]:
        """The active features and where each position's start; then the same starts, and the moves, for the policy."""
        starts, active, moves = self._extract(batch)
        wanted = batch.first(policies)
        policy_starts = starts[: len(wanted.rows) + 1]
        indices = active[: starts[-1]], starts, policy_starts, moves[: len(wanted.moves)], wanted.move_owners()
        return [array.astype(np.int64) for array in indices]

    def forward(
        self, active: Tensor, starts: Tensor, policy_starts: Tensor, moves: Tensor, owners: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logit of each legal move, and each position's value before its tanh."""
        architecture = self._architecture
        outputs = self._tower("", active, starts)
        value = torch.relu(outputs[:, : architecture.value_units]) @ self.value_weights
        value = value + sum_rows(self.value_skip, active, starts)[:, 0]
        if architecture.policy_hidden_units:
            outputs = self._tower(POLICY_TOWER, active[: policy_starts[-1]], policy_starts)
        policy_vectors = outputs[:, -architecture.policy_units :]
        return MOVE_GAIN * score_moves(policy_vectors, self.move_rows, self.move_biases, moves, owners), value

    def _tower(self, prefix: str, active: Tensor, starts: Tensor) -> Tensor:
        def weight(name: str) -> Tensor:
            return self.get_parameter(prefix + name)

        hidden = torch.relu(sum_rows(weight("feature_rows"), active, starts) + weight("hidden_bias"))
        return torch.addmm(weight("head_bias"), hidden, weight("head_rows"))
