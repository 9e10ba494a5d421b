"""The sparse net's input for a game whose planes hold counts or fractions.

The net reads only yes-or-no facts. So each plane gets some thresholds, and a cell has one fact for each: whether it is
past that threshold. A pit with three seeds is "above 0.5", "above 1.5" and "above 2.5".
"""

import math

import numpy as np

from azasync.batch import Array, Batch
from azasync.games.features import Features, FeatureSet, plain_features
from azasync.games.game import Game
from azasync.games.sampling import sample_positions

COUNTS = "counts"  # The name of this encoding.

FEATURES_A_PLANE = 1024  # So a large plane gets fewer thresholds than a small one,
FEWEST_THRESHOLDS = 4  # but it may always have this many.

#: For each plane, its thresholds. A cell is past one if that lies between zero and the cell's value.
Thresholds = tuple[tuple[float, ...], ...]


def find_thresholds(game: Game) -> Thresholds:
    """Thresholds that tell apart the values that each plane has in random games. May raise `GameError`."""
    planes = game.planes(sample_positions(game).states)
    most = max(FEATURES_A_PLANE // math.prod(game.plane_shape[1:]), FEWEST_THRESHOLDS)
    return tuple(_thresholds_between(planes[:, plane], most) for plane in range(planes.shape[1]))


def are_yes_or_no(thresholds: Thresholds) -> bool:
    """Whether these are the thresholds of planes that hold nothing but 0 and 1."""
    return all(each == (0.5,) for each in thresholds)


def count_features(game: Game, thresholds: Thresholds) -> FeatureSet:
    """The feature set of `game` with these thresholds."""

    def extract(batch: Batch) -> Features:
        return plain_features(passed_thresholds(game.planes(batch.states), thresholds), batch.moves, game.num_actions)

    cells = math.prod(game.plane_shape[1:])
    return FeatureSet(sum(map(len, thresholds)) * (cells + 1), game.num_actions + 1, extract)


def passed_thresholds(planes: Array, thresholds: Thresholds) -> Array:
    """Which cells of `planes` [positions, planes, height, width] are past which: [positions, thresholds, cells + 1].

    The last cell stands in for all those of a plane that is filled with one number, which saves the net most of its
    work on such a plane.
    """
    cells = planes.reshape(*planes.shape[:2], -1)
    is_filled = (cells == cells[:, :, :1]).all(axis=2, keepdims=True)
    cells = np.concatenate([cells * ~is_filled, cells[:, :, :1] * is_filled], axis=2)
    own_planes = np.repeat(np.arange(len(thresholds)), list(map(len, thresholds)))
    limits = np.concatenate(thresholds, dtype=np.float32)[:, None]
    return cells[:, own_planes] * np.sign(limits) > np.abs(limits)


def _thresholds_between(values: Array, most: int) -> tuple[float, ...]:
    """The midpoints between the different `values` and zero: at most `most` of them, evenly spread."""
    levels = np.union1d(values, [0]).astype(np.float64)
    if len(levels) == 1:  # Random play has left the plane empty, and better play may not.
        return (0.5,)
    midpoints = (levels[:-1] + levels[1:]) / 2
    kept = np.linspace(0, len(midpoints) - 1, min(most, len(midpoints))).round().astype(int)
    return tuple(float(f"{midpoint:.6g}") for midpoint in midpoints[kept])
