"""What a sparse net is told about a position, in words."""

import math
from collections import Counter

import numpy as np

from azasync.games.chess import Chess
from azasync.games.chess.inputs import words as chess_words
from azasync.games.connect4 import Connect4
from azasync.games.connect4 import features as connect4_words
from azasync.games.features import PLANES
from azasync.games.position import Position
from azasync.nets.counts import COUNTS
from azasync.nets.net import Net


def active_features(net: Net, position: Position) -> list[str]:
    """A line for each feature that holds, with how often if that is more than once. Empty for a dense net."""
    if not net.architecture.kind.reads_features:
        return []
    starts, active, _ = net.architecture.feature_set(net.game).extract(net.game.describe(position.state[None]))
    counts = Counter(active[: starts[1]].tolist())
    return [_in_words(net, position, feature) + f" ({count} times)" * (count > 1) for feature, count in counts.items()]


def _in_words(net: Net, position: Position, feature: int) -> str:
    game, architecture = net.game, net.architecture
    if architecture.encoding == PLANES:
        plane, row, column = np.unravel_index(feature, game.plane_shape)
        return f"Plane {plane + 1} is marked in row {row + 1}, column {column + 1}"
    if architecture.encoding == COUNTS:
        cells = math.prod(game.plane_shape[1:])
        limits = [(plane, limit) for plane, own in enumerate(architecture.plane_thresholds) for limit in own]
        (number, limit), cell = limits[feature // (cells + 1)], feature % (cells + 1)
        down, across = divmod(cell, game.plane_shape[2])
        where = "everywhere" if cell == cells else f"in row {down + 1}, column {across + 1}"
        return f"Plane {number + 1} is {'above' if limit > 0 else 'below'} {limit:g} {where}"
    if isinstance(game, Chess):
        return chess_words.feature_in_words(position.state, feature)
    return connect4_words.feature_in_words(feature) if isinstance(game, Connect4) else f"Feature {feature}"
