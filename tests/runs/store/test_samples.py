from pathlib import Path

import numpy as np
import pytest

import azasync
from azasync.runs.store.folder import RunFolder
from azasync.runs.store.samples import SampleKeeper, read_samples
from azasync.selfplay.examples import GameRecord
from tests.helpers import QUICK, TICTACTOE

FILE = Path("games.jsonl")


def offer(keeper, seconds):
    keeper.offer([GameRecord(number, None, 0, [4, 0]) for number in range(10)], seconds)


def test_a_week_leaves_a_bounded_sample_with_its_first_seconds_its_last_and_no_gap_between():
    keeper, most = SampleKeeper(FILE, 0), 0
    for seconds in np.geomspace(1, 7 * 24 * 3600, 1500):
        offer(keeper, seconds)
        most = max(most, len(keeper.samples))
    times = np.array([sample.seconds for sample in read_samples(FILE)])
    assert len(times) == len(keeper.samples) and most <= 530
    assert (times[0], times[-1]) == (1, 7 * 24 * 3600) and ((1 + times[1:]) / (1 + times[:-1])).max() < 1.35


def test_no_more_than_two_games_a_second_are_taken():
    keeper = SampleKeeper(FILE, 0)
    for tick in range(161):
        offer(keeper, tick / 16)
    assert len(read_samples(FILE)) == 4 + 20


def test_a_continued_run_drops_half_a_line_and_the_games_that_a_crash_undid():
    keeper = SampleKeeper(FILE, 0)
    for seconds in (10, 20):
        offer(keeper, seconds)
    FILE.write_bytes(FILE.read_bytes()[:-9])
    offer(SampleKeeper(FILE, 15), 17)
    assert [sample.seconds for sample in read_samples(FILE)] == [10] * 4 + [17] * 4


def test_training_keeps_whole_games_with_their_results():
    azasync.train("tictactoe", games=30, run="run", settings=QUICK)
    samples = read_samples(RunFolder(Path("run")).games)
    assert len(samples) >= 4
    for sample in samples:
        end = sample.end(TICTACTOE)
        assert sample.result == end.result * (-1) ** end.mover


@pytest.mark.parametrize(
    ("edit", "is_kept"),
    [
        (lambda text: text + '{"number":3,"sec', False),
        (lambda text: text + "My notes\n", True),
        (lambda text: text.replace("}", ',"note":"fine"}', 1), True),
    ],
    ids=["half a line", "a line", "a key"],
)
def test_what_a_user_has_added_to_the_sample_is_kept(edit, is_kept):
    offer(SampleKeeper(FILE, 0), 1)
    edited = edit(FILE.read_text())
    FILE.write_text(edited)
    offer(SampleKeeper(FILE, 1), 2)
    assert [path.read_text() for path in Path().glob("*.kept*")] == [edited] * is_kept
