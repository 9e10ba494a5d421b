"""Any net as a torch module with the contract of a user's own: from planes to logits and values."""

import numpy as np
import torch
from torch import Tensor, nn

from azasync.batch import Array, Batch
from azasync.errors import AzasyncError
from azasync.games.compiled import CompiledGame
from azasync.games.features import PLANES, plain_features
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.counts import COUNTS, passed_thresholds
from azasync.nets.custom.module import CustomModule
from azasync.nets.modules import (
    NetModule,
    action_places,
    load_weights,
    new_module,
    value_logit,
    weights_of,
    with_every_action,
)
from azasync.nets.patterns.module import PatternModule
from azasync.nets.resnet.module import ResNet
from azasync.support.checks import require
from azasync.support.storage import Arrays

NO_MOVE = -1e4  # The logit of an illegal move, where the net gives none.


def export_module(game: Game, architecture: Architecture, weights: Arrays) -> nn.Module:
    """A copy of the net, on the CPU and in `eval` mode. Raises `AzasyncError` if its input cannot come from planes."""
    module = new_module(game, architecture)
    load_weights(module, weights)
    if isinstance(module, CustomModule):
        return module.own.eval()
    if isinstance(module, ResNet | PatternModule):
        return DenseOnPlanes(game, module).eval()
    return SparseOnPlanes(game, architecture, module).eval()


def weights_in(module: nn.Module, exported: nn.Module) -> Arrays:
    """A copy of the module's weights, as a net holds them. `exported` is that net's module, and is overwritten."""
    require(isinstance(module, nn.Module), "module", "a torch module, such as to_module gives", module)
    try:
        exported.load_state_dict(module.state_dict())
    except RuntimeError as error:
        raise AzasyncError(f"the module is not of this net's design: {' '.join(str(error).split())[:300]}") from error
    if isinstance(exported, DenseOnPlanes | SparseOnPlanes):
        found = weights_of(exported.net)
    else:
        found = {f"own.{name}": array for name, array in weights_of(exported).items()}
    if not all(np.isfinite(array).all() for array in found.values()):
        raise AzasyncError("the module has weights that are not finite: its learning has diverged")
    return found


class DenseOnPlanes(nn.Module):
    """A net that reads planes, asked for the logits of all actions."""

    places: Tensor  # [actions] Where each action's logit is among a position's.

    def __init__(self, game: Game, net: ResNet | PatternModule) -> None:
        super().__init__()
        self.net = net
        self.register_buffer("places", torch.from_numpy(action_places(net, game)), persistent=False)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """The logits [positions, actions] and the values [positions], before their softmax and tanh."""
        logits, values = self.net.all_outputs(planes)
        return logits.flatten(1)[:, self.places], value_logit(values)


class SparseOnPlanes(nn.Module):
    """A sparse net, whose features are worked out from planes on the CPU. No gradient reaches the planes."""

    def __init__(self, game: Game, architecture: Architecture, module: NetModule) -> None:
        super().__init__()
        self.net = module
        self._game = game
        self._architecture = architecture
        if architecture.encoding not in (PLANES, COUNTS) and not isinstance(game, CompiledGame):
            raise AzasyncError(f"the features {architecture.encoding} cannot be worked out from planes")

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """The logits [positions, actions] and the values [positions], before their softmax and tanh."""
        game = self._game
        if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
            raise AzasyncError("a trace cannot see how a sparse net's features are found: use `azasync export`")
        if planes.shape[1:] != game.plane_shape:
            raise AzasyncError(f"each position's planes must have the shape {game.plane_shape}")
        batch, inputs = self._inputs(planes.detach().float().cpu().numpy())
        logits, values = self.net(*(torch.from_numpy(array.astype(np.int64)).to(planes.device) for array in inputs))
        all_logits = logits.new_full((len(planes), game.num_actions), NO_MOVE)
        all_logits[batch.move_owners(), batch.moves.astype(np.int64)] = logits
        return all_logits, value_logit(values)

    def _inputs(self, planes: Array) -> tuple[Batch, list[Array]]:
        """The moves that get a logit, and the arguments of the net."""
        game, encoding = self._game, self._architecture.encoding
        if isinstance(game, CompiledGame) and encoding not in (PLANES, COUNTS):  # Features that follow from the rules.
            batch = game.describe(np.array([game.checked_state(state) for state in game.decode(planes)]))
            return batch, self.net.inputs(batch)
        if encoding == COUNTS:
            planes = passed_thresholds(planes, self._architecture.plane_thresholds)
        batch = with_every_action(game, np.zeros((len(planes), 0)))
        starts, active, moves = plain_features(planes, batch.moves, game.num_actions)
        return batch, [active, starts, starts, moves, batch.move_owners()]
