"""Self-play makes a net stronger.

Four simulations see two plies of a game of Nim that lasts eleven. So the right play at its start can be learnt only
round by round, each net passing on what the one before found out. The net is judged alone, with no search to help it.
"""

import numpy as np
import pytest

import azasync
from azasync import Position
from tests.nim import STICKS, Nim

SMALL = {"num_workers": 1, "num_simulations": 4, "batch_size": 64, "eval_interval": 0, "random_plies": 6}
RECIPES = {
    "fast": {
        "num_iterations": 60,
        "minutes": 0,
        "hidden_units": 32,
        "concurrent_games": 16,
        "positions_per_iteration": 200,
        "learning_rate": 0.01,
        "warmup_steps": 0,
        "weight_averaging": 0.5,
    },
    "classic": {
        "num_iterations": 25,
        "n_blocks": 1,
        "n_channels": 8,
        "num_simulations": 8,
        "games_per_iteration": 20,
        "training_steps_per_iteration": 10,
        "min_buffer_size": 0,
        "replay_buffer_capacity": 500,
        "learning_rate": 0.01,
    },
}


@pytest.mark.parametrize(("preset", "inference"), [("fast", "shards"), ("fast", "central"), ("classic", "shards")])
def test_self_play_teaches_the_net_who_wins_nim_and_how(preset, inference):
    settings = {**SMALL, **RECIPES[preset], "inference": inference}
    net = azasync.train(Nim(), config=preset, settings=settings)
    values, winning_priors = [], []
    for sticks in range(STICKS // 2, STICKS + 1):
        analysis = azasync.search_position(Position.start(Nim(), np.array([sticks])), net, simulations=1)
        values.append(analysis.net_value if sticks % 4 else -analysis.net_value)
        winning_priors += [move.prior for move in analysis.moves if move.action + 1 == sticks % 4]
    assert np.mean(values) > 0.3, "the value does not know who wins"
    assert np.mean(winning_priors) > 0.5, "the policy does not know the winning moves"
