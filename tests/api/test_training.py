"""Following a run from Python, awaiting it, and choosing its optimiser."""

import asyncio

import pytest

import azasync
from tests.helpers import QUICK, open_run

ROUNDS = {**QUICK, "positions_per_iteration": 50}


def test_progress_is_printed_unless_it_is_unwanted(monkeypatch, capsys, caplog):
    caplog.set_level("WARNING", "azasync")
    monkeypatch.setattr("azasync.api.training.LOG_SECONDS", 0)
    for quiet in False, True:
        azasync.train("tictactoe", minutes=0.01, settings=ROUNDS, quiet=quiet)
        assert ("positions" in capsys.readouterr().err) != quiet


async def test_training_can_be_awaited_and_a_cancelled_run_is_saved():
    assert (await azasync.train_async("tictactoe", games=3, settings=ROUNDS, run="run")).provenance.games == 3
    rounds = []
    task = asyncio.create_task(
        azasync.train_async("tictactoe", minutes=10, settings=ROUNDS, run="run", on_round=rounds.append)
    )
    while not (rounds or task.done()):
        await asyncio.sleep(0.01)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert azasync.load_net("run").provenance.games >= rounds[0].games > 3


def test_sgd_learns_and_a_run_can_change_its_optimiser():
    def moments():
        return {key.rpartition("/")[2] for key in open_run("run").learner.state() if key.startswith("optimizer/")}

    sgd = {**ROUNDS, "optimizer": "sgd", "learning_rate": 0.02, "weight_decay": 1e-4, "warmup_steps": 0}
    net = azasync.train("tictactoe", games=600, settings=sgd, run="run")
    assert moments() == {"momentum_buffer"} and azasync.play_match(net, "random", simulations=1).score > 0.65
    azasync.train("tictactoe", games=20, settings={**ROUNDS, "optimizer": "adamw"}, run="run")
    assert moments() == {"step", "exp_avg", "exp_avg_sq"}
