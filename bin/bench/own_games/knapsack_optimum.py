"""A net for `docs/examples/knapsack.py` on new instances, beside the optimum, the greedy rule and a search with no net.

Run `python bin/bench/own_games/knapsack_optimum.py RUN [INSTANCES] [SIMULATIONS]` with `docs/examples` on the path.
"""

import asyncio
import sys

import numpy as np

import azasync
from azasync.arena.setup import set_up_match
from azasync.arena.solo import MeanScore, baselines_for

ITEMS, CAPACITY, BONUS = 30, 750, 10


def optimum(weights: np.ndarray) -> int:
    """By dynamic programming over the room."""
    best = np.zeros(CAPACITY + 1, int)
    for weight in weights:
        best[weight:] = np.maximum(best[weight:], best[:-weight] + weight + BONUS)
    return int(best[-1])


def greedy(weights: np.ndarray) -> int:
    """Take each item that fits, in the order of worth for weight."""
    room, worth = CAPACITY, 0
    for weight in sorted(weights, key=lambda weight: -(weight + BONUS) / weight):
        if weight <= room:
            room, worth = room - weight, worth + weight + BONUS
    return worth


def main(run: str, instances: int = 500, simulations: int = 200) -> None:
    match = set_up_match(azasync.load_net(run), games=instances, simulations=simulations, seed=2027)
    weights = [start.state[:ITEMS] for start in match.openings]
    best = np.array([optimum(each) for each in weights])
    print(f"the greedy rule: {np.mean([greedy(each) for each in weights] / best):.2%} of the optimum", flush=True)
    for name, each in {"the net": match, **baselines_for(match, simulations)}.items():
        asyncio.run(each.play())
        print(f"{name}: {np.mean(MeanScore.of(each).scores / best):.2%} of the optimum", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
