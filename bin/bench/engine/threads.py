"""What more threads give the chess engine: `python bin/bench/engine/threads.py [THREADS] [GAMES]`.

It counts the nodes of a second, and then plays one thread on an equal clock. Nothing else may run meanwhile.
"""

import sys
import time
from pathlib import Path
from statistics import median

import chess
import chess.engine

from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.players.strength import Strength
from azasync.arena.players.uci import EnginePlayer
from azasync.engine.clock import TimeControl
from azasync.games.chess import Chess
from azasync.support.machine import run

PROGRAM = str(Path(sys.executable).with_name("azasync-uci"))
FENS = (
    chess.STARTING_FEN,
    "r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R2QKB1R w KQ - 0 9",
    "8/5pk1/6p1/R7/5P2/r5P1/6K1/8 w - - 0 40",
)
TURNS = 3
CLOCK = TimeControl(2, 0.02)


def count_nodes(threads: int) -> None:
    seconds = []
    with chess.engine.SimpleEngine.popen_uci(PROGRAM, timeout=300) as engine:

        def nodes(fen: str, count: int) -> int:
            engine.configure({"Threads": count})
            engine.analyse(chess.Board(fen), chess.engine.Limit(nodes=1))  # The threads are set up before the timing.
            start = time.perf_counter()
            searched = engine.analyse(chess.Board(fen), chess.engine.Limit(time=1), game=object())["nodes"]
            seconds.append(time.perf_counter() - start)
            return searched

        pairs = [(nodes(fen, 1), nodes(fen, threads)) for fen in FENS * TURNS]
    print(f"Nodes in a second, with one thread and with {threads}: {pairs}")
    print(f"The longest search took {max(seconds):.2f} s.")
    print(f"The median ratio: {median(many / one for one, many in pairs):.2f}", flush=True)


def play_one_thread(threads: int, games: int) -> None:
    many, one = (EnginePlayer(PROGRAM, Strength(options={"Threads": count}), CLOCK) for count in (threads, 1))
    one.max_concurrent_games = 1
    match = Match(many, one, random_openings(Chess(), games, seed=0), games, clock=CLOCK)
    score = run(match.play())
    elo, low, high = score.rating
    print(f"{threads} threads against one at {CLOCK}: {score}, {elo:+.0f} Elo ({low:+.0f} to {high:+.0f})")
    print(f"Games that ended on time: {sum(game.ended_on_time for game in match.finished)}")


def main(threads: int = 2, games: int = 200) -> None:
    count_nodes(threads)
    if games:
        play_one_thread(threads, games)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
