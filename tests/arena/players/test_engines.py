import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from azasync.arena.players import uci as uci_player
from azasync.arena.players import uci_options
from azasync.arena.players.programs import is_engine
from azasync.arena.players.strength import Strength
from azasync.arena.players.uci import EnginePlayer
from tests.helpers import needs_stockfish

MATE_IN_TWO = "kbK5/pp6/1P6/8/8/8/8/R7 w"
EITHER_MATES_IN_ONE = "6k1/5ppp/1R6/1P6/p7/r7/5PPP/6K1 b"  # The scripted engine misses it, and so loses both games.
FIRST_MOVE_MATES = "2K5/6rq/8/8/8/8/8/3k4 b"  # So the scripted engine wins with Black.


def scripted(fate):
    path = Path("engine")
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{Path(__file__).with_name("scripted_engine.py")}" {fate}\n')
    path.chmod(0o755)
    return "./engine"


def heard_by_engine(cli, *flags):
    """The lines that the scripted engine is sent in a short game."""
    Path("opening.fen").write_text(MATE_IN_TWO)
    outcome = cli("eval", "--opponent", scripted("play"), "--games", 1, "--openings", "opening.fen", *flags)
    assert outcome.status == 0, outcome.err
    return Path("heard.txt").read_text().splitlines()


def test_any_uci_engine_can_be_the_opponent(cli):
    status, out, _ = cli("eval", "--opponent", scripted("play"), "--games", 1, "--simulations", 50, "--json")
    assert (status, json.loads(out)["losses"], json.loads(out)["opponent"]) == (0, 0, "Scripted (0.5 s a move)")


@pytest.mark.parametrize(
    ("fate", "message"), [("die", "died"), ("hang", "stopped answering"), ("cheat", "a1h8"), ("pass", "gave no move")]
)
def test_an_engine_that_fails_is_reported_and_is_not_our_win(cli, monkeypatch, fate, message):
    awaited = uci_player.EnginePlayer._wait_for
    if fate == "hang":  # Short patience for moves only, so that a slow start cannot trip it.
        monkeypatch.setattr(
            uci_player.EnginePlayer,
            "_wait_for",
            lambda self, reply, seconds=0: awaited(self, reply, seconds and 0.5 - uci_player.PATIENCE_SECONDS),
        )
    status, out, err = cli("eval", "--opponent", scripted(fate), "--games", 1, "--simulations", 2)
    assert (status, out) == (1, "") and message in err.splitlines()[-1]


async def test_a_stop_that_comes_together_with_a_reply_is_not_lost():
    reply = asyncio.get_running_loop().create_future()
    waiting = asyncio.create_task(EnginePlayer(scripted("play"), Strength())._wait_for(reply))
    await asyncio.sleep(0)
    reply.set_result("bestmove")
    waiting.cancel()
    await asyncio.wait([waiting])
    assert waiting.cancelled()


def test_a_missing_or_unusable_stockfish_is_refused_with_the_remedy(cli, monkeypatch):
    monkeypatch.setenv("STOCKFISH", "stockfish-here")
    assert "apt install stockfish" in cli("eval").err
    Path("stockfish-here").touch()
    assert "chmod +x" in cli("eval").err


@needs_stockfish
def test_an_elo_that_stockfish_does_not_offer_is_refused(cli):
    status, out, err = cli("eval", "--elo", 800)
    assert (status, out) == (1, "") and "plays at an Elo from 13" in err


def test_the_ladder_climbs_to_the_engines_highest_level_and_gives_one_rating(cli, monkeypatch):
    monkeypatch.setattr("azasync.arena.rating.ladder.GAMES_PER_RUNG", 2)
    Path("opening.fen").write_text(EITHER_MATES_IN_ONE)
    match = "--opponent", scripted("rated"), "--openings", "opening.fen", "--games", 6, "--simulations", 200
    result = json.loads(cli("eval", *match, "--ladder", "--elo", 1500, "--json").out)
    assert list(result["levels"]) == ["1500", "1800", "2000"]
    assert 1800 < result["elo_low"] < result["elo"] <= result["elo_high"]
    assert "setoption name UCI_Elo value 1800" in Path("heard.txt").read_text()


def test_the_ladder_steps_down_after_losses(cli, monkeypatch):
    monkeypatch.setattr("azasync.arena.rating.ladder.GAMES_PER_RUNG", 1)  # Then we always have White.
    Path("opening.fen").write_text(FIRST_MOVE_MATES)
    match = "--opponent", scripted("rated"), "--openings", "opening.fen", "--games", 3, "--simulations", 200
    result = json.loads(cli("eval", *match, "--ladder", "--elo", 1500, "--json").out)
    assert (result["losses"], list(result["levels"])) == (3, ["1000", "1200", "1500"])
    assert result["elo_low"] <= result["elo"] < result["elo_high"]


def test_an_engine_gets_one_thread_no_book_and_no_pondering(cli):
    options = {line for line in heard_by_engine(cli, "--simulations", 50) if line.startswith("setoption")}
    wanted = "Threads value 1", "OwnBook value false", "Ponder value false"
    assert options == {f"setoption name {each}" for each in wanted}


def test_options_reach_the_engine_in_its_own_spelling(cli):
    flags = "--option=threads=3", "--option=OwnBook=True", "--option=Ponder=true", "--option=book file = my=book.bin"
    options = {line for line in heard_by_engine(cli, "--simulations", 50, *flags) if line.startswith("setoption")}
    assert options == {"setoption name Threads value 3", "setoption name Book File value my=book.bin"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--option", "Hash"], "NAME=VALUE"),
        (["--option", "Hash=1"], "has no option 'hash': it has Threads"),
        (["--option", "Threads=99"], "at most 8"),
        (["--option", "OwnBook=perhaps"], "true or false"),
        (["--option", "Book File=a\nquit"], "line-break"),
        (["--option", "UCI_Elo=1500", "--elo", 1500], "not both"),
        (["--clock", "1+0", "--nodes", 5], "not both"),
        (["--clock", "1+0", "--simulations", 5], "no effect"),
        (["--clock", "40/60"], "such as 10+0.1"),
        (["--clock", "1", "--opponent", "minimax"], "cannot play on a clock"),
        (["--option", "Hash=1", "--opponent", "random"], "--option has no effect"),
    ],
)
def test_a_bad_option_or_clock_gets_one_line(cli, flags, message):
    status, out, err = cli("eval", "--opponent", scripted("play"), *flags)
    assert (status, out) == (1, "") and message in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "tables"), [({}, 8), ({"Threads": 3}, 2), ({"Ponder": True}, 4), ({"Threads": 9}, 1)]
)
def test_each_thread_that_thinks_has_a_core(monkeypatch, options, tables):
    monkeypatch.setattr(uci_options, "usable_cores", lambda: 8)
    assert EnginePlayer(scripted("play"), Strength(options=options)).max_concurrent_games == tables


def test_an_engine_is_found_where_debian_puts_it(monkeypatch):
    Path("games").mkdir()
    Path(scripted("play")).rename("games/some-engine")
    monkeypatch.setattr("azasync.arena.players.programs.DEBIAN_FOLDER", os.path.abspath("games"))
    assert is_engine("some-engine")
    assert EnginePlayer("some-engine", Strength()).path == os.path.abspath("games/some-engine")


def test_an_engine_that_oversteps_its_clock_loses_and_that_is_reported(cli):
    Path("opening.fen").write_text("startpos moves e4")
    flags = "--clock", "3+0.5", "--games", 1, "--openings", "opening.fen", "--pgn", "games.pgn", "--json"
    result = json.loads(cli("eval", "--opponent", scripted("dawdle"), *flags).out)
    assert (result["wins"], result["wins_on_time"], result["losses_on_time"]) == (1, 1, 0)
    assert (result["net"], result["opponent"]) == ("azasync bundled (clock 3+0.5)", "Scripted (clock 3+0.5)")
    assert "go wtime 3000 btime 3000 winc 500 binc 500" in Path("heard.txt").read_text()
    tags = '[Result "1-0"]', '[TimeControl "3+0.5"]', '[Termination "time forfeit"]'
    assert all(tag in Path("games.pgn").read_text() for tag in tags)


@needs_stockfish
def test_the_usual_elo_gives_way_to_stockfishs_own_options():
    def elo_with(options):
        return EnginePlayer("stockfish", Strength(options=options)).strength.elo

    assert (elo_with({"Hash": 1}), elo_with({"UCI_Elo": "2000"})) == (1500, 2000)
    assert elo_with({"Skill Level": 3}) is elo_with({"UCI_LimitStrength": "false"}) is None


@needs_stockfish
def test_an_elo_comes_with_a_word_on_its_scale(cli):
    match = "eval", "--games", 1, "--simulations", 1
    assert "15.1's 2200" in cli(*match, "--elo", 2500, "--time-per-move", 0.001).out
    assert "UCI_Elo" not in cli(*match, "--nodes", 100).out
