"""The bundled chess net against Stockfish, both at 0.5 s a move: `python bin/bench_even_time.py ELO [GAMES]`.

`azasync eval` gives our side a number of simulations. Here it plays as a UCI engine, on the clock.
"""

import sys
from pathlib import Path

from chess.engine import Limit

from azasync import load_game
from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.uci_player import EnginePlayer, find_stockfish
from azasync.support.machine import run

PROGRAM = str(Path(sys.executable).with_name("azasync-uci"))
LIMIT = Limit(time=0.5)


def main(elo: int, games: int = 100) -> None:
    players = EnginePlayer(PROGRAM, LIMIT), EnginePlayer(find_stockfish(), LIMIT, elo)
    match = Match(*players, random_openings(load_game("chess"), (games + 1) // 2, 0), games)
    run(match.play(lambda _: print(match.score, end="\r", file=sys.stderr)))
    print(f"against {match.second.name}:", match.score, match.score.rating)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
