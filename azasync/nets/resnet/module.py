"""The net of the AlphaZero paper: a tower of residual blocks, a policy head and a value head."""

import numpy as np
import torch
from torch import Tensor, nn

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.modules import NetModule


def _convolution(inputs: int, outputs: int, size: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False), nn.BatchNorm2d(outputs))


def _flat_head(architecture: Architecture, cells: int, outputs: int) -> list[nn.Module]:
    narrow = _convolution(architecture.n_channels, architecture.head_channels, 1)
    linear = nn.Linear(architecture.head_channels * cells, outputs)
    return [narrow, nn.ReLU(inplace=True), nn.Flatten(), linear]


class ResidualBlock(nn.Module):
    """Two convolutions that learn a correction to their input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = _convolution(channels, channels, 3)
        self.second = _convolution(channels, channels, 3)

    def forward(self, x: Tensor) -> Tensor:
        correction = self.second(torch.relu_(self.first(x)))
        return torch.relu_(correction.add_(x))


class ResNet(NetModule):
    """The paper's net, which reads the planes of `Game.encode`."""

    def __init__(self, game: Game, architecture: Architecture) -> None:
        super().__init__()
        self._game = game
        self._knows_draws = architecture.knows_draws
        planes, height, width = game.plane_shape
        channels, cells = architecture.n_channels, height * width
        blocks = [ResidualBlock(channels) for _ in range(architecture.n_blocks)]
        self.tower = nn.Sequential(_convolution(planes, channels, 3), nn.ReLU(inplace=True), *blocks)
        if game.spatial_policy:  # Each cell scores the moves that start on it.
            self.policy_head = nn.Sequential(nn.Conv2d(channels, game.num_actions // cells, 1))
        else:
            self.policy_head = nn.Sequential(*_flat_head(architecture, cells, game.num_actions))
        value_layers = _flat_head(architecture, cells, architecture.head_units)
        value_logits = nn.Linear(architecture.head_units, 2 if architecture.knows_draws else 1)
        self.value_head = nn.Sequential(*value_layers, nn.ReLU(inplace=True), value_logits)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def _is_channels_last(self) -> bool:
        """Whether the weights lie in memory cell by cell. That is faster, but a device may have had it undone."""
        return not self.get_parameter("tower.2.first.0.weight").is_contiguous()

    def inputs(self, batch: Batch, policies: int | None = None) -> list[Array]:
        """The planes [positions, planes, height, width], and the place of each legal move among all logits."""
        game = self._game
        wanted = batch.first(policies)
        actions = wanted.moves.astype(np.int64)
        if game.spatial_policy and self._is_channels_last:
            # The policy planes lie in memory cell by cell, not plane by plane.
            cells = game.plane_shape[1] * game.plane_shape[2]
            actions = actions % cells * (game.num_actions // cells) + actions // cells
        return [game.planes(batch.states), wanted.move_owners() * game.num_actions + actions]

    def forward(self, planes: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of each legal move, and each position's value logits."""
        policy, value = self.all_outputs(planes)
        return policy.flatten().gather(0, legal), value

    def all_outputs(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of all actions, legal or not, and the values."""
        if not self._is_channels_last:
            x = self.tower(planes)
            policy = self.policy_head(x)
        else:
            x = self.tower(planes.contiguous(memory_format=torch.channels_last))
            policy = self.policy_head(x).movedim(1, -1)
        value = self.value_head(x)
        return policy, value if self._knows_draws else value[:, 0]

    def freeze(self) -> None:
        """Merge each normalisation into the convolution before it."""
        for layers in list(self.eval().modules()):
            if isinstance(layers, nn.Sequential) and isinstance(layers[-1], nn.BatchNorm2d):
                layers[0] = nn.utils.fuse_conv_bn_eval(layers[0], layers.pop(-1))  # type: ignore[type-var, arg-type]
