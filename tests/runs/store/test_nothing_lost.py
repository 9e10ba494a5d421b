"""A run removes or replaces only what it wrote, and a folder of checkpoints serves only its own run."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import azasync
from azasync import AzasyncError
from azasync.games.chess.files.pgn import append_game
from azasync.presets import Recipe
from azasync.ranks.lockstep import Lockstep
from azasync.runs.run import Run
from azasync.runs.store.folder import RunFolder
from azasync.search.settings import SearchSettings
from azasync.support import storage
from tests.helpers import CHESS, QUICK, ROOT, TICTACTOE, random_net

OLD_RUN = ROOT / "tests/fixtures/format-1/sparse"
SHARED = {"checkpoint_dir": "big"}


def games_after(run, games, fresh=False, **settings):
    return azasync.train("tictactoe", run=run, games=games, fresh=fresh, settings=QUICK | settings).provenance.games


def open_run(folder):
    return Run(TICTACTOE, Recipe.read("tictactoe"), folder, "", Lockstep())


def store_old_run(run, checkpoints):
    """Lay a run of format 1 out as a `checkpoint_dir` did, and return its number of games."""
    shutil.copytree(OLD_RUN / "checkpoints", checkpoints)
    Path(run).mkdir(parents=True, exist_ok=True)
    shutil.copy(OLD_RUN / "net.safetensors", run)
    return azasync.load_net(run).provenance.games


def contents(folder):
    return [path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()]


def test_runs_of_one_name_share_a_checkpoint_dir_and_keep_apart():
    calls = [("a/x", 2), ("b/x", 5), ("a/x", 1), ("b/x", 1)]
    assert [games_after(run, games, **SHARED) for run, games in calls] == [2, 5, 3, 6]
    assert games_after("b/x", 1, fresh=True, **SHARED) == 1
    assert [games_after(run, 1, **SHARED) for run in ("a/x", "b/x.old1", "b/x")] == [4, 7, 2]


def test_a_run_finds_its_checkpoints_after_it_was_moved_copied_or_lost():
    games_after("a/x", 2, **SHARED)
    Path("a/x").rename("y")
    assert games_after("y", 1, **SHARED) == 3
    shutil.copytree("y", "z")
    assert [games_after(run, games, **SHARED) for run, games in [("z", 10), ("y", 1), ("z", 1)]] == [13, 4, 14]
    shutil.rmtree("y")
    assert games_after("y", 1, **SHARED) == 5


@pytest.mark.parametrize("checkpoint_dir", ["big", "runs", "~/x"])
def test_a_checkpoint_dir_of_format_1_goes_on_and_can_be_set_aside(checkpoint_dir):
    games = store_old_run("runs/x", f"{checkpoint_dir}/x")
    assert games_after("runs/x", 1, checkpoint_dir=checkpoint_dir) == games + 1
    assert not list(Path("runs/x").glob("net.kept*"))
    assert games_after("runs/x", 1, fresh=True, checkpoint_dir=checkpoint_dir) == 1
    assert games_after("runs/x.old1", 1, checkpoint_dir=checkpoint_dir) == games + 2
    assert sorted(path.name for path in Path("runs").glob("x*")) == ["x", "x.old1"]


@pytest.mark.parametrize("fresh", [False, True])
def test_checkpoints_of_format_1_are_left_whole_by_another_run_of_their_name(fresh):
    games = store_old_run("a/x", "big/x")
    assert games_after("b/x", 7, fresh=fresh, **SHARED) == (7 if fresh else games + 7)
    assert games_after("a/x", 1, **SHARED) == games + 1


def test_a_tilde_is_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    games_after(None, 2, log_dir="~/logs", checkpoint_dir="~/big")
    azasync.load_net("~/logs/tictactoe").save("~/mine.safetensors")
    assert list(Path("home/big/tictactoe").glob("checkpoint-*")) and Path("home/mine.safetensors").exists()
    assert [path.name for path in Path().iterdir()] == ["home"]


@pytest.mark.parametrize("checkpoint_dir", ["", "big"])
def test_fresh_moves_all_of_the_run_and_nothing_else(checkpoint_dir):
    games_after("x", 2, checkpoint_dir=checkpoint_dir)
    second = open_run(RunFolder(Path("x"), checkpoint_dir, rank=1))
    second.games = 9
    second.save()
    users = ["notes.txt", "report.png", "nets/best.safetensors", "nets/20250101.safetensors", "checkpoints/notes.txt"]
    users.append("events.out.tfevents.1700000000.host.1.0")
    for name in ("big/x/notes.txt", *(f"x/{name}" for name in users)):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("mine")
    RunFolder(Path("x"), checkpoint_dir).set_aside()
    left = {path.relative_to("x").as_posix() for path in Path("x").rglob("*") if path.is_file()}
    assert left - {".lock", ".state", "run-id"} == set(users)
    assert Path("x.old1/games.jsonl").exists() and Path("big/x/notes.txt").exists()
    assert [open_run(RunFolder(Path(run), checkpoint_dir, rank=1)).games for run in ("x", "x.old1")] == [0, 9]


def test_files_that_a_user_puts_in_a_run_outlast_training_and_change_nothing():
    games_after("x", 2)
    checkpoint = max(Path("x/checkpoints").glob("checkpoint-*")).read_bytes()
    random_net(TICTACTOE).save("other")
    net = Path("other").read_bytes()
    added = {
        "checkpoints/checkpoint-best.safetensors": checkpoint,
        "checkpoints/checkpoint-20250101.safetensors": checkpoint,
        "checkpoints/checkpoint-00000004.safetensors": net,
        "checkpoints/replay-00000005.safetensors": b"notes",
        "checkpoints/.download.partial": b"half",
        **{f"nets/{second:08d}.safetensors": net for second in range(4)},
    }
    for name, content in added.items():
        Path("x", name).write_bytes(content)
    assert [games_after("x", 1) for _ in range(3)] == [3, 4, 5]
    assert {name: Path("x", name).read_bytes() for name in added} == added


@pytest.mark.parametrize("while_training", [False, True])
def test_a_net_that_is_copied_over_the_runs_is_kept(while_training, caplog):
    games_after("x", 2)
    own = azasync.load_net("x")
    edited = replace(own, weights={name: 2 * array for name, array in own.weights.items()})
    for number, net in enumerate([random_net(TICTACTOE), edited], 1):
        net.save("mine")
        run = open_run(RunFolder(Path("x")))
        shutil.copyfile("mine", "x/net.safetensors")
        (run if while_training else open_run(RunFolder(Path("x")))).save()
        assert Path(f"x/net.kept{number}.safetensors").read_bytes() == Path("mine").read_bytes()
        assert f"net.kept{number}" in caplog.text
    assert games_after("x", 1) == 3 and len(list(Path("x").glob("net.kept*"))) == 2


def test_a_net_is_kept_if_its_play_was_tuned_but_not_if_the_usual_settings_have_changed(monkeypatch):
    games_after("x", 2)
    monkeypatch.setattr("azasync.nets.net.settings_for_play", lambda *_: SearchSettings(c_puct=3))
    games_after("x", 1)
    assert not list(Path("x").glob("net.kept*"))
    replace(azasync.load_net("x"), own_settings=SearchSettings(c_puct=2)).save("x/net.safetensors")
    games_after("x", 1)
    assert azasync.load_net("x/net.kept1.safetensors").play_settings.c_puct == 2


def test_a_change_to_a_continued_run_is_announced_once(caplog):
    caplog.set_level("WARNING", "azasync")
    games_after("x", 1, learning_rate=0.5)
    assert not caplog.text
    games_after("x", 1, learning_rate=0.25)
    assert "changes learning_rate from 0.5 to 0.25. The run keeps that in later calls" in caplog.text
    caplog.clear()
    games_after("x", 1)
    assert not caplog.text


def test_a_file_that_could_not_be_read_back_is_not_written(monkeypatch):
    games_after("x", 2)
    before = contents("x/checkpoints")
    run = open_run(RunFolder(Path("x")))
    monkeypatch.setattr(storage, "MAX_FILE_BYTES", 1_000)
    with pytest.raises(AzasyncError, match="may have at most"):
        run.save()
    assert contents("x/checkpoints") == before


@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.parametrize("name", ["games.jsonl", "log.jsonl", "net.safetensors"])
def test_a_users_file_with_a_runs_name_is_neither_written_to_nor_moved(name, fresh):
    Path("x").mkdir()
    Path("x", name).write_text('{"number": 1, "event": "mine"}\n')
    with pytest.raises(AzasyncError, match=f"{name} is not a file of azasync's"):
        games_after("x", 1, fresh)
    assert contents(".") == [b'{"number": 1, "event": "mine"}\n']


def test_a_smaller_replay_can_be_set_back():
    for _ in range(3):
        games_after("x", 10)
    for _ in range(3):
        games_after("x", 2, replay_buffer_capacity=20, min_buffer_size=1)
    games_after("x", 1, replay_buffer_capacity=10_000)
    run = open_run(RunFolder(Path("x")))
    assert len(run.replay) >= run.positions > 100


def test_a_full_disk_leaves_no_half_game():
    resource = pytest.importorskip("resource")
    game = Path("games.pgn"), CHESS.parse_position("startpos moves e4"), "A", "B", "Test", 1, "*"
    append_game(*game)
    before, limits = Path("games.pgn").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 40, limits[1]))
    try:
        with pytest.raises(AzasyncError, match=r"cannot write games\.pgn"):
            append_game(*game)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path("games.pgn").read_bytes() == before
