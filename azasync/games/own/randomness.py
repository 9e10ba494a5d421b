"""Finding randomness that a game does not declare. A search would foresee it, and its games could not be replayed."""

from collections import defaultdict

import numpy as np

from azasync.batch import Array
from azasync.games.game import Game
from azasync.games.sampling import sample_positions

SEED_SIZE = 2**16  # A number of a state that grows past this may be a generator's.
FEWEST_TWINS = 10
TELLING_SHARE = 0.1  # Of the twins. In fewer, the planes may just leave out a rare rule.


def hidden_seed(game: Game, states: Array) -> int | None:
    """Which number of a state acts as the seed of dice, if any. `states` [positions, state width] are a few of its own.

    *Twins* are states that look the same to the net. A seed is a large number in which twins differ, when the same
    move then often leads to positions that look different.
    """
    large = np.flatnonzero(np.abs(states).max(axis=0) > SEED_SIZE)
    if not len(large):
        return None
    batch = sample_positions(game)
    first_moves = batch.moves[batch.rows["first_move"]]
    children = game.step(np.column_stack([first_moves, batch.states])).states
    groups = defaultdict(list)
    for index, (planes, move) in enumerate(zip(game.planes(batch.states), first_moves, strict=True)):
        groups[planes.tobytes(), move].append(index)
    twins = np.array([(first, other) for first, *others in groups.values() for other in others], int).reshape(-1, 2)
    looks = game.planes(children).reshape(len(children), -1)
    have_parted = (looks[twins[:, 0]] != looks[twins[:, 1]]).any(axis=1)
    for place in large.tolist():
        differ = batch.states[twins[:, 0], place] != batch.states[twins[:, 1], place]
        are_explained = not (have_parted & ~differ).any()
        if differ.sum() >= FEWEST_TWINS and are_explained and have_parted[differ].mean() > TELLING_SHARE:
            return int(place)
    return None
