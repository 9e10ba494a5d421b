from pathlib import Path

import numpy as np
import pytest

from azasync import AzasyncError
from azasync.presets import Recipe
from azasync.ranks.lockstep import Lockstep
from azasync.runs.run import Run
from azasync.runs.store.folder import RunFolder
from azasync.selfplay.examples import Examples, GameRecord
from tests.helpers import TICTACTOE

CHECKPOINTS = Path("run/checkpoints")


def open_run(**settings):
    return Run(TICTACTOE, Recipe.read("tictactoe", None, settings), RunFolder(Path("run")), "", Lockstep())


def game(start, stop):
    return GameRecord(0, Examples.blank(stop - start, 9, 9)._replace(values=np.arange(start, stop, dtype="f")), 0)


def add(run, record):
    run.replay.add([record])
    run.count([record])


def held(run):
    return run.replay.ring.newest(10**6).values.tolist()


def save_three_times():
    run = open_run()
    for start in (0, 10, 20):
        add(run, game(start, start + 10))
        run.save()


def damage(path):
    content = bytearray(path.read_bytes())
    content[-3] ^= 4
    path.write_bytes(content)


def test_games_of_an_open_round_are_saved_and_counted_once():
    run = open_run()
    add(run, game(0, 5))
    run.save(open_games=[game(5, 8)])
    for _ in range(2):
        run = open_run()
        assert (held(run), run.games, run.positions) == (list(range(8)), 2, 8)
        run.save()
    assert not list(Path("run").glob("net.kept*"))


def test_a_save_writes_only_new_positions_and_disk_use_is_bounded():
    run = open_run(replay_buffer_capacity=25)
    for start in range(0, 200, 10):
        add(run, game(start, start + 10))
        run.save()
    assert len({path.stat().st_size for path in CHECKPOINTS.glob("replay-*")}) == 1
    assert (len(list(CHECKPOINTS.glob("checkpoint-*"))), len(list(CHECKPOINTS.glob("replay-*")))) == (2, 4)
    assert held(open_run()) == list(range(175, 200))


def test_a_damaged_checkpoint_is_named_and_the_one_before_it_is_used(caplog):
    save_three_times()
    damage(newest := max(CHECKPOINTS.glob("checkpoint-*")))
    run = open_run()
    assert held(run) == list(range(20)) and newest.name in caplog.text
    run.save()
    assert held(open_run()) == list(range(20))


def test_a_damaged_chunk_is_named_and_costs_only_its_own_positions(caplog):
    save_three_times()
    damage(oldest := min(CHECKPOINTS.glob("replay-*")))
    assert held(open_run()) == list(range(10, 30)) and oldest.name in caplog.text


def test_with_no_good_checkpoint_there_is_no_silent_fresh_start():
    save_three_times()
    for path in CHECKPOINTS.glob("checkpoint-*"):
        damage(path)
    with pytest.raises(AzasyncError, match="no older checkpoint is left"):
        open_run()
