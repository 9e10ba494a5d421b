"""A lone search's speed, and what its waves cost: `python bin/bench_waves.py [GAMES [SEED]]`."""

import sys
import time

from azasync import Net, load_net
from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.players import NetPlayer
from azasync.arena.searcher import Searcher
from azasync.machine import run

SIMULATIONS = 10_000


class OneLeafPlayer(NetPlayer):
    """The same search without waves."""

    def new_searcher(self) -> Searcher:
        searcher = super().new_searcher()
        searcher.max_wave = 1
        return searcher


async def lone_speed(net: Net) -> float:
    """Simulations a second over the positions of a few games, one search at a time."""
    match = Match(NetPlayer(net, 200), NetPlayer(net, 200), random_openings(net.game, 4, 0), 8)
    await match.play()
    positions = [position for game in match.finished for position in game.end.history()[:-1:6]]
    async with NetPlayer(net, SIMULATIONS) as player:
        searcher, start = player.new_searcher(), time.perf_counter()
        total = sum([(await searcher.analyse(position, SIMULATIONS, 1)).simulations for position in positions])
    return total / (time.perf_counter() - start)


def main(games: int = 0, seed: int = 0) -> None:
    net = load_net("bundled")
    print(f"lone search: {run(lone_speed(net)):,.0f} simulations a second", flush=True)
    if games:
        players = NetPlayer(net, SIMULATIONS), OneLeafPlayer(net, SIMULATIONS)
        for player in players:
            player.max_tables = 64  # So that single leaves still make a batch.
        match = Match(*players, random_openings(net.game, games // 2, seed), games)
        run(match.play(lambda _: print(match.score, end="\r", file=sys.stderr)))
        print("waves against one leaf at a time:", match.score, match.score.rating)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
