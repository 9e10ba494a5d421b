"""The sparse net's input for chess: the features of each position, and of each of its moves."""

from azasync.batch import Batch, moves_of
from azasync.games.chess.board import THEM, US
from azasync.games.chess.control import control
from azasync.games.chess.move_features import MOVE_FEATURES, describe_moves
from azasync.games.chess.position_features import MOST_ACTIVE, POSITION_FEATURES, describe_position
from azasync.games.features import Features, FeatureSet, empty_features
from azasync.support.jit import direct, kernel


@direct
@kernel
def _fill_features(batch: Batch, features: Features) -> None:
    """Write the features of every position and move."""
    for i, row in enumerate(batch.rows):
        state, start = batch.states[i], features.starts[i]
        ours, theirs = control(state, US), control(state, THEM)
        features.starts[i + 1] = start + describe_position(state, ours, theirs, features.active[start:])
        describe_moves(state, ours, theirs, moves_of(row, batch.moves), moves_of(row, features.moves))


def _extract(batch: Batch) -> Features:
    features = empty_features(batch, MOST_ACTIVE)
    _fill_features(batch, features)
    return features


FEATURE_SET = FeatureSet(POSITION_FEATURES, MOVE_FEATURES, _extract)
