import errno
import json
import shutil
import subprocess
from pathlib import Path
from unittest.mock import Mock

import chess.pgn
import pytest
import torch

from azasync.arena.score import Rating, Score
from azasync.cli.bench import net_to_measure
from azasync.presets import Recipe
from azasync.runs.machine.bench import simulations_per_second
from azasync.runs.store.folder import RunFolder
from tests.helpers import CHESS, CONNECT4, RESNET, TICTACTOE, needs_stockfish, random_net

MATE = "7k/8/6K1/8/8/8/8/R7 w - - 0 1"
SMALL = "--workers", 1, "--set", "max_plies=10", "--set", "num_simulations=4"


def saved_games(path="games.pgn"):
    with open(path, encoding="utf-8") as file:
        return list(iter(lambda: chess.pgn.read_game(file), None))


@needs_stockfish
def test_the_first_three_commands_say_that_the_net_is_barely_trained_and_what_to_do(cli):
    results = [
        cli("train", "chess", "--games", 4, *SMALL),
        cli(
            "eval", "--opponent", "stockfish", "--elo", 1500, "--games", 2, "--time-per-move", 0.001, "--simulations", 2
        ),
        cli("play", "--level", "casual", stdin="e4\nquit\n"),
    ]
    for status, _, err in results:
        assert status == 0 and "barely trained" in err and "azasync train chess --minutes 5" in err
    assert "sparse net" in results[0].err and "Next: azasync eval" in results[0].err
    assert all(words in results[1].out for words in ("Stockfish 1", "0.001 s a move", "2 simulations", "95% interval"))


def test_report_draws_a_run_and_a_full_disk_keeps_the_last_picture(cli, monkeypatch):
    cli("train", "connect4", "--num-games", 4, *SMALL)
    status, out, _ = cli("report", "runs/connect4", "--games", 2, "--simulations", 2)
    assert status == 0 and out.count("Elo") == 2
    assert (picture := Path("runs/connect4/report.png").read_bytes()).startswith(b"\x89PNG")

    monkeypatch.setattr("os.fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    status, _, err = cli("report", "runs/connect4", "--games", 2, "--simulations", 1)
    assert status == 1 and "report.png: No space" in err and Path("runs/connect4/report.png").read_bytes() == picture


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's device that is always full")
def test_a_full_disk_is_reported_with_the_file_that_could_not_be_written(cli):
    Path("games.pgn").symlink_to("/dev/full")
    status, _, err = cli("eval", "--opponent", "random", "--games", 1, "--simulations", 2, "--pgn", "games.pgn")
    assert status == 1 and "cannot write games.pgn: No space" in err

    cli("train", "connect4", "--games", 2, *SMALL)
    log = RunFolder(Path("runs/connect4")).log
    log.unlink()
    log.symlink_to("/dev/full")
    status, _, err = cli("train", "connect4", "--games", 2, *SMALL)
    assert status == 1 and f"cannot write {log}: No space" in err


def test_bench_counts_simulations(cli):
    assert json.loads(cli("bench", "--workers", 1, "--seconds", 1, "--json").out)["simulations_per_second"] > 0


async def test_bench_waits_for_a_report_that_comes_after_its_time():
    net, config = net_to_measure(TICTACTOE, Recipe.read("tictactoe", changes={"num_workers": 1}), None)
    assert await simulations_per_second(net, config, seconds=0.001) > 0


def test_the_signature_repeats_and_notices_another_search(cli):
    signatures = [
        json.loads(cli("bench", "--game", "connect4", "--signature", "--json", "--set", setting).out)["signature"]
        for setting in ("c_puct=1.5", "c_puct=1.5", "gumbel_candidates=2")
    ]
    assert signatures[0] == signatures[1] != signatures[2]


def test_a_sequential_test_stops_as_soon_as_it_knows(cli):
    random_net(CONNECT4).save("net.safetensors")
    match = "eval", "--checkpoint", ".", "--opponent", "random", "--simulations", 50
    result = json.loads(cli(*match, "--sprt", 100, "--games", 400, "--json").out)
    assert (result["verdict"], result["wins"] + result["draws"] + result["losses"]) == ("stronger", 40)
    assert "undecided" in cli(*match, "--sprt", 10, "--games", 4).out
    for wrong in (["--sprt", 0], ["--sprt", "nan"], ["--sprt", 10, "--ladder"]):
        assert cli(*match, "--games", 4, *wrong).status
    assert "two games" in cli(*match, "--sprt", 10, "--games", 1).err


def test_eval_against_the_solver_fails_on_a_loss(cli):
    random_net(TICTACTOE).save("net.safetensors")
    for simulations, status in [(1, 1), (1500, 0)]:
        result = cli("eval", "--checkpoint", ".", "--simulations", simulations, "--games", 6, "--json")
        assert result.status == status == (json.loads(result.out)["losses"] > 0)


def test_eval_prints_no_negative_zero(cli, monkeypatch):
    monkeypatch.setattr(Score, "rating", Rating(-63.2, -126.0, -0.3))
    random_net(TICTACTOE).save("net.safetensors")
    result = cli("eval", "--checkpoint", ".", "--opponent", "random", "--simulations", 1, "--games", 2)
    assert "Elo difference -63 (95% interval -126 to +0)" in result.out


def test_pgn_holds_the_games_and_any_name(cli):
    name = 'my "best\\ net.safetensors'
    random_net(CHESS).save(name)
    cli("eval", "--checkpoint", name, "--opponent", "random", "--games", 2, "--simulations", 30, "--pgn", "games.pgn")
    cli("play", "--checkpoint", name, "--as", "black", "--simulations", 2, stdin="resign\n")
    games = saved_games()
    assert [game.errors for game in games] == [[]] * 3
    assert (games[2].headers["White"], games[2].headers["Result"]) == (f"azasync {name}", "1-0")
    assert all(game.headers["Result"] == game.end().board().result(claim_draw=True) for game in games[:2])
    if extract := shutil.which("pgn-extract") or shutil.which("/usr/games/pgn-extract"):
        checked = subprocess.run([extract, "-s", "games.pgn"], capture_output=True, text=True)
        assert (checked.stderr, checked.stdout.count("[Event")) == ("", 3)


def test_play_takes_hints_undos_and_wrong_moves(cli):
    typed = "undo\nRb1\nundo\nQh5\nhint\nra8\n"
    status, out, _ = cli("play", "--position", MATE, "--simulations", 10, stdin=typed)
    assert status == 0 and "\x1b" not in out and "[k]" in out
    for words in ("no move of yours", "The legal moves are: Kf5", "Hint: Ra8#", "You win: checkmate"):
        assert words in out
    assert [(str(game.mainline()), game.headers["Result"]) for game in saved_games()] == [("1. Ra8#", "1-0")]


def test_black_sees_the_board_from_its_own_side_and_the_end_of_input_saves(cli):
    out = cli("play", "--as", "black", "--level", "beginner").out
    assert out.index(" 1  R") < out.index(" 8  r") and " h  g  f " in out
    assert saved_games()[0].headers["Result"] == "*"


def test_the_board_is_coloured_on_a_terminal(cli, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    out = cli("play").out
    assert "\x1b[" in out and "♜" in out


@pytest.mark.parametrize(("game", "start", "move"), [(TICTACTOE, "1425", "3"), (CONNECT4, "121212", "1")])
def test_the_small_games_can_be_played(cli, game, start, move):
    random_net(game).save("net.safetensors")
    out = cli("play", "--checkpoint", ".", "--position", start, stdin=f"0\n{move}\n").out
    assert "'0' is not a legal move" in out and "[X]" in out and "You win." in out


def test_analyse_shows_priors_beside_visits(cli):
    out = cli("analyse", *MATE.split()).out
    assert "prior" in out and "visits" in out and "wins in 1" in out.splitlines()[3] and "Ra8#" in out.splitlines()[3]


def test_analyse_goes_past_a_bad_record_and_says_so_in_its_status(cli):
    Path("tests.epd").write_text(f"{MATE} bm Ra8;\nbad\n{MATE} bm Ra7;\nR6k/8/6K1/8/8/8/8/8 b\n")
    status, out, err = cli("analyse", "tests.epd", "--json")
    rows = [json.loads(line) for line in out.splitlines()]
    shown = [[row[key] for key in ("best", "value", "mate", "pv", "outcome")] for row in rows]
    assert shown == [["a1a8", 1, 1, ["a1a8"], None]] * 2 + [[None, -1, None, [], "checkmate"]]
    assert status == 1 and "tests.epd, line 2" in err and "Solved 1 of 2" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train", "Missing argument"),
        ("train go", "unknown game"),
        ("train chess --games 0", "above 0"),
        ("train chess --minutes nan", "above 0"),
        ("train chess --games many", "Invalid value for '--games'"),
        ("train chess --set n_blocks=2", "chess-classic"),
        ("train chess --set oops", "KEY=VALUE"),
        ("train chess --config gone.toml", "cannot read"),
        ("train chess --device tpu", "device"),
        ("eval --opponent solver", "only tictactoe"),
        ("eval --opponent minimax --elo 1500", "--elo has no effect"),
        ("eval --opponent minimax --depth 99", "at most"),
        ("eval --opponent nobody", "unknown opponent"),
        ("eval --opponent random --ladder", "--ladder needs"),
        ("eval --opponent random --games 0", "from 1 to"),
        ("eval --opponent random --pgn gone/games.pgn", "cannot write"),
        ("eval --checkpoint gone", "no net at"),
        ("play --as green", "white or black"),
        ("play --level 9", "unknown level"),
        ("play --simulations 0", "from 1 to"),
        ("analyse gone.pgn", "cannot read"),
        ("analyse 8/8/8/8/8/8/8/8 w", "impossible position"),
        ("report", "no run in"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(cli, arguments, message):
    status, out, err = cli(*arguments.split())
    (line,) = [line for line in err.splitlines() if not line.startswith("Net: ")]
    assert status and not out and line.startswith("error: ") and message in line
    assert not list(Path().iterdir())


def test_one_worker_of_a_match_is_one_thread_of_torch(cli):
    random_net(TICTACTOE, RESNET).save("resnet.safetensors")
    torch.set_num_threads(2)
    assert (
        cli("eval", "--checkpoint", "resnet.safetensors", "--opponent", "random", "--games", 2, "--workers", 1).status
        == 0
    )
    assert torch.get_num_threads() == 1


def test_why_shows_the_search_behind_the_nets_last_move_and_behind_yours(cli):
    typed = "why\n1\nwhy\nwhy me\nquit\n"
    out = cli("play", "--game", "tictactoe", "--checkpoint", "bundled", "--simulations", 200, stdin=typed).out
    _, early, nets, own = out.split("Your move: why")
    assert "no such move yet" in early and "azasync plays 5" in early
    assert "Before 5:" in nets and "after 200 simulations" in nets and "prior    visits        value  line" in nets
    assert "Before 1:" in own and "For x," in own and "\n  1 " in own
