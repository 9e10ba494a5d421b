"""The sparse net in torch: active features -> hidden units -> a value and a policy vector."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from azasync.batch import Array, Batch
from azasync.config import Architecture
from azasync.games.game import Game
from azasync.jit import kernel
from azasync.nets.sparse import MOVE_BIAS_GAIN, VALUE_UNITS, sparse_shapes


class SparseModule(nn.Module):
    """A move's logit is the policy vector times the move's own vector, plus the move's biases."""

    def __init__(self, game: Game, architecture: Architecture) -> None:
        super().__init__()
        shapes = sparse_shapes(game, architecture)

        def weight(name: str, spread: float = 0.0) -> nn.Parameter:
            return nn.Parameter(torch.randn(shapes[name]) * spread)

        self.feature_rows, self.hidden_bias = weight("feature_rows", 0.02), weight("hidden_bias")
        self.head_rows, self.head_bias = weight("head_rows", 0.036), weight("head_bias")
        self.value_weights, self.value_skip = weight("value_weights", 0.05), weight("value_skip")
        self.move_vectors, self.move_biases = weight("move_vectors", 0.02), weight("move_biases")

    @staticmethod
    def inputs(game: Game, batch: Batch) -> list[Array]:
        """The arguments of `forward`."""
        starts, active, vectors, biases = game.features(batch)
        indices = starts, active[: starts[-1]], vectors, biases, batch.move_owners()
        return [array.astype(np.int64) for array in indices]

    def forward(
        self, starts: Tensor, active: Tensor, vectors: Tensor, biases: Tensor, owners: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logit of each legal move, and each position's value before its tanh."""
        hidden = torch.relu(sum_rows(self.feature_rows, active, starts) + self.hidden_bias)
        heads = torch.addmm(self.head_bias, hidden, self.head_rows)
        value = torch.relu(heads[:, :VALUE_UNITS]) @ self.value_weights
        value = value + sum_rows(self.value_skip, active, starts)[:, 0]
        affinities = heads[:, VALUE_UNITS:] @ self.move_vectors.T
        terms = _pick(affinities, owners[:, None] * affinities.shape[1] + vectors)
        terms = terms + MOVE_BIAS_GAIN * _pick(self.move_biases, biases)
        return terms[:, 0] + terms[:, 1], value


def _pick(source: Tensor, indices: Tensor) -> Tensor:
    return source.flatten().gather(0, indices.flatten()).view(indices.shape)


def sum_rows(table: Tensor, active: Tensor, starts: Tensor) -> Tensor:
    """For each position, the sum of its active features' rows."""
    if table.is_cpu and table.requires_grad and torch.is_grad_enabled():
        return _SumRows.apply(table, active, starts)  # type: ignore[no-any-return, no-untyped-call]
    return nn.functional.embedding_bag(active, table, starts, mode="sum", include_last_offset=True)


class _SumRows(torch.autograd.Function):
    """`sum_rows` with a compiled backward pass, which on a CPU is several times faster than torch's."""

    @staticmethod
    def forward(context: Any, table: Tensor, active: Tensor, starts: Tensor) -> Tensor:
        context.saved = table.shape, active.numpy().view(np.uint64), starts.numpy()
        return sum_rows(table.detach(), active, starts)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        shape, active, starts = context.saved
        total = torch.zeros(shape)
        _add_to_rows(total.numpy(), active, starts, gradient.contiguous().numpy())
        return total, None, None


@kernel
def _add_to_rows(table: Array, active: Array, starts: Array, gradient: Array) -> None:
    for i in range(len(gradient)):
        for feature in active[starts[i] : starts[i + 1]]:
            for j in range(table.shape[1]):
                table[feature, j] += gradient[i, j]
