"""Nets as torch modules, and the way between a module and plain weights."""

import numpy as np
import torch
from torch import Tensor, nn

from azasync.batch import ROW, Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.kinds import CUSTOM
from azasync.support.storage import Arrays


class NetModule(nn.Module):
    """A net in torch. It is made from a game and an `Architecture`.

    `forward(*inputs(batch))` gives the logits [legal moves] and the value logits: see `value_and_draw`.
    """

    def inputs(self, batch: Batch, policies: int | None = None) -> list[Array]:
        """The arguments of `forward`. With `policies`, only that many positions, the first, get logits."""
        raise NotImplementedError

    def freeze(self) -> None:
        """Make the module faster, for play only. It can then learn no more."""


def value_logit(values: Tensor) -> Tensor:
    """The numbers [positions] whose tanh is the value. With a `draw_head`, `values` is [positions, 2]."""
    return values if values.ndim == 1 else values[:, 0]


def value_and_draw(values: Tensor) -> tuple[Tensor, Tensor]:
    """The values from -1 to 1 and the chances of a draw. A net with one number [positions] gives no draw a chance."""
    value = torch.tanh(value_logit(values))
    if values.ndim == 1:
        return value, torch.zeros_like(value)
    return value, torch.minimum(torch.sigmoid(values[:, 1]), 1 - value.abs())  # No chance may fall below zero.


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


def weights_of(module: nn.Module) -> Arrays:
    """A copy of the module's weights."""
    return {name: weight.to("cpu", copy=True).contiguous().numpy() for name, weight in module.state_dict().items()}


def load_weights(module: NetModule, weights: Arrays) -> None:
    """Copy `weights` into the module."""
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def action_places(module: NetModule, game: Game) -> Array:
    """Where each action's logit is among a position's, in a net that reads planes: [actions]."""
    _planes, places = module.inputs(with_every_action(game, game.initial_state()[None]))
    return places.astype(np.int64)


def with_every_action(game: Game, states: Array) -> Batch:
    """A batch in which all actions count as legal."""
    rows = np.zeros(len(states), ROW)
    rows["move_count"] = game.num_actions
    rows["first_move"] = game.num_actions * np.arange(len(states))
    moves = np.tile(np.arange(game.num_actions, dtype=np.int16), len(states))
    return Batch(states, rows, moves, np.zeros(len(moves), np.float32))


def plane_inputs(game: Game, batch: Batch, policies: int | None) -> list[Array]:
    """The planes [positions, planes, height, width], and the place of each legal move among all logits."""
    wanted = batch.first(policies)
    return [game.planes(batch.states), wanted.move_owners() * game.num_actions + wanted.moves]
