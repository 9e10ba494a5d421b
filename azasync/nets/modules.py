"""Between torch modules and plain weights."""

import torch

from azasync.config import Architecture
from azasync.games.game import Game
from azasync.nets.resnet import ResNet
from azasync.nets.sparse_module import SparseModule
from azasync.storage import Arrays

Module = ResNet | SparseModule


def new_module(game: Game, architecture: Architecture, seed: int = 0) -> Module:
    """A net with random weights."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if architecture.net == "sparse":
            return SparseModule(game, architecture)
        return ResNet(game, architecture).to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def module_shapes(game: Game, architecture: Architecture) -> dict[str, tuple[int, ...]]:
    """The shape of each weight, found without allocating any."""
    with torch.device("meta"):
        return {name: tuple(weight.shape) for name, weight in new_module(game, architecture).state_dict().items()}


def weights_of(module: Module) -> Arrays:
    """A copy of the module's weights."""
    return {name: weight.cpu().numpy().copy() for name, weight in module.state_dict().items()}


def load_weights(module: Module, weights: Arrays) -> None:
    """The reverse of `weights_of`."""
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
