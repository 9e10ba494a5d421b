"""The sparse net's two look-ups. Each is plain torch, with a compiled twin that is faster on a CPU."""

from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from azasync.batch import Array
from azasync.games.features import features_of
from azasync.nets.sparse.kernels import MEDIUM
from azasync.support.instructions.simd import load, store
from azasync.support.jit import kernel


class Lookups(Protocol):
    """The features of a batch, as the net uses them. With `for_policy`, only the positions that get logits count."""

    def sum_rows(self, table: Tensor, for_policy: bool = False) -> Tensor:
        """For each position, the sum of its active features' rows."""

    def last_features(self, for_policy: bool = False) -> Tensor:
        """The last active feature of each position."""

    def score_moves(self, policies: Tensor, rows: Tensor, biases: Tensor) -> Tensor:
        """For each move, its position's policy vector times the ReLU of its features' rows, plus their biases."""


class ListedLookups(NamedTuple):
    """The `Lookups` of features that are listed end to end, as `SparseModule.inputs` gives them."""

    active: Tensor
    starts: Tensor
    policy_starts: Tensor
    moves: Tensor
    owners: Tensor

    def sum_rows(self, table: Tensor, for_policy: bool = False) -> Tensor:
        if for_policy:
            return sum_rows(table, self.active[: self.policy_starts[-1]], self.policy_starts)
        return sum_rows(table, self.active, self.starts)

    def last_features(self, for_policy: bool = False) -> Tensor:
        return self.active[(self.policy_starts if for_policy else self.starts)[1:] - 1]

    def score_moves(self, policies: Tensor, rows: Tensor, biases: Tensor) -> Tensor:
        return score_moves(policies, rows, biases, self.moves, self.owners)


def sum_rows(table: Tensor, active: Tensor, starts: Tensor, compiled: bool = True) -> Tensor:
    """For each position, the sum of its active features' rows."""
    if compiled and table.is_cpu:
        return _SumRows.apply(table, active, starts)  # type: ignore[no-untyped-call]
    return functional.embedding_bag(active, table, starts, mode="sum", include_last_offset=True)


def score_moves(
    policies: Tensor, rows: Tensor, biases: Tensor, moves: Tensor, owners: Tensor, compiled: bool = True
) -> Tensor:
    """For each move, its position's policy vector times the ReLU of its features' rows, plus their biases."""
    if compiled and rows.is_cpu:
        return _ScoreMoves.apply(policies, rows, biases, moves, owners)  # type: ignore[no-untyped-call]
    # On CUDA, the backward pass of plain indexing takes the repeats of an index one after the other.
    units = functional.embedding_bag(moves, rows, mode="sum").relu()
    move_biases = functional.embedding_bag(moves, biases[:, None], mode="sum")[:, 0]
    return (policies.index_select(0, owners) * units).sum(dim=1) + move_biases


def _floats(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


def _indices(tensor: Tensor) -> Array:
    return tensor.numpy().view(np.uint64)  # A signed index costs a check for whether it counts from the end.


class _SumRows(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, active: Tensor, starts: Tensor) -> Tensor:
        context.saved = table.shape, _indices(active), starts.numpy()
        return sum_rows(table.detach(), active, starts, compiled=False)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        shape, active, starts = context.saved
        to_table, block = torch.empty(shape), torch.empty(shape[0], MEDIUM)
        _sum_rows_backward(active, starts, _floats(gradient), block.numpy(), to_table.numpy())
        return to_table, None, None


@kernel
def _sum_rows_backward(active: Array, starts: Array, gradient: Array, block: Array, to_table: Array) -> None:
    """The table is too large for the cache, so it is summed a few columns at a time, in `block` [features, MEDIUM]."""
    width = to_table.shape[1]
    whole = width - width % MEDIUM
    for j in range(0, whole, MEDIUM):
        block[:] = 0
        for i in range(len(gradient)):
            slopes = load(gradient[i], j, MEDIUM)
            for feature in active[starts[i] : starts[i + 1]]:
                store(block[feature], 0, load(block[feature], 0, MEDIUM) + slopes)
        for feature in range(len(block)):
            store(to_table[feature], j, load(block[feature], 0, MEDIUM))
    for j in range(whole, width):
        to_table[:, j] = 0
        for i in range(len(gradient)):
            for feature in active[starts[i] : starts[i + 1]]:
                to_table[feature, j] += gradient[i, j]


class _ScoreMoves(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, policies: Tensor, rows: Tensor, biases: Tensor, moves: Tensor, owners: Tensor) -> Tensor:
        weights = _floats(policies), _floats(rows), _floats(biases)
        units, scores = np.empty((len(moves), rows.shape[1]), np.float32), torch.empty(len(moves))
        context.saved = weights, _indices(moves), _indices(owners), units
        _score_moves_forward(weights, _indices(moves), _indices(owners), units, scores.numpy())
        return scores

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weights, moves, owners, units = context.saved
        to_weights = tuple(np.zeros_like(array) for array in weights)
        _score_moves_backward(weights, moves, owners, units, _floats(gradient), to_weights)
        return *map(torch.from_numpy, to_weights), None, None


@kernel
def _score_moves_forward(weights: tuple[Array, ...], moves: Array, owners: Array, units: Array, scores: Array) -> None:
    policies, rows, biases = weights
    for move, owner in enumerate(owners):
        a, b, c, d, e, f = features_of(moves, move)
        score = biases[a] + biases[b] + biases[c] + biases[d] + biases[e] + biases[f]
        for k in range(rows.shape[1]):
            unit = max(rows[a, k] + rows[b, k] + rows[c, k] + rows[d, k] + rows[e, k] + rows[f, k], np.float32(0))
            units[move, k] = unit
            score += policies[owner, k] * unit
        scores[move] = score


@kernel
def _score_moves_backward(
    weights: tuple[Array, ...],
    moves: Array,
    owners: Array,
    units: Array,
    gradient: Array,
    to_weights: tuple[Array, ...],
) -> None:
    """Overwrites `units` with their gradients."""
    policies, (to_policies, to_rows, to_biases) = weights[0], to_weights
    for move, owner in enumerate(owners):
        slope = gradient[move]
        for k in range(units.shape[1]):
            to_policies[owner, k] += slope * units[move, k]
            units[move, k] = slope * policies[owner, k] * np.float32(units[move, k] > 0)
        for feature in moves[move]:
            to_biases[feature] += slope
            for k in range(units.shape[1]):
                to_rows[feature, k] += units[move, k]
