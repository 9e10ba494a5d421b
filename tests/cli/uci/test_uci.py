import asyncio
import math
import subprocess
import sys
import threading
import time
from pathlib import Path

import chess
import chess.engine
import pytest

from azasync import load_net
from azasync.cli.uci import engine as uci_engine
from azasync.cli.uci import loading
from azasync.cli.uci.conversation import Conversation
from azasync.cli.uci.limits import Go, depth_of
from azasync.levels.level import level_rated
from azasync.levels.ratings import LOWEST_ELO
from tests.helpers import CHESS, random_net

PROGRAM = str(Path(sys.executable).with_name("azasync-uci"))


class Gui:
    def __init__(self):
        self.typed, self.printed = asyncio.Queue(), asyncio.Queue()

    def say(self, *lines):
        for line in lines:
            self.typed.put_nowait((line, time.monotonic()))

    async def until(self, start):
        """The lines up to the first that starts with this."""
        lines = []
        while not (lines and lines[-1].startswith(start)):
            lines.append(await asyncio.wait_for(self.printed.get(), 120))
        return lines

    async def go(self, position, limits):
        """The words of the last `info`, and the move."""
        self.say(f"position {position}", f"go {limits}")
        *_, info, best = await self.until("bestmove")
        return info.split(), best.split()[1]


@pytest.fixture
async def gui():
    gui = Gui()
    task = asyncio.create_task(Conversation("bundled", gui.printed.put_nowait).hold(gui.typed))
    yield gui
    gui.say("quit")
    await task


def field(info, name):
    return info[info.index(name) + 1]


def test_a_client_that_we_did_not_write_plays_ponders_and_analyses():
    board = chess.Board()
    with chess.engine.SimpleEngine.popen_uci(PROGRAM, timeout=120) as engine:
        engine.configure({"Hash": 1, "Move Overhead": 5})
        engine.ping()
        for _ in range(6):
            reply = engine.play(board, chess.engine.Limit(white_clock=0.5, black_clock=0.5), ponder=True)
            board.push(reply.move)
            board.push(reply.ponder or next(iter(board.legal_moves)))
        lines = engine.analyse(board, chess.engine.Limit(nodes=5_000), multipv=3)
    assert len({line["pv"][0] for line in lines}) == 3 and lines[0]["nodes"] == 5_000 and lines[0]["hashfull"] <= 1000


def test_it_leaves_when_its_gui_does():
    done = subprocess.run([PROGRAM], input=b"\xff\xfe junk\ngo infinite\n", capture_output=True, timeout=120)
    assert done.returncode == 0 and done.stdout.splitlines()[-1].startswith(b"bestmove")


@pytest.mark.parametrize("limits", ["mate 2", "depth 60", "nodes 999999999", "movetime 999999", "wtime 99999999"])
async def test_every_limit_ends_at_a_mate(gui, limits):
    info, move = await gui.go("fen kbK5/pp6/1P6/8/8/8/8/R7 w", limits)
    assert (move, field(info, "mate")) == ("a1a6", "2")
    info, move = await gui.go("fen kbK5/pp6/1P6/8/8/8/8/R7 w moves a1a6", limits)
    assert field(info, "mate") == "-1"


async def test_depth_nodes_and_searchmoves(gui):
    assert field((await gui.go("startpos", "depth 7"))[0], "depth") == "7"
    info, move = await gui.go("startpos", "searchmoves h2h4 a2a4 nodes 300 depth 30 wtime 0 btime 0")
    assert move in ("a2a4", "h2h4") and field(info, "nodes") == "300"
    gui.say("setoption name MultiPV value 30", "go nodes 300")
    assert "multipv 20" in (await gui.until("bestmove"))[-2]


async def test_a_forced_move_is_played_at_once(gui):
    info, move = await gui.go("startpos moves e2e4 f7f6 d1h5", "wtime 9999999 btime 9999999")
    assert move == "g7g6" and 0 < int(field(info, "nodes")) <= 500


@pytest.mark.parametrize(("start", "release"), [("infinite", "stop"), ("ponder wtime 1 btime 1", "ponderhit")])
@pytest.mark.parametrize("position", ["startpos", "fen 7k/8/6K1/8/8/8/8/R7 w"])
async def test_the_move_is_held_back_while_isready_is_answered(gui, position, start, release):
    gui.say(f"position {position}", f"go {start}")
    await gui.until("info depth")
    gui.say("isready")
    assert not any(line.startswith("bestmove") for line in await gui.until("readyok"))
    gui.say(release)
    assert (await gui.until("bestmove"))[-1] != "bestmove 0000"


async def test_the_tree_is_reused_within_a_game_only(gui):
    _, move = await gui.go("startpos", "nodes 20000")
    assert int(field((await gui.go(f"startpos moves {move}", "nodes 1"))[0], "seldepth")) > 3
    gui.say("ucinewgame")
    assert field((await gui.go(f"startpos moves {move}", "nodes 1"))[0], "seldepth") == "1"


async def test_a_lost_game_is_saved_by_repetition(gui):
    moves = "g1f3 g8f6 f3g1 f6g8 g1f3 g8f6 f3g1"
    info, move = await gui.go(f"fen 1nb1kbn1/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w moves {moves}", "nodes 3000")
    assert (move, field(info, "cp")) == ("f6g8", "0")


@pytest.mark.parametrize(
    ("position", "has_move"),
    [
        ("fen R6k/8/6K1/8/8/8/8/8 b", False),
        ("fen 7k/5Q2/6K1/8/8/8/8/8 b", False),
        ("fen 8/8/8/8/8/8/8/8 w", False),
        ("startpos moves e2e4 e2e4", False),
        ("startpos moves e2e4 f7f6 d1h5 0000", False),
        ("", False),
        ("fen 7k/8/6K1/8/8/8/8/8 w", True),
        ("fen 7k/8/8/6K1/8/8/8/R7 w - - 120 99", True),
        ("startpos moves" + " g1f3 g8f6 f3g1 f6g8" * 3, True),
    ],
)
async def test_bad_positions_and_finished_games_are_survived(gui, position, has_move):
    gui.say("dance", "setoption name Hash value -1", "setoption name Nope", "stop")
    assert ((await gui.go(position, "nodes 10"))[1] != "0000") == has_move
    assert (await gui.go("startpos moves e2e4", "nodes 10"))[1][1] in "78"


async def test_a_net_that_cannot_be_loaded_leaves_the_old_one(gui):
    gui.say("isready", "setoption name Net value my lost net", "isready")
    await gui.until("readyok")
    assert "no net at my lost net" in (await gui.until("readyok"))[0]
    assert (await gui.go("startpos", "nodes 10"))[1] != "0000"


async def use_random_net(gui):
    """So that nothing hangs on what a trained net happens to see."""
    random_net(CHESS).save("net.safetensors")
    gui.say("setoption name Net value net.safetensors", "isready")
    await gui.until("readyok")


async def test_a_lost_position_gets_its_longest_defence(gui):
    info, move = await gui.go("fen 2K5/8/8/8/5Q1k/8/8/4R3 b - - 0 1", "nodes 10000")
    assert (move, field(info, "mate")) == ("h4h3", "-3")


@pytest.mark.parametrize("limits", ["depth 15", "btime 60000 wtime 60000", "btime 1 wtime 1"])
async def test_a_forced_move_gets_its_true_score(gui, limits):
    await use_random_net(gui)
    info, move = await gui.go("fen r2Q2k1/5ppp/8/8/8/8/q4PPP/3R2K1 b - - 0 1", limits)
    assert (move, field(info, "mate")) == ("a8d8", "-1")


async def test_every_line_is_searched_after_a_mate_is_found(gui):
    await use_random_net(gui)
    gui.say("setoption name MultiPV value 3", "position fen 6k1/5ppp/8/8/8/8/8/RR4K1 w - - 0 1", "go nodes 20000")
    *mates, third = [line.split() for line in (await gui.until("bestmove"))[-4:-1]]
    assert {(field(info, "pv"), field(info, "mate")) for info in mates} == {("a1a8", "1"), ("b1b8", "1")}
    assert int(field(third, "seldepth")) > 2


@pytest.mark.parametrize("limits", ["wtime 60 btime 60 movestogo 1", "wtime -5 btime -5", "movetime 1", "nodes 1"])
async def test_with_no_time_a_mate_in_one_is_played_and_none_is_allowed(gui, limits):
    await use_random_net(gui)
    info, move = await gui.go("startpos moves f2f3 e7e5 g2g4", limits)
    assert (move, field(info, "mate")) == ("d8h4", "1")
    # All of the rook's moves along the a-file leave the back rank.
    only = "searchmoves a8a7 a8a6 a8a5 a8a4 a8a3 a8a2 h7h6"
    assert (await gui.go("fen r5k1/5ppp/8/8/8/8/5PPP/4R1K1 b", f"{only} {limits}"))[1] == "h7h6"


async def test_isready_is_answered_when_it_comes_in_one_write_with_go(gui):
    gui.say("uci", "position startpos", "go infinite", "isready")
    lines = await gui.until("readyok")
    assert "uciok" in lines and not any(line.startswith("bestmove") for line in lines)


@pytest.fixture
def slow_loading(monkeypatch):
    """Loading ends when this event is set."""
    may_end = threading.Event()
    warm_up = loading._load
    monkeypatch.setattr(loading, "_load", lambda net: may_end.wait(60) and warm_up(net))
    yield may_end
    may_end.set()


async def test_a_clock_that_cannot_wait_for_the_net_still_gets_one_move(slow_loading, gui):
    gui.say("setoption name Hash value 1")
    info, move = await gui.go("startpos moves f2f3 e7e5 g2g4", "wtime 100 btime 100")
    assert move == "d8h4" and "loading" in info
    assert (await gui.go("fen r5k1/5ppp/8/8/8/8/5PPP/4R1K1 b", "searchmoves a8a2 h7h6 btime 100"))[1] == "h7h6"
    slow_loading.set()
    info, move = await gui.go("startpos", "nodes 50")
    assert field(info, "nodes") == "50" and move[1] in "12"


async def test_a_net_whose_file_has_moved_outlasts_a_change_of_hash(gui):
    await use_random_net(gui)
    Path("net.safetensors").rename("elsewhere.safetensors")
    gui.say("setoption name Hash value 2", "isready")
    assert await gui.until("readyok") == ["readyok"]
    assert (await gui.go("startpos", "nodes 10"))[1] != "0000"


async def test_a_hash_that_cannot_be_had_is_reported_and_play_goes_on(gui, monkeypatch):
    searcher = uci_engine.TreeSearcher

    def oversized(queue, settings, size):
        return searcher(queue, settings, 1 << 60 if size >= 1 << 30 else size)  # No computer has that much.

    monkeypatch.setattr(uci_engine, "TreeSearcher", oversized)
    gui.say("setoption name Hash value 1024", "isready")
    assert "not enough memory for Hash 1024, so it is 128" in (await gui.until("readyok"))[-2]
    assert (await gui.go("startpos", "nodes 10"))[1] != "0000"


@pytest.mark.parametrize(
    ("limits", "least", "most"),
    [
        ("wtime 60000 btime 1", 1.5, 2.5),
        ("wtime 1000 btime 1000 movestogo 1", 0.4, 0.9),
        ("wtime 100 btime 100 winc 5000", 0.01, 0.08),
        ("wtime 60 btime 60 movestogo 1", 0.005, 0.03),
        ("wtime -50 btime 100", 0, 0),
        ("wtime 60000 movetime 500", 0.48, 0.48),
        ("movetime 500 wtime 0 btime 0", 0.48, 0.48),
        ("nodes 5", math.inf, math.inf),
        ("movestogo 5", 0, 0),
    ],
)
def test_time_for_a_move(limits, least, most):
    assert least <= Go(limits.split()).seconds(is_white=True, overhead_ms=20) <= most


def test_a_depth_and_its_simulations_agree():
    assert [depth_of(Go(["depth", str(depth)]).simulations()) for depth in range(1, 40)] == list(range(1, 40))


async def test_a_limited_strength_searches_as_its_level_does_but_not_in_analysis(gui):
    simulations = level_rated(1200, load_net("bundled", "chess")).simulations
    gui.say("setoption name UCI_Elo value 1200")
    assert field((await gui.go("startpos", "nodes 900"))[0], "nodes") == "900"
    gui.say("setoption name UCI_LimitStrength value true")
    for _ in range(2):  # No tree is kept.
        info, move = await gui.go("fen r3k3/pp3ppp/8/3N4/8/8/PP3PPP/6K1 w", "wtime 600000 btime 600000")
        assert (int(field(info, "nodes")), field(info, "pv")) == (simulations, move)
    assert (await gui.go("startpos", "searchmoves h2h4 movetime 0"))[1] == "h2h4"
    gui.say("go infinite")
    assert int(field((await gui.until("info depth"))[-1].split(), "nodes")) > simulations


async def test_an_elo_out_of_range_gets_the_nearest(gui):
    gui.say("uci", "setoption name UCI_LimitStrength value maybe", "setoption name UCI_Elo value 1", "isready")
    text = "\n".join(await gui.until("readyok"))
    assert "option name UCI_Elo type spin default 1500 min 500 max 3000" in text
    assert "must be true or false, so it stays false" in text and f"so UCI_Elo is {LOWEST_ELO}" in text
