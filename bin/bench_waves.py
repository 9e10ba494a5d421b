"""The speed of the search for play or, with GAMES, what its waves cost: `python bin/bench_waves.py [GAMES [SEED]]`."""

import sys
import time
from dataclasses import replace
from statistics import median

from azasync import Net, Position, load_net
from azasync.arena.players import NetPlayer
from azasync.arena.setup import set_up_match
from azasync.config import Config
from azasync.runs.bench import simulations_per_second
from azasync.support.machine import run

SIMULATIONS = 10_000
TURNS, SELF_PLAY_SECONDS = 7, 3.0


def without_waves(net: Net) -> Net:
    """The same net, set to search one leaf at a time."""
    return replace(net, own_settings=net.play_settings.model_copy(update={"max_wave": 1}))


async def play_speed(net: Net, positions: list[Position]) -> float:
    """Simulations a second, one search at a time."""
    async with NetPlayer(net, SIMULATIONS) as player:
        searcher, start = player.new_searcher(), time.perf_counter()
        total = sum([(await searcher.analyse(position, SIMULATIONS, 1)).simulations for position in positions])
    return total / (time.perf_counter() - start)


async def compare_speeds(net: Net) -> None:
    """Time the search for play and one core of self-play in turns, since a machine's speed drifts."""
    match = set_up_match(net, net, games=8, simulations=200)
    await match.play()
    positions = [position for game in match.finished for position in game.end.history()[:-1:4]]
    config, ratios = Config(**{**net.provenance.config, "num_workers": 1}), []
    for turn in range(TURNS):
        in_play = await play_speed(net, positions[turn::TURNS])
        self_play = await simulations_per_second(net, config, SELF_PLAY_SECONDS)
        print(f"simulations a second: {in_play:,.0f} in play, {self_play:,.0f} in self-play", flush=True)
        ratios.append(in_play / self_play)
    print(f"median ratio: {median(ratios):.2f}")


def main(games: int = 0, seed: int = 0) -> None:
    net = load_net("bundled")
    if not games:
        run(compare_speeds(net))
    else:
        match = set_up_match(net, without_waves(net), games=games, simulations=SIMULATIONS, seed=seed)
        match.first.max_tables = match.second.max_tables = 64  # So that single leaves still make a batch.
        run(match.play(lambda _: print(match.score, end="\r", file=sys.stderr)))
        print("waves against one leaf at a time:", match.score, match.score.rating)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
