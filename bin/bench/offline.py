"""Fit variants of a net to one stored set of games, and play them. A short run only shows what starts fastest.

    python bin/bench/offline.py play GAMES NET MINUTES [KEY=VALUE...]    store self-play of NET, as the file GAMES
    python bin/bench/offline.py fit GAMES OUT [KEY=VALUE...]             fit a net to it, from random weights
    python bin/bench/offline.py refit GAMES OUT NET [KEY=VALUE...]       the same, from the weights of NET
    azasync eval --checkpoint OUT --opponent NET --simulations 200       play the two

Keys are config keys, on top of the game's default preset. In `fit`, `sample_reuse` is the number of passes, and
`tree_example_visits=0` leaves out the examples from inside searches. Minutes are of CPU time, on one core.
"""

import asyncio
import sys
import time
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from azasync import Game, Net, load_game, load_net
from azasync.config import Config
from azasync.inference.queue import InferenceQueue
from azasync.nets.devices import use_threads
from azasync.nets.modules import load_weights
from azasync.nets.net import Provenance
from azasync.presets import Recipe
from azasync.selfplay.examples import Examples, GameRecord, augment, examples_of
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.support.machine import run
from azasync.support.storage import read_arrays, write_arrays
from azasync.support.text import parse_assignments
from azasync.training.learner import Learner

HELD_OUT_SHARE = 0.03  # The last games. Positions of one game are too alike to be split at random.


def config_for(game: Game, assignments: tuple[str, ...]) -> Config:
    return Recipe.read(game.name, None, {**parse_assignments(assignments), "device": "cpu"}).resolve()


async def play_games(net: Net, config: Config, minutes: float) -> list[GameRecord]:
    games, numbers = [], count(1)
    async with InferenceQueue(net.game, net.evaluator()) as queue:
        self_play = SelfPlay(net.game, config, queue.expand)
        await self_play.play(0, new_tree(self_play.game, self_play.config))  # Not counted, since it may compile.
        end = time.process_time() + 60 * minutes

        async def play_on() -> None:
            tree = new_tree(self_play.game, self_play.config)
            while time.process_time() < end:
                games.append(await self_play.play(next(numbers), tree))

        await asyncio.gather(*(play_on() for _ in range(config.concurrent_games)))
    return games


def play(path: str, checkpoint: str, minutes: str, *assignments: str) -> None:
    net = load_net(checkpoint)
    games = run(play_games(net, config_for(net.game, assignments), float(minutes)))
    examples = examples_of(games)
    write_arrays(Path(path), "replay", {"game": net.game.name}, examples._asdict())
    print(f"{len(games):,} games, {examples.has_policy.sum():,} positions, {examples.size:,} examples")


def held_out_losses(learner: Learner, held_out: Examples) -> str:
    """The losses of the learning net, on the games' positions and on the examples from inside searches."""
    on_games = learner.find_gradients(held_out.pick(np.flatnonzero(held_out.has_policy)))
    words = f"policy {on_games.policy:.4f}, value {on_games.value:.4f}"
    if len(inner := np.flatnonzero(~held_out.has_policy)):
        words += f", value inside searches {learner.find_gradients(held_out.pick(inner)).value:.4f}"
    return words


def fit(path: str, out: str, *assignments: str, start: Net | None = None) -> None:
    header, arrays = read_arrays(Path(path), "replay")
    game, examples = load_game(header["game"]), Examples.stored(arrays)
    config, rng = config_for(game, assignments), np.random.default_rng(0)
    split = int(examples.size * (1 - HELD_OUT_SHARE))
    has_policy = examples.has_policy[:split]
    rows = np.arange(split) if config.tree_example_visits else np.flatnonzero(has_policy)
    steps = int(config.sample_reuse * has_policy.sum() / config.batch_size)
    batch_size = config.batch_size * len(rows) // has_policy.sum()

    if start:
        config = config.model_copy(update=start.architecture.model_dump())
    learner = Learner(game, config)
    if start:
        load_weights(learner.module, start.weights)
        load_weights(learner.average, start.weights)
    began = time.process_time()
    for step in range(steps):
        batch = examples.pick(rng.choice(rows, batch_size))
        augment(batch, game.symmetries(), rng)
        learner.find_gradients(batch)
        learner.apply_gradients(step / steps)
    seconds = time.process_time() - began
    provenance = Provenance(seconds=seconds, steps=steps, positions=len(rows), config=config.model_dump())
    replace(learner.published_net(), provenance=provenance).save(out)
    losses = held_out_losses(learner, examples.pick(np.arange(split, examples.size)))
    print(f"{out}: {steps:,} steps of {batch_size:,} in {seconds:.0f} s; held out: {losses}")


def refit(path: str, out: str, checkpoint: str, *assignments: str) -> None:
    fit(path, out, *assignments, start=load_net(checkpoint))


if __name__ == "__main__":
    use_threads(1)
    {"play": play, "fit": fit, "refit": refit}[sys.argv[1]](*sys.argv[2:])
