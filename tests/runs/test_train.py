import json
import logging
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import azasync
from azasync import AzasyncError
from azasync.runs.monitor import Monitor
from azasync.runs.store.folder import RunFolder
from tests.helpers import QUICK, RESNET, SPARSE, random_net, same_weights

RUN = Path("runs/tictactoe")


def train(game="tictactoe", settings=None, **options):
    return azasync.train(game, settings={**QUICK, **(settings or {})}, **options)


def entries(event):
    return [entry for line in (RUN / "log.jsonl").open() if (entry := json.loads(line))["event"] == event]


@pytest.mark.parametrize("game", ["tictactoe", "connect4", "chess", "othello:Othello"])
@pytest.mark.parametrize("architecture", [SPARSE, RESNET], ids=["sparse", "resnet"])
@pytest.mark.parametrize(("search", "inference"), [("puct", "central"), ("gumbel", "shards")])
def test_gradients_reach_either_net_with_either_search_on_every_game(game, architecture, search, inference):
    shape = architecture.model_dump(exclude_unset=True)
    net = train(game, {**shape, "search": search, "inference": inference, "max_plies": 4, "weight_decay": 0}, games=3)
    assert net.provenance.games == 3 and net.provenance.steps > 0
    first = random_net(net.game, net.architecture, seed=42).weights
    unchanged = [name for name, array in net.weights.items() if array.ndim > 1 and np.array_equal(array, first[name])]
    assert not unchanged


@pytest.mark.parametrize("workers", [1, 2])
def test_the_same_seed_gives_the_same_weights(workers):
    settings = {"num_workers": workers, "positions_per_iteration": 100, "concurrent_games": 8}
    first, second = (train("chess", settings, games=41, run=name) for name in "ab")
    assert first.provenance.games == 41 and same_weights(first.weights, second.weights)


def test_another_seed_gives_other_weights():
    first, second = (train(settings={"seed": seed}, games=5, run=str(seed)) for seed in (1, 2))
    assert not same_weights(first.weights, second.weights)


def test_shards_feed_a_central_net():
    settings = {"num_workers": 2, "inference": "central", "positions_per_iteration": 60, "concurrent_games": 6}
    assert train("connect4", settings, games=40).provenance.games == 40


def test_a_classic_round_has_its_games_and_steps_and_waits_for_enough_positions():
    settings = {"n_blocks": 1, "games_per_iteration": 5, "training_steps_per_iteration": 3, "min_buffer_size": 46}
    net = train(settings=settings, config="tictactoe-classic", iterations=3)
    assert (net.provenance.games, net.provenance.steps) == (15, 6)


def test_a_call_that_ends_below_the_least_replay_still_learns_once():
    assert train(settings={"min_buffer_size": 10_000}, games=4).provenance.steps > 0


def test_minutes_end_a_round_that_would_never_end(monkeypatch):
    update = Monitor.update

    def end_the_minute_after_a_game(monitor, pool):  # On a real clock, a slow machine might finish none.
        if pool.uncollected():
            monitor.elapsed = 60.0
            monitor.run.lockstep._deadline -= 60
        update(monitor, pool)

    monkeypatch.setattr(Monitor, "elapsed", 0.0)
    monkeypatch.setattr(Monitor, "update", end_the_minute_after_a_game)
    net = train(settings={"positions_per_iteration": 10**7, "batch_size": 4096}, minutes=1)
    assert net.provenance.games > 0 and net.provenance.steps > 0


def test_a_run_is_logged_as_json_lines_and_for_tensorboard():
    train(settings={"eval_interval": 2, "eval_games": 6, "games_per_iteration": 4}, iterations=3)
    assert [entry["wins"] + entry["draws"] + entry["losses"] for entry in entries("evaluation")] == [6]
    last = entries("round")[-1]
    assert (last["games"], last["rounds"]) == (12, 3)
    scalar = EventAccumulator(str(RUN)).Reload().Scalars("round/policy_loss")[-1]
    assert (scalar.step, scalar.value) == (last["positions"], pytest.approx(last["policy_loss"], abs=1e-4))


def test_evaluation_is_skipped_with_a_warning_without_stockfish(monkeypatch, caplog):
    monkeypatch.setenv("STOCKFISH", "missing")
    assert train("chess", {"eval_interval": 1, "games_per_iteration": 2}, iterations=1).provenance.games == 2
    assert "evaluation is skipped" in caplog.text


def test_evaluation_is_cut_off(caplog):
    train("connect4", {"eval_interval": 1, "eval_seconds": 1e-6, "games_per_iteration": 2}, iterations=1)
    assert "within eval_seconds" in caplog.text


def test_a_run_keeps_its_settings_and_takes_changes():
    train(settings={"hidden_units": 8, "td_lambda": 0.5}, games=3)
    net = azasync.train("tictactoe", games=4, settings={"learning_rate": 0.01, "num_workers": 1})
    kept = {key: net.provenance.config[key] for key in ("hidden_units", "td_lambda", "learning_rate")}
    assert (net.provenance.games, kept) == (7, {"hidden_units": 8, "td_lambda": 0.5, "learning_rate": 0.01})


def test_what_cannot_change_is_refused_by_name():
    train(games=2)
    with pytest.raises(AzasyncError, match="hidden_units cannot change"):
        train(settings={"hidden_units": 9}, games=2)
    with pytest.raises(AzasyncError, match="run of tictactoe, not connect4"):
        train("connect4", games=2, run=RUN)


def test_fresh_sets_the_old_run_aside_but_not_for_bad_settings(caplog):
    caplog.set_level(logging.INFO)
    train(games=5)
    with pytest.raises(AzasyncError, match="lower replay_buffer_capacity"):
        train("chess", {"replay_buffer_capacity": 10**9, "policy_top_k": 1000}, games=2, fresh=True, run=RUN)
    assert train(games=2, fresh=True).provenance.games == 2
    assert train(games=1, run="runs/tictactoe.old1").provenance.games == 6
    assert "tictactoe.old1" in caplog.text


def test_a_second_trainer_is_refused():
    with RunFolder(RUN).locked(), pytest.raises(AzasyncError, match="another trainer"):
        train(games=2)


def test_log_dir_and_checkpoint_dir_move_the_files():
    places = {"log_dir": "logs é", "checkpoint_dir": "big disk"}
    assert [train(settings=places, games=2).provenance.games for _ in range(2)] == [2, 4]
    assert Path("logs é/tictactoe/net.safetensors").exists() and list(Path("big disk/tictactoe").glob("checkpoint-*"))
    with pytest.raises(AzasyncError, match="has no checkpoint"):
        train(settings={"log_dir": "logs é"}, games=2)


async def test_training_works_inside_a_running_loop():
    assert train(games=2).provenance.games == 2
