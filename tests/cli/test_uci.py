import asyncio
import math
import subprocess
import sys
from pathlib import Path

import chess
import chess.engine
import pytest

from azasync.cli.uci import main
from azasync.cli.uci.limits import Go, depth_of

PROGRAM = str(Path(sys.executable).with_name("azasync-uci"))


class Gui:
    def __init__(self):
        self.typed, self.printed = asyncio.Queue(), asyncio.Queue()

    def say(self, *lines):
        for line in lines:
            self.typed.put_nowait(line)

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
async def gui(monkeypatch):
    gui = Gui()
    monkeypatch.setattr(main, "send", gui.printed.put_nowait)
    task = asyncio.create_task(main.Conversation("bundled").hold(gui.typed))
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
    assert (await gui.go("startpos", "nodes 300"))[1] not in ("a2a4", "h2h4")


async def test_a_forced_move_is_played_at_once(gui):
    info, move = await gui.go("fen 7k/8/6K1/8/8/8/8/1R6 b", "wtime 9999999 btime 9999999")
    assert (move, field(info, "nodes")) == ("h8g8", "0")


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
        ("startpos moves 0000", False),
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


@pytest.mark.parametrize(
    ("limits", "least", "most"),
    [
        ("wtime 60000 btime 1", 1.5, 2.5),
        ("wtime 1000 btime 1000 movestogo 1", 0.4, 0.9),
        ("wtime 100 btime 100 winc 5000", 0.01, 0.08),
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
