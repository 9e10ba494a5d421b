"""The sparse net's two look-ups. Each is plain torch, with a compiled twin that is faster on a CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from azasync.batch import Array
from azasync.jit import kernel


def sum_rows(table: Tensor, active: Tensor, starts: Tensor, compiled: bool = True) -> Tensor:
    """For each position, the sum of its active features' rows."""
    if compiled and table.is_cpu:
        return _SumRows.apply(table, active, starts)  # type: ignore[no-untyped-call]
    return functional.embedding_bag(active, table, starts, mode="sum", include_last_offset=True)


def match_moves(policies: Tensor, table: Tensor, rows: Tensor, owners: Tensor, compiled: bool = True) -> Tensor:
    """For each move, the dot product of its position's policy vector with the sum of its two rows."""
    if compiled and table.is_cpu:
        return _MatchMoves.apply(policies, table, rows, owners)  # type: ignore[no-untyped-call]
    return (policies[owners] * table[rows].sum(dim=1)).sum(dim=1)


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
        to_table = torch.zeros(shape)
        _sum_rows_backward(active, starts, _floats(gradient), to_table.numpy())
        return to_table, None, None


@kernel
def _sum_rows_backward(active: Array, starts: Array, gradient: Array, to_table: Array) -> None:
    for i in range(len(gradient)):
        for feature in active[starts[i] : starts[i + 1]]:
            for j in range(to_table.shape[1]):
                to_table[feature, j] += gradient[i, j]


class _MatchMoves(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, policies: Tensor, table: Tensor, rows: Tensor, owners: Tensor) -> Tensor:
        context.saved = inputs = _floats(policies), _floats(table), _indices(rows), _indices(owners)
        products = torch.empty(len(rows))
        _match_moves_forward(inputs, products.numpy())
        return products

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        to_policies, to_table = (torch.zeros(array.shape) for array in context.saved[:2])
        _match_moves_backward(context.saved, _floats(gradient), to_policies.numpy(), to_table.numpy())
        return to_policies, to_table, None, None


@kernel
def _match_moves_forward(inputs: tuple[Array, ...], products: Array) -> None:
    policies, table, rows, owners = inputs
    for move in range(len(rows)):
        owner, first, second, product = owners[move], rows[move, 0], rows[move, 1], np.float32(0)
        for k in range(table.shape[1]):
            product += policies[owner, k] * (table[first, k] + table[second, k])
        products[move] = product


@kernel
def _match_moves_backward(inputs: tuple[Array, ...], gradient: Array, to_policies: Array, to_table: Array) -> None:
    policies, table, rows, owners = inputs
    for move in range(len(rows)):
        owner, weight = owners[move], gradient[move]
        for row in (rows[move, 0], rows[move, 1]):
            for k in range(table.shape[1]):
                to_policies[owner, k] += weight * table[row, k]
            for k in range(table.shape[1]):
                to_table[row, k] += weight * policies[owner, k]
