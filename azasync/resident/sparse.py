"""The sparse net's two look-ups as kernels, forward and backward. The layers between them stay in torch.

Each position has room for the most features and moves that any can have. So no shape depends on the positions, the
host need not know their counts, and a whole pass can be a CUDA graph.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from azasync.batch import Array
from azasync.games.features import features_of
from azasync.resident.arrays import DeviceArray, kernel_view
from azasync.resident.atomic import atomic_add
from azasync.resident.launch import launcher
from azasync.support.recompile import local_array

WARP = 32  # Threads that run in step. Their reads are fastest when they lie side by side.
UNITS_PER_THREAD = 8


class FeatureArrays(NamedTuple):
    """What the kernels read. A finished game, or a leaf that is not in use, has no moves and is skipped."""

    rows: Array  # [positions] of ROW
    bounds: Array  # [positions, 2] Zero, and the number of active features.
    active: Array  # [positions, room]
    moves: Array  # [positions, max moves, PER_MOVE]


class PaddedLookups:
    """The `Lookups` of the first `count` positions, of which the first `policies` get logits in `logits`."""

    def __init__(
        self, device: str, features: list[DeviceArray], logits: DeviceArray, count: int, policies: int
    ) -> None:
        self.device = device
        self.arrays = FeatureArrays(*(each.array for each in features))
        self.logits = logits
        self._features = features
        self._count = count
        self._policies = policies

    def sum_rows(self, table: Tensor, for_policy: bool = False) -> Tensor:
        count = self._policies if for_policy else self._count
        return _SumRows.apply(table, self, count)  # type: ignore[no-untyped-call]

    def last_features(self, for_policy: bool = False) -> Tensor:
        count = self._policies if for_policy else self._count
        _, bounds, active, _ = self._features
        last = (bounds.tensor()[:count, 1:] - 1).clamp(min=0)
        return active.tensor()[:count].gather(1, last)[:, 0].long() & 0xFFFF

    def score_moves(self, policies: Tensor, rows: Tensor, biases: Tensor) -> Tensor:
        """[policies, max moves]. What follows a position's legal moves is left as it was."""
        vectors = policies[: self._policies].contiguous()
        return _ScoreMoves.apply(vectors, rows, biases, self)  # type: ignore[no-untyped-call]


class _SumRows(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, lookups: PaddedLookups, count: int) -> Tensor:
        context.saved = table.shape, lookups
        sums = table.new_empty(count, table.shape[1])
        threads = -(-table.shape[1] // UNITS_PER_THREAD)
        launch = launcher(lookups.device, sum_rows, THREADS=threads, UNITS=table.shape[1])
        launch(count * threads, lookups.arrays, kernel_view(table), kernel_view(sums))
        return sums

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        shape, lookups = context.saved
        gradient, to_table = gradient.contiguous(), gradient.new_zeros(shape)
        launch = launcher(lookups.device, sum_rows_backward)
        launch(gradient.numel(), lookups.arrays, kernel_view(gradient), kernel_view(to_table))
        return to_table, None, None


class _ScoreMoves(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, policies: Tensor, rows: Tensor, biases: Tensor, lookups: PaddedLookups) -> Tensor:
        context.saved = (policies.detach(), rows.detach(), biases.detach()), lookups
        launch = launcher(lookups.device, score_moves, UNITS=rows.shape[1])
        weights = tuple(map(kernel_view, (policies, rows, biases)))
        launch(len(policies) * WARP, lookups.arrays, weights, lookups.logits.array)
        return lookups.logits.tensor()[: len(policies)].detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weights, lookups = context.saved
        gradient, to_weights = gradient.contiguous(), tuple(map(torch.zeros_like, weights))
        arguments = tuple(map(kernel_view, weights)), kernel_view(gradient), tuple(map(kernel_view, to_weights))
        launcher(lookups.device, score_moves_backward)(weights[0].numel(), lookups.arrays, *arguments)
        return *to_weights, None


# In the compiled copies of the kernels below, these stand for a layer's width, and the threads that share a position.
UNITS = THREADS = 0


def sum_rows(thread: int, features: FeatureArrays, table: Array, sums: Array) -> None:
    """A few units of one position's sum."""
    position, first_unit = np.uint32(thread // THREADS), np.uint32(thread % THREADS)
    totals = local_array(UNITS_PER_THREAD, np.float32)
    for j in range(UNITS_PER_THREAD):
        totals[j] = 0
    if features.rows[position].move_count:
        for feature in features.active[position, : features.bounds[position, 1]]:
            for j in range(UNITS_PER_THREAD):
                if UNITS % UNITS_PER_THREAD == 0 or first_unit + j * THREADS < UNITS:
                    totals[j] += table[feature, first_unit + j * THREADS]
    for j in range(UNITS_PER_THREAD):
        if first_unit + j * THREADS < UNITS:
            sums[position, first_unit + j * THREADS] = totals[j]


def sum_rows_backward(thread: int, features: FeatureArrays, gradient: Array, to_table: Array) -> None:
    """One unit of one position."""
    position, unit = thread // gradient.shape[1], thread % gradient.shape[1]
    slope = gradient[position, unit]
    if slope != 0:
        for feature in features.active[position, : features.bounds[position, 1]]:
            atomic_add(to_table, (np.int64(feature), unit), slope)


def score_moves(thread: int, features: FeatureArrays, weights: tuple[Array, ...], logits: Array) -> None:
    """One in every `WARP` of a position's moves."""
    position, lane = thread // WARP, thread % WARP
    policies, rows, biases = weights
    for move in range(lane, features.rows[position].move_count, WARP):
        a, b, c, d, e, f = features_of(features.moves[position], move)
        logit = biases[a] + biases[b] + biases[c] + biases[d] + biases[e] + biases[f]
        for step in range(UNITS):
            k = np.uint32(step + lane) % np.uint32(UNITS)  # Threads that read the same column would wait in turn.
            unit = rows[a, k] + rows[b, k] + rows[c, k] + rows[d, k] + rows[e, k] + rows[f, k]
            logit += policies[position, k] * max(unit, np.float32(0))
        logits[position, move] = logit


def score_moves_backward(
    thread: int, features: FeatureArrays, weights: tuple[Array, ...], gradient: Array, to_weights: tuple[Array, ...]
) -> None:
    """One unit of all the moves of one position."""
    (policies, rows, _), (to_policies, to_rows, to_biases) = weights, to_weights
    position, k = thread // rows.shape[1], thread % rows.shape[1]
    to_policy = np.float32(0)
    for move in range(features.rows[position].move_count):
        slope = gradient[position, move]
        a, b, c, d, e, f = features_of(features.moves[position], move)
        unit = rows[a, k] + rows[b, k] + rows[c, k] + rows[d, k] + rows[e, k] + rows[f, k]
        to_policy += slope * max(unit, np.float32(0))
        for feature in features.moves[position, move]:
            if unit > 0:
                atomic_add(to_rows, (np.int64(feature), k), slope * policies[position, k])
            if k == 0:
                atomic_add(to_biases, np.int64(feature), slope)
    to_policies[position, k] = to_policy
