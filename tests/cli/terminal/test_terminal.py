"""The training display, the end of `play`, and the piece values of `report`."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import chess.pgn
import pytest

import azasync
from azasync.cli.terminal.live_board import LiveBoard
from azasync.runs.budget import Budget
from azasync.runs.monitor import Monitor
from azasync.runs.store.folder import RunFolder
from azasync.runs.store.samples import Sample
from tests.helpers import CHESS, TICTACTOE
from tests.web.serving import finished_run


def test_an_evaluations_count_of_draws_is_not_shown_as_the_share_of_drawn_games():
    counters = {"seconds": 0, "games": 0, "positions": 0, "rounds": 0}
    run = SimpleNamespace(
        **counters, game=TICTACTOE, learner=Mock(steps=0), config=Mock(), folder=RunFolder(Path("run"))
    )
    monitor = Monitor(run, Budget(), Mock(), Mock())
    monitor.record("round", {"draws": 0.25})
    monitor.record("evaluation", {"wins": 5, "draws": 90, "losses": 5, "score": 0.5})
    assert monitor.progress(0.0).lines()[1:] == ["25% drawn", "evaluation 50%"]


def test_the_live_board_plays_a_game_to_its_end_and_then_takes_the_newest():
    board = LiveBoard(TICTACTOE, colour=False)
    first = Sample(number=0, seconds=1, result=1, actions=(0, 3, 1, 4, 2))
    assert board.next_frame(None) == []
    offered = [first, *[first.model_copy(update={"number": 7})] * 15]
    frames = ["\n".join(map(str, board.next_frame(newest))) for newest in offered]
    assert [frame.count("X") + frame.count("O") for frame in frames[:7]] == [0, 1, 2, 3, 4, 5, 5]
    assert frames[6].endswith("Game 1, played after 1 s: x wins") and "Game 8" in frames[-1]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_gets_the_live_board(cli, monkeypatch, is_terminal):
    monkeypatch.setattr("rich.console.Console.is_terminal", is_terminal)
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setattr("azasync.runs.monitor.TICK_SECONDS", 0.01)
    small = "--workers", 1, "--set", "num_simulations=4", "--set", "games_per_iteration=20"
    assert ("played after" in cli("train", "tictactoe", "--iterations", 4, *small).err) == is_terminal


@pytest.mark.parametrize(
    ("number", "simulations", "moves"), [(signal.SIGHUP, 1, 2), (signal.SIGTERM, 10**9, 1)], ids=["prompt", "search"]
)
def test_a_signal_ends_play_with_its_game_saved(number, simulations, moves):
    command = [sys.executable, "-u", "-m", "azasync", "play", "--simulations", str(simulations)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            os.write(process.stdin.fileno(), b"e4\n")
            assert any(("azasync plays" if moves == 2 else "Your move: e4") in line for line in process.stdout)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1 if moves == 2 else 3)
            process.stdout.close()  # As when the terminal is gone.
            process.send_signal(number)
            assert process.wait(30) == -number
        finally:
            process.kill()
    with open("games.pgn") as file:
        (game,) = iter(lambda: chess.pgn.read_game(file), None)
    assert (game.next().san(), game.end().ply(), game.headers["Result"]) == ("e4", moves, "*")


def test_report_gives_the_piece_values_of_each_chess_net(cli):
    finished_run(Path("run"), CHESS, azasync.load_net("bundled"))
    first, last, _ = cli("report", "run", "--games", 2, "--simulations", 1, "--output", "run.svg").out.splitlines()
    pawn, knight, bishop, rook, queen = map(float, re.findall(r"[a-z] (\d\.\d)", last))
    assert "values no piece yet" in first and pawn < min(knight, bishop) < rook < queen
    assert f"rook: {rook}" in Path("run.svg").read_text()
