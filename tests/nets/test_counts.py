"""The sparse net reads planes that hold counts and fractions."""

from pathlib import Path

import numpy as np
import pytest

import azasync
from azasync import AzasyncError, Position
from azasync.games import features
from azasync.nets.architecture import Architecture
from azasync.nets.counts import find_thresholds, passed_thresholds
from tests.helpers import QUICK, SPARSE, TICTACTOE, random_net


class Pile(azasync.Game):
    """Nim with ten sticks, whose net is told only their number, times `scale`."""

    num_actions = 3

    def __init__(self, scale=1):
        self.scale = scale

    def initial_state(self):
        return np.array([10])

    def legal_actions(self, state):
        return list(range(min(state[0], 3)))

    def apply(self, state, action):
        return state - (action + 1)

    def terminal_value(self, state):
        return -1 if state[0] == 0 else None

    def encode(self, state):
        return (state * self.scale).reshape(1, 1, 1)


class Noise(Pile):
    """Has many different values on a large plane, and a plane that stays empty."""

    def encode(self, state):
        return np.stack([np.random.default_rng(state[0]).normal(size=(8, 8)), np.zeros((8, 8))])


def favourite(net, sticks):
    analysis = azasync.search_position(Position.start(net.game, [sticks]), net, simulations=1)
    return 1 + max(analysis.moves, key=lambda move: move.prior).action


def test_the_default_net_learns_a_game_that_it_sees_only_as_a_fraction():
    playing = {"num_workers": 1, "num_simulations": 16, "concurrent_games": 32, "positions_per_iteration": 100}
    playing["random_plies"] = 1  # Good play never leaves nine sticks, so games have to start there.
    learning = {"hidden_units": 32, "batch_size": 32, "learning_rate": 0.01, "warmup_steps": 0, "weight_averaging": 0}
    azasync.train(Pile(0.1), games=1600, settings=playing | learning | {"td_lambda": 0.5}, run="run")
    net = azasync.load_net("run")
    assert net.architecture.encoding == "counts"
    assert [favourite(net, sticks) for sticks in (5, 6, 7, 9, 10)] == [1, 2, 3, 1, 2]


@pytest.mark.parametrize("scale", [1, -1, 1 / 48, 1e-6, 1e6])
def test_each_count_has_features_of_its_own_at_any_scale(scale):
    game = Pile(scale)
    passed = passed_thresholds(game.planes(np.arange(11)[:, None]), find_thresholds(game))
    assert passed.sum(axis=(1, 2)).tolist() == list(range(11))


def test_signs_are_told_apart_and_a_filled_plane_counts_once():
    planes = np.array([[1, -1, 0, 2], [2, 2, 2, 2]], np.float32).reshape(2, 1, 2, 2)
    passed = passed_thresholds(planes, ((-0.5, 0.5, 1.5),))
    assert passed[0].astype(int).tolist() == [[0, 1, 0, 0, 0], [1, 0, 0, 1, 0], [0, 0, 0, 1, 0]]
    assert np.argwhere(passed[1]).tolist() == [[1, 4], [2, 4]]


def test_a_large_plane_of_many_values_gets_few_thresholds():
    noise, empty = find_thresholds(Noise())
    assert len(noise) == 16 and noise[0] < -2 and noise[-1] > 2 and empty == (0.5,)


def test_planes_of_zeros_and_ones_keep_their_encoding():
    assert SPARSE.for_game(TICTACTOE) == SPARSE.model_copy(update={"encoding": "planes"})


def test_a_run_keeps_its_thresholds_whatever_random_games_would_now_give(monkeypatch):
    first = azasync.train(Pile(), games=2, settings=QUICK, run="run")
    monkeypatch.setattr("azasync.nets.architecture.find_thresholds", lambda _: ((7.5,),))
    Path("other.toml").write_text('base = "fast"')
    for config in (None, "other.toml"):
        net = azasync.train(Pile(), games=2, config=config, settings={**QUICK, "policy_top_k": 16}, run="run")
        assert net.architecture.plane_thresholds == first.architecture.plane_thresholds
    assert len(azasync.load_net("run").architecture.plane_thresholds[0]) == 10


def test_a_net_that_sees_only_zero_or_not_goes_on_so_and_says_what_to_do(caplog):
    features._warn_of_lost_counts.cache_clear()
    random_net(Pile(), SPARSE.model_copy(update={"encoding": "planes"})).save("old.safetensors")
    net = azasync.load_net("old.safetensors")
    values = {azasync.search_position(Position.start(net.game, [sticks]), net, 1).net_value for sticks in (4, 9)}
    assert len(values) == 1 and caplog.text.count("--set encoding=counts") == 1


def test_thresholds_can_be_given_and_must_fit():
    assert random_net(Pile(), Architecture(net="sparse", plane_thresholds=[[2, 5]])).architecture.encoding == "counts"
    for wrong in ([[1], [2]], [[]], [[0]]):
        with pytest.raises(AzasyncError, match="plane_thresholds must hold"):
            azasync.train(Pile(), games=1, settings={"plane_thresholds": wrong})
    with pytest.raises(AzasyncError, match="plane_thresholds has no effect"):
        azasync.train(Pile(), games=1, config="classic", settings={"plane_thresholds": [[1]]})
