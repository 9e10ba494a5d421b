"""The sparse net's input for chess: the features of each position, and of each of its moves.

`rules-2` describes the position and its moves apart. `rules-3` adds what follows a capture or a check, and counts the
mover's captures, checks and threats among the position's features. So the value sees a fork before it is played.
`rules-4` adds the phase of the game, and the geometry of positions with few pieces.
"""

from azasync.batch import Array, Batch, moves_of
from azasync.games.chess.board import THEM, US
from azasync.games.chess.inputs.control import control
from azasync.games.chess.inputs.ending_features import ENDING_FEATURES, MOST_ACTIVE_IN_ENDING, PHASES, describe_ending
from azasync.games.chess.inputs.forcing_moves import (
    EXCHANGE,
    MOVE_FEATURES_WITH_FORCING,
    describe_forcing_moves,
)
from azasync.games.chess.inputs.move_features import (
    MOVE_FEATURES,
    SUPPORT,
    THREATS,
    describe_moves,
)
from azasync.games.chess.inputs.position_features import MOST_ACTIVE, POSITION_FEATURES, describe_position
from azasync.games.features import FeatureKernel, Features, FeatureSet, group_offsets
from azasync.support.jit import kernel

_, OWN_THREATS, OWN_FORCING_MOVES, POSITION_FEATURES_WITH_FORCING = group_offsets(
    POSITION_FEATURES, SUPPORT - THREATS, MOVE_FEATURES_WITH_FORCING - EXCHANGE
)
MOST_PER_MOVE = 3  # Of the position's features: a move can be a capture, a check and a threat.


@kernel
def _fill_features(batch: Batch, features: Features, version: int) -> None:
    """Write the features of every position and move."""
    for i, row in enumerate(batch.rows):
        state, end = batch.states[i], features.starts[i]
        moves, move_features = moves_of(row, batch.moves), moves_of(row, features.moves)
        ours, theirs = control(state, US), control(state, THEM)
        end += describe_position(state, ours, theirs, features.active[end:])
        threats = describe_moves(state, ours, theirs, moves, move_features, features.active[end:])
        if version >= 3:
            end += _shift(features.active[end:], threats, OWN_THREATS - THREATS)
            forcing = describe_forcing_moves(state, ours, theirs, moves, move_features, features.active[end:])
            end += _shift(features.active[end:], forcing, OWN_FORCING_MOVES - EXCHANGE)
        if version >= 4:
            ending = describe_ending(state, features.active[end:])
            end += _shift(features.active[end:], ending, POSITION_FEATURES_WITH_FORCING)
        features.starts[i + 1] = end


@kernel
def _shift(active: Array, count: int, offset: int) -> int:
    """Move the first `count` features to their group's place among the position's, and return `count`."""
    for i in range(count):
        active[i] = int(active[i]) + offset
    return count


def _feature_set(position_features: int, move_features: int, version: int, phases: int = 1) -> FeatureSet:
    feature_kernel = FeatureKernel(_fill_features, version, MOST_ACTIVE + MOST_ACTIVE_IN_ENDING, MOST_PER_MOVE)
    return FeatureSet(position_features, move_features, feature_kernel.extract, feature_kernel, phases)


FEATURE_SETS = {
    "rules-2": _feature_set(POSITION_FEATURES, MOVE_FEATURES, 2),
    "rules-3": _feature_set(POSITION_FEATURES_WITH_FORCING, MOVE_FEATURES_WITH_FORCING, 3),
    "rules-4": _feature_set(POSITION_FEATURES_WITH_FORCING + ENDING_FEATURES, MOVE_FEATURES_WITH_FORCING, 4, PHASES),
}
