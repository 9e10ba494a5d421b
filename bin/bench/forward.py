"""Chess self-play beside the bare forward pass of its ResNet: `python bin/bench/forward.py PRESET [KEY=VALUE]...`."""

import sys
import time
from statistics import median

import torch

from azasync import Net, load_game
from azasync.config import Config
from azasync.nets.devices import use_threads
from azasync.nets.net import random_net
from azasync.nets.torch_evaluator import TorchEvaluator
from azasync.presets import Recipe
from azasync.runs.machine.bench import simulations_per_second
from azasync.runs.settings import describe, settings_for
from azasync.support.machine import run
from azasync.support.text import parse_assignments

BATCH_SIZES = (64, 256, 1024, 4096)
LARGEST_ON_CPU = 256  # One pass of a larger batch can take a CPU many seconds.
TURNS = 3  # The two take turns, so that a busy machine slows both alike.


@torch.inference_mode()
def forward_rate(net: Net, config: Config, size: int) -> float:
    """Positions a second for the net alone, just as self-play runs it, on planes that are ready on the device."""
    evaluator = TorchEvaluator(net.game, net.architecture, net.weights, config.device)
    planes = torch.rand(size, *net.game.plane_shape).round().to(config.device, evaluator.dtype)
    planes = planes.contiguous(memory_format=torch.channels_last)
    for seconds in (0.3, 1.5):  # The first only warms up.
        passes, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds:
            evaluator.module.all_outputs(planes)[1].cpu()
            passes += 1
    return passes * size / elapsed


def main(preset: str = "chess-classic", *assignments: str) -> None:
    game = load_game("chess")
    _, config = settings_for(game, Recipe.read("chess", preset, parse_assignments(assignments)))
    net = random_net(game, config.architecture)
    speeds, rates = [], {size: [] for size in BATCH_SIZES if config.device != "cpu" or size <= LARGEST_ON_CPU}
    use_threads(config.num_workers)
    for _ in range(TURNS):
        speeds.append(run(simulations_per_second(net, config, 6)))
        for size in rates:
            rates[size].append(forward_rate(net, config, size))
    speed, bare = median(speeds), {size: round(median(each)) for size, each in rates.items()}
    print(f"{describe(config)}\nbare, by batch size: {bare}")
    print(f"self-play: {speed:,.0f} simulations a second, {speed / max(bare.values()):.0%} of the best bare rate")


if __name__ == "__main__":
    main(*sys.argv[1:])
