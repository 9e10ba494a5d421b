"""`azasync-uci` against Stockfish on a clock, under python-chess: `python bin/bench/engine/uci_match.py [GAMES]`.

An illegal move raises an error, and a loss on time is counted.
"""

import random
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import chess
from chess.engine import Limit, SimpleEngine

from azasync.arena.players.programs import find_stockfish

PROGRAM = str(Path(sys.executable).with_name("azasync-uci"))
SECONDS, INCREMENT = 2.0, 0.02


def play_game(ours: SimpleEngine, stockfish: SimpleEngine, number: int) -> tuple[str, float]:
    """How the game ended for us, and the least time that our clock showed."""
    board = chess.Board()
    rng = random.Random(number // 2)
    us = chess.BLACK if number % 2 else chess.WHITE
    for _ in range(2):
        board.push(rng.choice(list(board.legal_moves)))
    clock = least = SECONDS
    while not board.is_game_over() and not board.is_repetition() and not board.is_fifty_moves():
        if board.turn != us:
            board.push(stockfish.play(board, Limit(nodes=1_000), game=number).move)
            continue
        limit = Limit(white_clock=clock, black_clock=clock, white_inc=INCREMENT, black_inc=INCREMENT)
        start = time.perf_counter()
        move = ours.play(board, limit, game=number).move
        clock -= time.perf_counter() - start
        if clock < 0 or move not in board.legal_moves:
            return "FORFEIT", clock
        board.push(move)
        least = min(least, clock)
        clock += INCREMENT
    return ("loss" if board.turn == us else "win") if board.is_checkmate() else "draw", least


def main(games: int = 200) -> None:
    with ExitStack() as engines:
        stockfish = engines.enter_context(SimpleEngine.popen_uci(find_stockfish()))
        start = time.perf_counter()
        ours = engines.enter_context(SimpleEngine.popen_uci(PROGRAM, timeout=120))
        uciok = time.perf_counter() - start
        ours.ping()
        print(f"from launch: uciok {uciok:.2f} s, readyok {time.perf_counter() - start:.2f} s")
        delays = []
        for _ in range(30):
            with ours.analysis(chess.Board()) as analysis:
                time.sleep(random.random())
                start = time.perf_counter()
                analysis.stop()
                analysis.wait()
                delays.append(time.perf_counter() - start)
        print(f"slowest answer to stop: {1000 * max(delays):.0f} ms", flush=True)
        if results := [play_game(ours, stockfish, number) for number in range(games)]:
            endings, clocks = zip(*results, strict=True)
            print(dict(Counter(endings)), f"least time on our clock: {1000 * min(clocks):.0f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
