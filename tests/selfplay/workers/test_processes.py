import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import azasync
from azasync import AzasyncError
from azasync.selfplay.workers import supervisor
from azasync.support.storage import below, read_arrays
from tests.helpers import QUICK, processes, same_weights, wait_until
from tests.runs.faulty import Faulty

TWO = {**QUICK, "num_workers": 2, "concurrent_games": 4, "positions_per_iteration": 50}
COMMAND = [sys.executable, "-m", "azasync", "train", "tictactoe", "--run", "run"]


def test_a_killed_shard_is_replaced_and_every_game_is_still_played(caplog):
    assert azasync.train(Faulty("SIGKILL", once=True), games=30, settings=TWO).provenance.games == 30
    assert "replacing a self-play shard: its process ended" in caplog.text


@pytest.mark.slow
def test_a_hung_shard_is_replaced(monkeypatch, caplog):
    monkeypatch.setattr(supervisor, "HANG_TICKS", 10)
    assert azasync.train(Faulty("SIGSTOP", once=True), games=30, settings=TWO).provenance.games == 30
    assert "it stopped answering" in caplog.text


def test_a_shard_that_keeps_failing_ends_the_run_with_its_error(monkeypatch):
    monkeypatch.setattr("azasync.selfplay.workers.shard.Shard._end_round", lambda _: 1 / 0)
    with pytest.raises(AzasyncError, match=r"keeps failing: ZeroDivisionError.*test_processes"):
        azasync.train("tictactoe", games=3, settings=QUICK)


@pytest.mark.parametrize("number", [signal.SIGTERM, pytest.param(signal.SIGKILL, marks=pytest.mark.slow)])
def test_a_signal_leaves_a_run_that_goes_on_and_no_process(number):
    trainer, log = subprocess.Popen([*COMMAND, "--minutes", "5", "--workers", "2"]), Path("run/log.jsonl")
    wait_until(lambda: log.exists() and '"round"' in log.read_text())
    shards = [str(pid) for pid, parent in processes("-A") if parent == trainer.pid]
    trainer.send_signal(number)
    assert trainer.wait() == (0 if number == signal.SIGTERM else -number) and len(shards) == 2
    wait_until(lambda: not processes("-p", ",".join(shards)))
    saved = azasync.load_net("run").provenance.games
    if number == signal.SIGTERM:
        assert saved == json.loads(log.read_text().splitlines()[-1])["games"] > 0
    assert azasync.train("tictactoe", run="run", games=2, settings=QUICK).provenance.games == saved + 2


def test_two_ranks_end_with_the_same_weights_and_one_goes_on_alone():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1]), "WORLD_SIZE": "2"}
    meeting["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    Path("run/rank-1").mkdir(parents=True)
    Path("run/rank-1/log.jsonl").write_text("of an older run")
    command = [*COMMAND, "--fresh", "--games", "61", "--workers", "1", "--set", "positions_per_iteration=60"]
    ranks = [subprocess.Popen(command, env={**os.environ, **meeting, "RANK": rank}) for rank in "01"]
    assert [rank.wait(120) for rank in ranks] == [0, 0]
    assert Path("run.old1/rank-1/log.jsonl").read_text() == "of an older run"
    first, second = (
        read_arrays(max(Path(f).glob("checkpoints/checkpoint-*")), "checkpoint") for f in ("run", "run/rank-1")
    )
    assert first[0]["provenance"]["steps"] > 1 and same_weights(below("learner", first[1]), below("learner", second[1]))
    assert azasync.train("tictactoe", run="run", games=2, settings=QUICK).provenance.games == 63
