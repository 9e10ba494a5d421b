"""A match between two nets, whose simulations are chosen so that both take as long for a move.

Run `python bin/bench/own_games/equal_time.py RUN OTHER [GAMES] [SIMULATIONS]`, with the game's module on the path.
That is far quicker than a match on a clock, since all its games share batches.
"""

import asyncio
import sys
import time

import numpy as np
import torch

import azasync
from azasync.arena.match import Match
from azasync.arena.openings import VARIED_PLIES, random_openings
from azasync.arena.players.player import NetPlayer

TIMED_POSITIONS = 32


def seconds(net: azasync.Net, simulations: int) -> float:
    """The least of three tries, on positions from the first 20 plies."""
    rng = np.random.default_rng(0)
    positions = [azasync.Position.start(net.game).play_randomly(i % 20, rng) for i in range(TIMED_POSITIONS)]
    times = []
    for _ in range(3):
        started = time.process_time()
        azasync.search_positions(positions, net, simulations)
        times.append(time.process_time() - started)
    return min(times)


def main(run: str, other_run: str, games: int = 100, simulations: int = 100) -> None:
    torch.set_num_threads(1)
    net, other = azasync.load_net(run), azasync.load_net(other_run)
    own_seconds, others = seconds(net, simulations), simulations
    for _ in range(2):
        others = round(others * own_seconds / seconds(other, others))
    openings = random_openings(net.game, games // 2, 0, VARIED_PLIES)
    score = asyncio.run(Match(NetPlayer(net, simulations), NetPlayer(other, others), openings, games).play())
    print(f"{run} with {simulations} simulations, against {other_run} with {others}: {score}")


if __name__ == "__main__":
    main(*sys.argv[1:3], *map(int, sys.argv[3:]))
