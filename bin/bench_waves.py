"""A lone search's speed or, with GAMES, what its waves cost: `python bin/bench_waves.py [GAMES [SEED]]`."""

import sys
import time
from statistics import median

from azasync import Net, Position, load_net
from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.players import NetPlayer
from azasync.config import Config
from azasync.engine.searcher import Searcher
from azasync.runs.bench import simulations_per_second
from azasync.support.machine import run

SIMULATIONS = 10_000
TURNS, SELF_PLAY_SECONDS = 7, 3.0


class OneLeafPlayer(NetPlayer):
    """The same search without waves."""

    def new_searcher(self) -> Searcher:
        searcher = super().new_searcher()
        searcher.max_wave = 1
        return searcher


async def play_speed(net: Net, positions: list[Position]) -> float:
    """Simulations a second, one search at a time."""
    async with NetPlayer(net, SIMULATIONS) as player:
        searcher, start = player.new_searcher(), time.perf_counter()
        total = sum([(await searcher.analyse(position, SIMULATIONS, 1)).simulations for position in positions])
    return total / (time.perf_counter() - start)


async def compare_speeds(net: Net) -> None:
    """A lone search and one core of self-play take turns, since a machine's speed drifts."""
    match = Match(NetPlayer(net, 200), NetPlayer(net, 200), random_openings(net.game, 4, 0), 8)
    await match.play()
    positions = [position for game in match.finished for position in game.end.history()[:-1:4]]
    config, ratios = Config(**{**net.provenance.config, "num_workers": 1}), []
    for turn in range(TURNS):
        lone = await play_speed(net, positions[turn::TURNS])
        self_play = await simulations_per_second(net, config, SELF_PLAY_SECONDS)
        print(f"simulations a second: {lone:,.0f} alone, {self_play:,.0f} in self-play", flush=True)
        ratios.append(lone / self_play)
    print(f"median ratio: {median(ratios):.2f}")


def main(games: int = 0, seed: int = 0) -> None:
    net = load_net("bundled")
    if not games:
        run(compare_speeds(net))
    else:
        players = NetPlayer(net, SIMULATIONS), OneLeafPlayer(net, SIMULATIONS)
        for player in players:
            player.max_tables = 64  # So that single leaves still make a batch.
        match = Match(*players, random_openings(net.game, games // 2, seed), games)
        run(match.play(lambda _: print(match.score, end="\r", file=sys.stderr)))
        print("waves against one leaf at a time:", match.score, match.score.rating)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
