"""A signal ends `train` whatever it is doing. `bin/bench/stop.py` measures how soon."""

import asyncio
import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import Mock

import pytest

import azasync
from azasync.cli.terminal.console import FORCED_STOP, INTERRUPTED, on_stop_signal
from azasync.ranks.lockstep import Lockstep
from azasync.runs.store.checkpoints import CheckpointStore
from azasync.selfplay.workers import shard
from azasync.support import signals
from azasync.support.machine import run
from azasync.training.replay import Replay
from tests.helpers import QUICK, ROOT, wait_until

LOG = Path("run/log.jsonl")
FLAGS = "--run run --minutes 30 --workers 1 --set concurrent_games=2 --set num_simulations=4"
# On a busy machine a stop can be slow. These tests are of what it does, so the end of the process is put off.
PATIENT = "import azasync.support.signals as signals; signals.EXIT_SECONDS = 100;"


@contextmanager
def python(code, *arguments, **options):
    options = {"stderr": subprocess.PIPE, "text": True, **options}
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "TERM": "xterm"}
    with subprocess.Popen([sys.executable, "-c", code, *arguments], env=environment, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def trainer(game, before=PATIENT, **options):
    return python(f"{before}from azasync.cli.main import main; main()", "train", game, *FLAGS.split(), **options)


def test_a_terminal_that_closes_saves_the_run():
    near, far = pty.openpty()
    takes_terminal = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY); signals.INTERRUPT_SECONDS = 100;"
    terminal = {"stdin": far, "stdout": far, "stderr": far, "start_new_session": True}
    with trainer("tictactoe", PATIENT + takes_terminal, **terminal) as process:
        os.close(far)
        while not (LOG.exists() and '"round"' in LOG.read_text()):
            os.read(near, 1 << 16)
        os.close(near)
        assert process.wait(120) == 0
    assert azasync.load_net("run").provenance.games == json.loads(LOG.read_text().splitlines()[-1])["games"] > 0


def test_a_game_that_never_returns_is_interrupted_and_the_run_is_saved():
    with trainer("tests.runs.faulty:NeverReturns") as process:
        wait_until(Path("stuck").exists)
        process.terminate()
        _, err = process.communicate(timeout=120)
    assert process.returncode == INTERRUPTED and err.endswith("The run is saved in run\n") and "Traceback" not in err
    assert azasync.load_net("run").provenance.seconds > 1


def test_a_step_that_cannot_be_interrupted_ends_the_process_and_says_so():
    with trainer("tests.runs.faulty:CannotBeInterrupted", before="") as process:
        wait_until(Path("stuck").exists)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=120)
    assert process.returncode == INTERRUPTED and err.endswith(FORCED_STOP + "\n")
    net = azasync.load_net("run")
    net.game.failing = None
    assert azasync.train(net.game, run="run", games=1, settings=QUICK).provenance.games == net.provenance.games + 1


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(signals, "INTERRUPT_SECONDS", 0.01)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_one_ctrl_c_interrupts_a_function_whose_loop_is_held_up(impatient):
    async def work():
        signal.raise_signal(signal.SIGINT)
        wait_until(lambda: False, seconds=60)

    with pytest.raises(KeyboardInterrupt):
        run(work())


def test_ctrl_c_lets_a_save_end(impatient):
    steps = []

    async def work():
        with signals.uninterrupted():
            for _ in range(2):
                signal.raise_signal(signal.SIGINT)
                time.sleep(0.1)
            steps.append("saved")
        await asyncio.sleep(60)

    with pytest.raises(KeyboardInterrupt):
        run(work())
    assert steps == ["saved"]


def test_an_error_on_the_way_into_replay_leaves_the_checkpoint_that_has_those_games(monkeypatch):
    def stored_games(_lockstep=None):
        return CheckpointStore(Path("run/checkpoints")).load().manifest.provenance.games

    monkeypatch.setattr("azasync.runs.monitor.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(Lockstep, "wants_to_stop", stored_games)
    monkeypatch.setattr(Replay, "add", Mock(side_effect=MemoryError))
    with pytest.raises(azasync.AzasyncError, match="out of memory"):
        azasync.train("tictactoe", run="run", minutes=5, settings={**QUICK, "positions_per_iteration": 10**7})
    assert stored_games() > 0


@pytest.mark.parametrize(("before", "stops"), [(signal.SIG_DFL, True), (signal.SIG_IGN, False)], ids=["", "nohup"])
def test_sighup_stops_unless_it_is_ignored(before, stops):
    async def is_stopped():
        stop = asyncio.Event()
        with on_stop_signal(stop.set):
            signal.raise_signal(signal.SIGHUP)
            await asyncio.sleep(0.01)
        return stop.is_set()

    usual = signal.signal(signal.SIGHUP, before)
    try:
        assert run(is_stopped()) == stops
    finally:
        signal.signal(signal.SIGHUP, usual)


def test_the_time_limit_is_heard_while_games_are_still_being_started(monkeypatch):
    trees, new_tree = [], shard.new_tree
    monkeypatch.setattr(shard, "new_tree", lambda *given: trees.append(None) or new_tree(*given))
    azasync.train("tictactoe", minutes=1e-4, settings={**QUICK, "concurrent_games": 65_536})
    assert 1 < len(trees) < 30_000
