"""What a game tells the sparse net: which of a fixed set of yes-or-no facts hold."""

import functools
import logging
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from azasync.batch import Array, Batch
from azasync.support.jit import direct, kernel

log = logging.getLogger(__name__)

MAX_FEATURES = 1 << 16  # Features are numbered in 16 bits.
PER_MOVE = 6  # Every move has this many features.
PLANES = "planes"  # The name of the encoding that every game has: what `Game.encode` gives.


class Features(NamedTuple):
    """The features that hold in a batch."""

    starts: Array  # [positions + 1] Position i has `active[starts[i]:starts[i + 1]]`.
    active: Array
    moves: Array  # [moves, PER_MOVE]


class FeatureKernel:
    """A kernel `fill(batch, features, version)`, and the most features that it writes for a position."""

    def __init__(self, fill: Callable[..., None], version: int, most_active: int, most_per_move: int = 0) -> None:
        self.fill = fill
        self.version = version
        self.most_active = most_active
        self.most_per_move = most_per_move  # More of the position's features, for each of its moves.
        self._call = direct(fill)

    def extract(self, batch: Batch) -> Features:
        """The features of a batch."""
        features = self.room_for(len(batch.rows), len(batch.moves))
        self._call(batch, features, self.version)
        return features

    def room_for(self, positions: int, moves: int) -> Features:
        """Arrays for `fill` to write into."""
        return Features(
            np.zeros(positions + 1, np.int64),
            np.empty(positions * self.most_active + moves * self.most_per_move, np.uint16),
            np.empty((moves, PER_MOVE), np.uint16),
        )


class FeatureSet(NamedTuple):
    """One way to describe a game to a sparse net. Stored nets depend on it, so a change needs a new name."""

    position_features: int  # How many there are in all.
    move_features: int
    extract: Callable[[Batch], Features]
    feature_kernel: FeatureKernel | None = None  # What `extract` runs, if that is a kernel.
    #: With several, the last features of all are the game's phases, and a position's last feature is its own.
    phases: int = 1


def plain_features(planes: Array, moves: Array, num_actions: int) -> Features:
    """A feature for each non-zero cell of `planes` [positions, planes, height, width], and one for each action."""
    flat = planes.reshape(len(planes), -1)
    owners, cells = np.nonzero(flat)
    if (flat[owners, cells] != 1).any():
        _warn_of_lost_counts()
    starts = np.searchsorted(owners, np.arange(len(planes) + 1))
    per_move = np.full((len(moves), PER_MOVE), num_actions, np.uint16)  # All but the first are shared.
    per_move[:, 0] = moves
    return Features(starts, cells.astype(np.uint16), per_move)


@functools.cache
def _warn_of_lost_counts() -> None:
    log.warning(
        "the game's planes hold numbers other than 0 and 1, and this sparse net sees only which are not zero: "
        "train a new one with --set encoding=counts, or with --config classic"
    )


@kernel
def features_of(moves: Array, move: int) -> tuple[int, ...]:
    """A row of `Features.moves`, as a tuple, which a kernel can keep in registers."""
    return moves[move, 0], moves[move, 1], moves[move, 2], moves[move, 3], moves[move, 4], moves[move, 5]


def group_offsets(*sizes: int) -> list[int]:
    """Where each of several groups of features starts and, last, their total size."""
    return list(accumulate(sizes, initial=0))
