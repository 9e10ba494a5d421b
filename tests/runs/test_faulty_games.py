"""A game that goes wrong after `check_game` has passed it gets an error that names it: no crash, and no hang."""

import asyncio
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import azasync
from azasync import AzasyncError, Position
from azasync.games.own import faults
from azasync.runs.store.folder import RunFolder
from azasync.support.signals import exit_if_unheard
from azasync.training.learner import Learner
from tests.helpers import QUICK, RESNET, SPARSE, random_net
from tests.nim import STICKS, Nim
from tests.runs import faulty

RAISED = r"\.{} raised EOFError\('the table is short'\) \(.*faulty.py, line \d+\)"


def train(game, games=300, **settings):
    return azasync.train(game, run="run", games=games, settings=QUICK | settings)


def test_a_game_may_fill_the_same_array_again_and_again():
    states = np.arange(1, 6)[:, None]
    assert np.array_equal(faulty.ReusesItsArray().planes(states), Nim().planes(states))


@pytest.mark.parametrize("architecture", [SPARSE, RESNET], ids=["sparse", "resnet"])
@pytest.mark.parametrize(
    ("method", "result", "message"),
    [
        ("encode", np.ones((1, 200, 300)), "encode must always return the shape"),
        ("encode", 1, "encode must always return the shape"),
        ("encode", np.full((1, 1, STICKS + 1), np.nan), "encode must return finite numbers"),
        ("apply", np.array([1, 2]), "apply must return the shape"),
        ("apply", 1, "apply must return the shape"),
        ("legal_actions", None, "raised TypeError"),
        ("key", 2**70, "raised OverflowError"),
    ],
)
def test_a_wrong_result_in_a_rare_state_never_reaches_a_kernel(method, result, message, architecture):
    def late(self, state, *action):
        return result if state[0] == 5 else getattr(Nim, method)(self, state, *action)

    game = type("Late", (Nim,), {method: late})()
    with pytest.raises(AzasyncError, match=f"Late.*{message}"):
        azasync.search_position(Position.start(game, np.array([6])), random_net(game, architecture), 50)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_game_that_raises_in_self_play_ends_the_run_with_its_error(workers, monkeypatch):
    monkeypatch.setattr("azasync.selfplay.workers.supervisor.MAX_DEATHS", 3 if workers == 1 else 1)
    with pytest.raises(AzasyncError, match="RaisesEof" + RAISED.format("apply")):
        train(faulty.RaisesEof(), num_workers=workers)


def test_a_game_that_raises_in_the_learner_is_named_and_the_run_is_saved(monkeypatch):
    game, step = faulty.FailsLate(), Learner.step
    game.failing = None

    def break_the_game_first(*arguments):
        game.failing = "encode" if Path("run/net.safetensors").exists() else None
        return step(*arguments)

    monkeypatch.setattr(Learner, "step", break_the_game_first)
    with pytest.raises(AzasyncError, match="^FailsLate" + RAISED.format("encode")):
        train(game, games=5)
    game.failing = None
    assert azasync.load_net("run", game).provenance.games == 5


@pytest.mark.parametrize(("late", "message"), [(lambda _: 1 / 0, "raised ZeroDivisionError"), (np.ravel, "the shape")])
def test_a_symmetry_that_goes_wrong_in_the_learner_is_named(late, message):
    def transform(states):
        return late(states) if len(states) > 2 else states

    game = type("Turned", (Nim,), {"symmetries": lambda _: [azasync.Symmetry(transform, np.arange(3))]})()
    with pytest.raises(AzasyncError, match=f"a symmetry's transform .*{message}"):
        train(game, games=5)


@pytest.mark.parametrize(
    ("game", "arguments", "method"),
    [
        (faulty.RaisesEof, ["eval", "--games", 20, "--simulations", 100], "apply"),
        (faulty.RaisesInItsNotation, ["analyse", "1"], "action_label"),
        (faulty.RaisesInItsNotation, ["play", "--as", "o"], "action_label"),
    ],
)
def test_a_game_that_raises_in_a_command_gets_one_line(cli, game, arguments, method):
    random_net(game(), SPARSE.model_copy(update={"encoding": "planes"})).save("net.safetensors")
    status, _, err = cli(*arguments, "--checkpoint", ".")
    assert status == 1 and err.splitlines()[-1].startswith(f"error: {game.__name__}.{method} raised EOFError")


@pytest.mark.parametrize(
    "work", [train, lambda game: azasync.play_match(random_net(game), simulations=100)], ids=["train", "match"]
)
def test_a_game_that_never_returns_is_named(work, monkeypatch):
    monkeypatch.setattr(faults, "TICK_SECONDS", 0.05)
    monkeypatch.setattr(faults, "STUCK_TICKS", 20)
    with pytest.raises(AzasyncError, match=r"NeverReturns\.apply has not returned for 1 s"):
        work(faulty.NeverReturns())


@pytest.mark.parametrize(
    "watched", [faults.plain_errors, lambda: exit_if_unheard([signal.SIGINT], print, 1)], ids=["games", "signals"]
)
async def test_no_watching_thread_is_left_to_free_tensors_while_python_exits(watched):
    before = set(threading.enumerate())
    with watched():
        await asyncio.sleep(0.01)
        (watcher,) = set(threading.enumerate()) - before
    assert not watcher.is_alive()


def test_a_game_that_cannot_be_pickled_gets_one_worker_and_cannot_have_two():
    with pytest.raises(AzasyncError, match="can be pickled, and CannotBePickled cannot"):
        train(faulty.CannotBePickled(), num_workers=2)
    assert not RunFolder(Path("run")).path.exists()
    assert train(faulty.CannotBePickled(), games=2, num_workers=0).provenance.config["num_workers"] == 1


def test_a_game_that_a_worker_cannot_load_gets_one_error(capfd):
    with pytest.raises(AzasyncError, match=r"a worker cannot load the game .*EOFError.*--workers 1"):
        train(faulty.CannotBeUnpickled(), num_workers=2)
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize(("before", "after"), [(1, 2), (2, 3), (2, 1)])
def test_a_run_is_not_continued_with_states_of_another_width(before, after):
    def nim(width):
        return type("Wide", (Nim,), {"initial_state": lambda _: np.full(width, STICKS)})()

    train(nim(before), games=2)
    files = {path: path.read_bytes() for path in Path("run").rglob("*.safetensors")}
    with pytest.raises(AzasyncError, match=f"a state had {before} numbers, and now has {after}"):
        train(nim(after), games=2)
    assert {path: path.read_bytes() for path in Path("run").rglob("*.safetensors")} == files


@pytest.mark.parametrize(
    "place", ["training.learner.Learner.apply_gradients", "selfplay.workers.shard.Shard._end_round"]
)
@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_running_out_of_memory_gets_one_line(cli, monkeypatch, library, place):
    monkeypatch.setattr(f"azasync.{place}", lambda *_: __import__(library).empty(2**57))
    status, _, err = cli("train", "tictactoe", "--games", 2, "--workers", 1)
    assert status == 1 and err.splitlines()[-1].startswith("error: out of memory: ") and "warning" not in err


def test_games_are_still_watched_after_a_stop_that_came_as_the_watcher_started(monkeypatch):
    def interrupted(_thread):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(threading.Thread, "start", interrupted)
        with faults.plain_errors():
            pass
    before = set(threading.enumerate())
    with faults.plain_errors():
        assert set(threading.enumerate()) - before
