"""Nets as torch modules, and the way between a module and plain weights."""

import torch
from torch import nn

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.kinds import CUSTOM
from azasync.support.storage import Arrays


class NetModule(nn.Module):
    """A net in torch. It is made from a game and an `Architecture`.

    `forward(*inputs(batch))` gives the logits [legal moves] and the values [positions], before their tanh.
    """

    def inputs(self, batch: Batch, policies: int | None = None) -> list[Array]:
        """The arguments of `forward`. With `policies`, only that many positions, the first, get logits."""
        raise NotImplementedError

    def freeze(self) -> None:
        """Make the module faster, for play only. It can then learn no more."""


def new_module(game: Game, architecture: Architecture, seed: int = 0) -> NetModule:
    """A module with random weights."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return architecture.kind.module_class()(architecture.variant_of(game), architecture)


def module_shapes(game: Game, architecture: Architecture) -> dict[str, tuple[int, ...]]:
    """The shape of each weight, found without allocating any. A user's code, though, may need real tensors."""
    with torch.device("cpu" if architecture.kind is CUSTOM else "meta"):
        weights = new_module(game, architecture).state_dict()
    return {name: tuple(weight.shape) for name, weight in weights.items()}


def weights_of(module: NetModule) -> Arrays:
    """A copy of the module's weights."""
    return {name: weight.cpu().numpy().copy() for name, weight in module.state_dict().items()}


def load_weights(module: NetModule, weights: Arrays) -> None:
    """Copy `weights` into the module."""
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
