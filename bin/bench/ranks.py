"""What a gradient step costs, and what averaging it adds: `torchrun ... bin/bench/ranks.py [PRESET]`."""

import sys
import time

import numpy as np

from azasync import Position, load_game
from azasync.nets.devices import use_threads
from azasync.presets import Recipe
from azasync.ranks.group import Ranks
from azasync.runs.settings import settings_for
from azasync.selfplay.examples import Examples
from azasync.support.machine import run
from azasync.training.learner import Learner

STEPS = 100


async def measure(preset: str, ranks: Ranks) -> str:
    game, rng = load_game("chess"), np.random.default_rng(0)
    _, config = settings_for(game, Recipe.read("chess", preset))
    learner, examples = Learner(game, config), Examples.blank(config.batch_size, len(game.initial_state()), 1)
    for row in range(examples.size):
        position = Position.start(game).play_randomly(60, rng)
        examples.states[row] = position.state
        examples.actions[row] = position.legal_actions[0]
        examples.weights[row] = 1
    steps, averagings = [], []
    for _ in range(STEPS):
        start = time.perf_counter()
        learner.find_gradients(examples)
        learner.apply_gradients(0)
        steps.append(time.perf_counter() - start)
        await ranks.total(0)  # So that waiting for a slower rank is not counted.
        start = time.perf_counter()
        await ranks.average(learner.tensors_to_average(), False)
        averagings.append(time.perf_counter() - start)
    size = sum(tensor.nbytes for tensor in learner.tensors_to_average())
    return (
        f"step {1000 * np.median(steps):.1f} ms; averaging {size / 1e6:.1f} MB, {1000 * np.median(averagings):.1f} ms"
    )


def main(preset: str = "chess") -> None:
    use_threads(1)
    with (ranks := Ranks.from_environment()).joined():
        print(f"rank {ranks.rank} of {ranks.size}: {run(measure(preset, ranks))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
