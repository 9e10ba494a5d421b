"""How the cores are shared out, and what a slow one does to a round."""

from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch

import azasync
from azasync.config import Config
from azasync.presets import Recipe
from azasync.runs.machine.cores import learner_load, torch_threads
from azasync.runs.settings import settings_for
from azasync.selfplay.examples import Examples, GameRecord
from azasync.selfplay.workers.pool import Quota, SelfPlayPool
from azasync.support.machine import usable_cores
from bin.bench.stand_ins.shard import stand_in_shards
from tests.helpers import CHESS, QUICK, SPARSE, TICTACTOE, random_net, same_weights
from tests.nim import Nim
from tests.training.test_learner import new_learner, one_batch


@pytest.fixture
def on_cores(monkeypatch):
    def settings(cores, game=CHESS, preset=None, **changes):
        monkeypatch.setattr("azasync.runs.machine.cores.usable_cores", lambda: cores)
        return settings_for(game, Recipe.read(game.name, preset, {"device": "cpu", **changes}))[1]

    return settings


@pytest.mark.parametrize("cores", [4, 8, 12, 32])
def test_the_learner_gets_the_cores_and_threads_that_it_needs_and_the_shards_the_rest(cores, on_cores):
    config = on_cores(cores)
    needed = config.num_workers * learner_load(config)
    assert abs(config.num_workers + needed - cores) < 1 + learner_load(config)
    assert config.batches_per_step - 1 < needed <= config.batches_per_step


def test_small_machines_plain_python_and_the_users_own_numbers_are_left_alone(on_cores):
    configs = on_cores(1), on_cores(2), on_cores(12, Nim()), on_cores(12, num_workers=5, batches_per_step=7)
    assert [(each.num_workers, each.batches_per_step) for each in configs] == [(1, 1), (2, 1), (12, 1), (5, 7)]


def test_a_dense_net_gets_torchs_threads(on_cores):
    config = on_cores(12, preset="chess-gpu")
    assert (config.num_workers, config.batches_per_step, torch_threads(config)) == (10, 1, 3)


@pytest.mark.parametrize(
    ("group", "files"),
    [
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}),
        ("3:cpu:/a", {"cpu/a/cpu.cfs_quota_us": "300000", "cpu/a/cpu.cfs_period_us": "100000"}),
    ],
)
def test_a_containers_cpu_limit_is_counted(group, files, monkeypatch):
    for name, text in {"own": group, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    monkeypatch.setattr("azasync.support.machine.OWN_GROUPS", Path("own"))
    monkeypatch.setattr("azasync.support.machine.GROUPS", Path())
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert usable_cores() == 3


def test_threads_find_the_gradients_of_the_whole_batch():
    learners = new_learner(SPARSE), new_learner(SPARSE, batches_per_step=4)
    alone, shared = (learner.find_gradients(one_batch()) for learner in learners)
    assert shared == pytest.approx(alone)
    torch.testing.assert_close(*(learner.tensors_to_average() for learner in learners))


def test_threads_give_the_same_weights_each_time():
    settings = {**QUICK, "batches_per_step": 3, "positions_per_iteration": 40, "concurrent_games": 4}
    first, second = (azasync.train("connect4", settings=settings, games=40, run=name) for name in "ab")
    assert first.provenance.steps > 10 and same_weights(first.weights, second.weights)


async def test_under_a_time_budget_a_round_does_not_wait_for_a_shard_that_plays_nothing(on_cores):
    config = on_cores(2, TICTACTOE, positions_per_iteration=50, concurrent_games=2, hidden_units=32)
    game = GameRecord(0, Examples.blank(10, len(TICTACTOE.initial_state()), 1), 0)
    net = random_net(TICTACTOE)
    with stand_in_shards([game], rates=[5_000, 0.001]):
        async with SelfPlayPool(net, config, Quota(is_timed=True)).running() as pool:
            rounds = [await pool.play_round(net) for _ in range(4)]
    numbers = [game.number for games in rounds for game in games]
    assert min(map(len, rounds)) >= 5 and set(Counter(numbers).values()) == {1} and not np.any(np.array(numbers) % 2)


@pytest.mark.parametrize(
    ("quota", "shares"),
    [(Quota(is_timed=True), [75, 25]), (Quota(), [50, 50]), (Quota(games=1_000, is_timed=True), [50, 50])],
)
def test_a_round_of_so_many_games_is_shared_by_speed_only_under_a_time_budget(quota, shares, monkeypatch):
    orders = []
    shards = [SimpleNamespace(speed=speed, order=orders.append) for speed in (3.0, 1.0)]
    monkeypatch.setattr("azasync.selfplay.workers.pool.Supervisor", Mock(side_effect=shards))
    net = random_net(TICTACTOE)
    SelfPlayPool(net, Config(games_per_iteration=100, num_workers=2), quota).order(net)
    assert [order.games for order in orders] == shares
