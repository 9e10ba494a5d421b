"""Positions from random games, which show what a game's planes and actions are like."""

import numpy as np

from azasync.batch import Batch
from azasync.games.game import Game

SAMPLE_GAMES = 48
SAMPLE_PLIES = 200  # Of each game, at most.
_last: list[tuple[Game, Batch]] = []  # Setting up a run asks for the same game's several times.


def sample_positions(game: Game) -> Batch:
    """The positions of some random games that go on, always the same ones. May raise `GameError`."""
    if not (_last and _last[0][0] is game):
        _last[:] = [(game, _play_random_games(game))]
    return _last[0][1]


def _play_random_games(game: Game) -> Batch:
    rng = np.random.default_rng(0)
    batch = game.describe(np.array([game.random_start(rng) for _ in range(SAMPLE_GAMES)]))
    states = []
    for _ in range(SAMPLE_PLIES):
        goes_on = batch.rows["move_count"] > 0
        if not goes_on.any():
            break
        rows = batch.rows[goes_on]
        states.append(batch.states[goes_on])
        actions = batch.moves[rows["first_move"] + rng.integers(rows["move_count"])]
        batch = game.step(np.column_stack([actions, states[-1]]))
    return game.describe(np.concatenate(states))
