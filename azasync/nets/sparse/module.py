"""The sparse net in torch. `layers` declares its weights."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.modules import NetModule
from azasync.nets.sparse.layers import MOVE_GAIN, Layer, all_weights, towers, value_outputs
from azasync.nets.sparse.ops import ListedLookups, Lookups


class SparseModule(NetModule):
    """The sparse net. A move's features make a small hidden layer, whose units the position's policy vector weighs."""

    move_rows: nn.Parameter
    move_biases: nn.Parameter

    def __init__(self, game: Game, architecture: Architecture) -> None:
        super().__init__()
        self._architecture = architecture
        self._features = architecture.feature_set(game)
        self._towers = towers(architecture, self._features)
        for name, weight in all_weights(architecture, self._features).items():
            self.register_parameter(name, nn.Parameter(torch.randn(weight.shape) * weight.spread + weight.mean))

    def inputs(self, batch: Batch, policies: int | None = None) -> list[Array]:
        """The active features and where each position's start; then the same starts, and the moves, for the policy."""
        starts, active, moves = self._features.extract(batch)
        wanted = batch.first(policies)
        policy_starts = starts[: len(wanted.rows) + 1]
        indices = active[: starts[-1]], starts, policy_starts, moves[: len(wanted.moves)], wanted.move_owners()
        return [array.astype(np.int64) for array in indices]

    def forward(self, *inputs: Any) -> tuple[Tensor, Tensor]:
        """The logit of each legal move, and each position's value logits. Takes `inputs` as tensors, or `Lookups`."""
        lookups: Lookups = inputs[0] if len(inputs) == 1 else ListedLookups(*inputs)
        architecture = self._architecture
        outputs = self._tower(self._towers[0], lookups, for_policy=False)
        value_units = torch.relu(outputs[:, : architecture.value_units])
        names = value_outputs(architecture)
        value_weights = torch.stack([self.get_parameter(f"{name}_weights") for name in names], dim=1)
        skips = torch.cat([self.get_parameter(f"{name}_skip") for name in names], dim=1)
        values = value_units @ value_weights + lookups.sum_rows(skips)
        if len(self._towers) > 1:
            outputs = self._tower(self._towers[1], lookups, for_policy=True)
        policy_vectors = MOVE_GAIN * outputs[:, -architecture.policy_units :]
        logits = lookups.score_moves(policy_vectors, self.move_rows, MOVE_GAIN * self.move_biases)
        return logits, values if architecture.knows_draws else values[:, 0]

    def _tower(self, layers: list[Layer], lookups: Lookups, for_policy: bool) -> Tensor:
        first, *later = layers
        x = lookups.sum_rows(self.get_parameter(first.rows), for_policy) + self.get_parameter(first.bias)
        for layer in later:
            x = torch.relu(x).square() if layer.reads_squares else torch.relu(x)
            x = torch.addmm(self.get_parameter(layer.bias), x, self.get_parameter(layer.rows))
            if layer.copies > 1:  # Each position keeps the outputs of its own phase.
                phases = (lookups.last_features(for_policy) - (first.inputs - layer.copies)).clamp(min=0)
                by_phase = x.unflatten(1, (layer.copies, -1))
                x = by_phase.gather(1, phases[:, None, None].expand(-1, 1, layer.outputs))[:, 0]
        return x
