"""The sparse net's input for chess: the features of each position, and of each of its moves.

`rules-2` describes the position and its moves apart. `rules-3` adds what follows a capture or a check, and counts the
mover's captures, checks and threats among the position's features. So the value sees a fork before it is played.
"""

from azasync.batch import Array, Batch, moves_of
from azasync.games.chess.board import THEM, US
from azasync.games.chess.inputs.control import control
from azasync.games.chess.inputs.forcing_moves import (
    CHECK_COLUMN,
    EXCHANGE,
    EXCHANGE_COLUMN,
    MOVE_FEATURES_WITH_FORCING,
    describe_forcing_moves,
)
from azasync.games.chess.inputs.move_features import (
    MOVE_FEATURES,
    SUPPORT,
    THREATS,
    THREATS_COLUMN,
    describe_moves,
    is_threat,
)
from azasync.games.chess.inputs.position_features import MOST_ACTIVE, POSITION_FEATURES, describe_position
from azasync.games.features import Features, FeatureSet, empty_features, group_offsets
from azasync.support.jit import direct, kernel

_, OWN_THREATS, OWN_FORCING_MOVES, POSITION_FEATURES_WITH_FORCING = group_offsets(
    POSITION_FEATURES, SUPPORT - THREATS, MOVE_FEATURES_WITH_FORCING - EXCHANGE
)
MOST_PER_MOVE = 3  # Of the position's features: a move can be a capture, a check and a threat.


@direct
@kernel
def _fill_features(batch: Batch, features: Features, with_forcing: bool) -> None:
    """Write the features of every position and move."""
    for i, row in enumerate(batch.rows):
        state, end = batch.states[i], features.starts[i]
        moves, move_features = moves_of(row, batch.moves), moves_of(row, features.moves)
        ours, theirs = control(state, US), control(state, THEM)
        end += describe_position(state, ours, theirs, features.active[end:])
        describe_moves(state, ours, theirs, moves, move_features)
        if with_forcing:
            describe_forcing_moves(state, ours, theirs, moves, move_features)
            end += _list_forcing_moves(move_features, features.active[end:])
        features.starts[i + 1] = end


@kernel
def _list_forcing_moves(moves: Array, out: Array) -> int:
    """Write a feature of the position for each capture, check and threat in `moves`, and return their number."""
    size = 0
    for move in moves:  # Each is written, and kept only if it counts: a processor cannot predict which do.
        for feature in (move[EXCHANGE_COLUMN], move[CHECK_COLUMN]):
            out[size] = OWN_FORCING_MOVES + max(feature - EXCHANGE, 0)
            size += feature >= EXCHANGE
        out[size] = OWN_THREATS + move[THREATS_COLUMN] - THREATS
        size += is_threat(move[THREATS_COLUMN])
    return size


def _extract_rules_2(batch: Batch) -> Features:
    features = empty_features(batch, MOST_ACTIVE)
    _fill_features(batch, features, False)
    return features


def _extract_rules_3(batch: Batch) -> Features:
    mean_moves = len(batch.moves) // max(len(batch.rows), 1) + 1
    features = empty_features(batch, MOST_ACTIVE + MOST_PER_MOVE * mean_moves)
    _fill_features(batch, features, True)
    return features


FEATURE_SETS = {
    "rules-2": FeatureSet(POSITION_FEATURES, MOVE_FEATURES, _extract_rules_2),
    "rules-3": FeatureSet(POSITION_FEATURES_WITH_FORCING, MOVE_FEATURES_WITH_FORCING, _extract_rules_3),
}
