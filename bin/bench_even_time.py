"""The bundled chess net against Stockfish, both at 0.5 s a move: `python bin/bench_even_time.py ELO [GAMES]`.

`azasync eval` gives our side simulations or a game clock. Here it plays as a UCI engine, at a fixed time a move.
"""

import sys
from pathlib import Path

from azasync import load_game
from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.strength import Strength
from azasync.arena.uci_player import EnginePlayer
from azasync.support.machine import run

PROGRAM = str(Path(sys.executable).with_name("azasync-uci"))
SECONDS = 0.5


def main(elo: int, games: int = 100) -> None:
    ours = EnginePlayer(PROGRAM, Strength(time_per_move=SECONDS))
    stockfish = EnginePlayer("stockfish", Strength(elo=elo, time_per_move=SECONDS))
    match = Match(ours, stockfish, random_openings(load_game("chess"), (games + 1) // 2, 0), games)
    run(match.play(lambda _: print(match.score, end="\r", file=sys.stderr)))
    print(f"against {match.second.name}:", match.score, match.score.rating)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
