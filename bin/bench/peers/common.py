"""What all tools share: the size of the job, the positions, the ResNet and the clock."""

import time
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import torch

from azasync import Position, load_game
from azasync.games.chess.actions import NUM_ACTIONS
from azasync.nets.architecture import Architecture
from azasync.nets.resnet.module import ResNet

SIMULATIONS, SECONDS = 32, 6.0
RESNET = Architecture(net="resnet", n_blocks=4, n_channels=32)
NO_NET, WITH_RESNET = "None", RESNET.describe()
OPENING_PLIES = 24  # Random moves, so that the searches start from boards with a usual number of moves.
CHESS = load_game("chess")


def start_fens() -> list[str]:
    """The positions to search."""
    rng = np.random.default_rng(0)
    return [CHESS.position_name(Position.start(CHESS).play_randomly(OPENING_PLIES, rng)) for _ in range(64)]


def single_position_net(net: str) -> Callable[[Callable[[], Any]], tuple[np.ndarray, float]]:
    """From a function that gives a position's 20 planes to a weight for every action, and a value."""
    if net == NO_NET:
        even = np.ones(NUM_ACTIONS)
        return lambda _planes: (even, 0.0)
    module = ResNet(CHESS, RESNET).requires_grad_(False)
    module.freeze()

    def forward(planes: Callable[[], Any]) -> tuple[np.ndarray, float]:
        logits, value = module.all_outputs(torch.as_tensor(np.asarray(planes(), np.float32)).view(1, -1, 8, 8))
        return logits.exp().flatten().numpy(), float(value.tanh())

    return forward


def searches_a_second(search: Callable[[Any], object], starts: Sequence[Any]) -> float:
    """The first search is not counted, since it may compile."""
    search(starts[0])
    searches, began = 0, time.perf_counter()
    for start in cycle(starts):
        search(start)
        searches += 1
        if time.perf_counter() > began + SECONDS:
            break
    return searches / (time.perf_counter() - began)
