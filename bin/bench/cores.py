"""What the learner needs on many cores, and what a slow one costs: `python bin/bench/cores.py [PRESET] [KEY=VALUE]`.

A short run gives a net. Its games on one core give that core's rate, and stand-in shards then replay them to the real
trainer. Costs are CPU time, so they hold even where this machine has too few cores to keep up.
"""

import asyncio
import dataclasses
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from stand_ins.shard import stand_in_shards

from azasync import Net, load_game
from azasync.config import Config
from azasync.inference.queue import InferenceQueue
from azasync.presets import Recipe
from azasync.runs.budget import Budget
from azasync.runs.machine.cores import learner_load
from azasync.runs.progress import Progress
from azasync.runs.session import Request, train_run
from azasync.runs.settings import settings_for
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.support.machine import run
from azasync.support.text import parse_assignments

GAME = load_game("chess")
FIRST_GAMES = 400
STORED_GAMES = 256
SHARDS = 4, 8, 16
SECONDS = 10
SLOW_SECONDS = 20
SETTLING_ROUNDS = 3


class Reading(NamedTuple):
    """The clocks and counters of a run, or how far they moved."""

    seconds: float
    cpu_seconds: float
    loop_seconds: float  # The CPU time of the one thread that runs the loop.
    positions: int
    games: int


async def train(recipe: Recipe, budget: Budget, seconds: float = 0) -> tuple[Net, Reading]:
    """Train until the budget is spent or, once the run has settled, for `seconds`. Read it at the ends of rounds."""
    stop, readings = asyncio.Event(), {}

    def read(progress: Progress) -> None:
        if progress.rounds >= SETTLING_ROUNDS:
            now = Reading(time.monotonic(), time.process_time(), time.thread_time(), progress.positions, progress.games)
            readings.setdefault(progress.rounds, now)
            if seconds and now.seconds - readings[min(readings)].seconds > seconds:
                stop.set()

    with TemporaryDirectory() as folder, patch("azasync.runs.monitor.TICK_SECONDS", 0.02):
        net = await train_run(Request(GAME, recipe, budget, Path(folder)), stop, read)
    first, *_, last = readings.values()
    return net, Reading(*(new - old for old, new in zip(first, last, strict=True)))


async def play(net: Net, config: Config) -> tuple[list[GameRecord], float]:
    """Games of self-play, and the positions that a core plays in a second."""
    numbers, games = iter(range(STORED_GAMES)), []

    async def player() -> None:
        tree = new_tree(self_play.game, self_play.config)
        for number in numbers:
            games.append(await self_play.play(number, tree))

    async with InferenceQueue(GAME, net.evaluator()) as queue:
        self_play = SelfPlay(GAME, config, queue.expand)
        start = time.process_time()
        await asyncio.gather(*(player() for _ in range(config.concurrent_games)))
    return games, sum(game.examples.size for game in games) / (time.process_time() - start)


def with_workers(recipe: Recipe, workers: int) -> Recipe:
    return dataclasses.replace(recipe, changes={**recipe.changes, "num_workers": workers})


def default_split(recipe: Recipe, cores: int) -> Config:
    with patch("azasync.runs.machine.cores.usable_cores", lambda: cores):
        return settings_for(GAME, recipe)[1]


def measure_learner(recipe: Recipe, games: list[GameRecord], rate: float, shards: int) -> None:
    cores = next(cores for cores in range(shards, 99) if default_split(recipe, cores + 1).num_workers > shards)
    config = default_split(recipe, cores)
    with stand_in_shards(games, [rate] * shards), patch("azasync.runs.machine.cores.usable_cores", lambda: cores):
        _, used = run(train(recipe, Budget(minutes=10), SECONDS))
    seconds_of_play = used.positions / (shards * rate)
    print(
        f"{shards} shards: the learner needs {used.cpu_seconds / seconds_of_play:.1f} cores, of which the loop's thread"
        f" {used.loop_seconds / seconds_of_play:.2f}; the model says {shards * learner_load(config):.1f}. They are the"
        f" default on {cores} cores, with {config.batches_per_step} threads. This machine learnt at"
        f" {used.positions / used.seconds / rate:.1f} times a core's rate"
    )


def measure_slow_core(recipe: Recipe, games: list[GameRecord], rate: float) -> None:
    rates = [rate, rate / 3]
    possible = sum(rates) * len(games) / sum(game.examples.size for game in games)
    for name, budget in ("equal shares", Budget(games=10**9)), ("a time budget", Budget(minutes=10)):
        with stand_in_shards(games, rates):
            _, used = run(train(with_workers(recipe, 2), budget, SLOW_SECONDS))
        speed = used.games / used.seconds
        print(f"one of two shards at a third, {name}: {speed:.1f} games a second, {speed / possible:.0%} of their sum")


def main(preset: str = "chess", *assignments: str) -> None:
    recipe = Recipe.read(GAME.name, preset, parse_assignments(assignments))
    net, _ = run(train(with_workers(recipe, 1), Budget(games=FIRST_GAMES)))
    games, rate = run(play(net, default_split(recipe, 1)))
    print(f"one core plays {rate:,.0f} positions a second")
    for shards in SHARDS:
        measure_learner(recipe, games, rate, shards)
    measure_slow_core(recipe, games, rate)


if __name__ == "__main__":
    main(*sys.argv[1:])
