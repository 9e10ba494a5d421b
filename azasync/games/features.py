"""What a game tells the sparse net: which of a fixed set of yes-or-no facts hold."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from azasync.batch import Array, Batch

MAX_FEATURES = 1 << 16  # Features are numbered in 16 bits.


class FeatureSet(NamedTuple):
    """The sizes of a game's features. Their meaning must never change without a new `version`."""

    version: int
    position_features: int
    move_vectors: int  # Features that weigh a move against the position.
    move_biases: int  # Features that weigh a move by itself.


class Features(NamedTuple):
    """The features that hold in a batch."""

    starts: Array  # [positions + 1] Position i has `active[starts[i]:starts[i + 1]]`.
    active: Array
    move_vectors: Array  # [moves, 2]
    move_biases: Array  # [moves, 2]


def empty_features(batch: Batch, most_active: int) -> Features:
    """Room for the features of `batch`."""
    positions, moves = len(batch.rows), len(batch.moves)
    return Features(
        np.zeros(positions + 1, np.int64),
        np.empty(positions * most_active, np.uint16),
        np.empty((moves, 2), np.uint16),
        np.empty((moves, 2), np.uint16),
    )


def plain_features(planes: Array, moves: Array, num_actions: int) -> Features:
    """The default: a feature for each non-zero cell of the planes, and one for each action."""
    owners, cells = np.nonzero(planes.reshape(len(planes), -1))
    starts = np.searchsorted(owners, np.arange(len(planes) + 1))
    # A move has two features of each kind; here the second is one that all moves share.
    per_move = np.stack([moves, np.full_like(moves, num_actions)], axis=1).astype(np.uint16)
    return Features(starts, cells.astype(np.uint16), per_move, per_move)


def group_offsets(*sizes: int) -> list[int]:
    """Where each of several groups of features starts and, last, their total size."""
    return list(accumulate(sizes, initial=0))
