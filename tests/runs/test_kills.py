import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import azasync
from azasync.pretraining.held_out import is_held_out
from azasync.runs.store.checkpoints import CheckpointStore
from azasync.training.replay import RingBuffer
from tests.experiments.test_experiment import DESIGN
from tests.helpers import open_run, processes, wait_until
from tests.pretraining.test_recorded_games import random_games, read

CHECKPOINTS = Path("run/checkpoints")
SAVES_OFTEN = (
    "import azasync.runs.monitor as monitor; monitor.CHECKPOINT_SECONDS = 0;"
    "settings = {'num_workers': 2, 'concurrent_games': 8, 'max_plies': 12, 'positions_per_iteration': 500};"
    "import azasync; azasync.train('chess', run='run', minutes=30, settings=settings)"
)


def saves():
    return max((int(path.stem[-8:]) for path in CHECKPOINTS.glob("checkpoint-*")), default=0)


def is_saving():
    return any(path for folder in (Path("run"), CHECKPOINTS) for path in folder.glob(".*.partial"))


def wait_for_saves(count):
    goal = saves() + count
    wait_until(lambda: saves() >= goal)


def wait_for_new_positions():
    """Returns how many a checkpoint then counts."""

    def counted():
        return CheckpointStore(CHECKPOINTS).load().manifest.provenance.positions

    before = counted()
    wait_until(lambda: counted() > before)
    return counted()


def stored_positions():
    """How many the last checkpoint counts. Its replay must hold them all."""
    store, replay = CheckpointStore(CHECKPOINTS), RingBuffer(3_000_000, 12, 16)
    store.fill(replay, checkpoint := store.load())
    positions = int(replay.newest(len(replay)).has_policy.sum())  # The other examples are from inside the trees.
    assert positions == checkpoint.manifest.provenance.positions
    return positions


@pytest.mark.slow
def test_sixty_kills_at_random_moments_lose_no_checkpoint_and_leave_nothing_behind(caplog):
    rng, stored, mid_save, shared_memory = random.Random(0), [0], 0, set(Path("/dev/shm").glob("*"))
    for _ in range(30):
        trainer = subprocess.Popen([sys.executable, "-c", SAVES_OFTEN])
        wait_for_saves(2)
        saved = wait_for_new_positions()
        time.sleep(2 * rng.random())
        shards = [pid for pid, parent in processes("-A") if parent == trainer.pid]
        os.kill(rng.choice(shards), signal.SIGKILL)
        wait_for_saves(rng.randint(2, 12))
        shards += [pid for pid, parent in processes("-A") if parent == trainer.pid]
        assert len(set(shards)) == 3

        if rng.random() < 0.5:
            time.sleep(rng.random())
        else:
            while not is_saving():
                assert trainer.poll() is None
        trainer.kill()
        assert trainer.wait() == -signal.SIGKILL
        mid_save += is_saving()
        wait_until(lambda: not processes("-p", ",".join(map(str, shards))), seconds=10)  # noqa: B023
        stored.append(stored_positions())
        assert stored[-2] < saved <= stored[-1]
    print(f"{mid_save} kills came in the middle of a save; positions stored: {stored}")
    assert mid_save >= 5
    assert not caplog.records and set(Path("/dev/shm").glob("*")) == shared_memory


@pytest.mark.slow
def test_fifty_kills_of_pretraining_lose_no_game_and_repeat_none():
    games = random_games(8_000, plies=20)
    Path("games.pgn").write_text("".join(games))
    code = "import azasync.runs.monitor as m; m.CHECKPOINT_SECONDS = 0; from azasync.cli.main import main; main()"
    flags = ["pretrain", "chess", "--pgn", "games.pgn", "--run", "run", "--workers", "1", "--passes", "1"]
    slow = ["--set", "positions_per_iteration=100", "--set", "pretrain_reuse=100"]
    rng, stored = random.Random(0), [0]
    for _ in range(50):
        with subprocess.Popen([sys.executable, "-c", code, *flags, *slow]) as trainer:
            wait_for_saves(1)
            wait_for_new_positions()
            time.sleep(rng.random() / 2)
            trainer.kill()
        stored.append(stored_positions())
    subprocess.run([sys.executable, "-c", code, *flags, "--set", "pretrain_reuse=1"], check=True)
    expected = [game.examples.states for game in read("".join(games)).games if not is_held_out(game)]
    assert stored == sorted(set(stored))
    assert np.array_equal(open_run("run").replay.ring.newest(10**6).states, np.concatenate(expected))


def steps_done(folder):
    """The checkpoints, marks and results of an experiment's runs."""
    names = "checkpoints/checkpoint-*", "trained", "matches.json"
    return {path for name in names for path in folder.glob(f"*/seed-*/{name}")}


def kill_experiment(folder, rng):
    """Start or continue it, and kill it after a random time. False if it finished first."""
    command = [sys.executable, "-m", "azasync", "experiment", "trial.toml", "--folder", folder, "--workers", "1"]
    environment = {**os.environ, "PYTHONPATH": str(Path.cwd())}
    earlier = steps_done(folder)
    with subprocess.Popen(command, env=environment, start_new_session=True) as experiment:
        if rng.random() < 0.8:  # The other kills come while it starts.
            wait_until(lambda: steps_done(folder) - earlier or experiment.poll() is not None)
        time.sleep(2 * rng.random())
        if experiment.poll() is not None:
            assert experiment.returncode == 0
            return False
        children = ",".join(str(pid) for pid, parent in processes("-A") if parent == experiment.pid)
        rng.choice([os.kill, os.killpg])(experiment.pid, signal.SIGKILL)
    wait_until(lambda: not children or not processes("-p", children), seconds=10)
    assert experiment.returncode in (0, -signal.SIGKILL)
    return experiment.returncode != 0


@pytest.mark.slow
def test_thirty_kills_of_experiments_lose_nothing_and_change_no_verdict():
    Path("trial.toml").write_text(DESIGN)
    # By this file, the processes that train save often too.
    Path("sitecustomize.py").write_text("import azasync.runs.monitor as m; m.CHECKPOINT_SECONDS = 0")
    rng, kills, rounds, finished = random.Random(0), [], {}, {}
    while sum(kills) < 30:
        folder, was_killed = Path(f"trial-{len(kills)}"), True
        kills.append(0)
        while was_killed:
            was_killed = kill_experiment(folder, rng)
            kills[-1] += was_killed
            for run in folder.glob("*/seed-*"):
                checkpoint = CheckpointStore(run / "checkpoints").load()
                before, rounds[run] = rounds.get(run, 0), checkpoint.manifest.rounds if checkpoint else 0
                assert rounds[run] >= before
                for file in [run / "net.safetensors", *run.glob("matches.json")] * (run / "trained").exists():
                    assert finished.setdefault(file, file.read_bytes()) == file.read_bytes()
        arms = azasync.experiment("trial.toml", folder, workers=1)
        assert [arm.verdict for arm in arms[1:]] == ["within the noise", "weaker"]
    print(f"The kills of each experiment: {kills}")
    assert list(rounds.values()) == [12] * 9 * len(kills)
