"""Torch modules as users write them, rightly and wrongly."""

import torch
from torch import nn


class Plain(nn.Module):
    """With habits that our own nets lack: a view, a cast, a lazy layer, dropout, and an unused layer."""

    def __init__(self, plane_shape, num_actions):
        super().__init__()
        self.body = nn.Sequential(nn.LazyLinear(8), nn.BatchNorm1d(8), nn.Dropout(0.1), nn.ReLU())
        self.policy = nn.Linear(8, num_actions)
        self.value = nn.Linear(8, 1)
        self.unused = nn.Linear(1, 1)
        self.register_buffer("flags", torch.ones(2, dtype=torch.bool))

    def forward(self, planes):
        hidden = self.body(planes.view(len(planes), -1).float())
        return self.outputs(self.policy(hidden), self.value(hidden).squeeze())

    def outputs(self, logits, values):
        return logits, values


class Swapped(Plain):
    def outputs(self, logits, values):
        return values, logits


class TwoValues(Plain):
    def outputs(self, logits, values):
        return logits, logits[:, :2]


class OnlyLogits(Plain):
    def outputs(self, logits, values):
        return logits


class Masked(Plain):
    def outputs(self, logits, values):
        return logits - torch.inf, values


class WrongLayer(Plain):
    def outputs(self, logits, values):
        return self.unused(logits), values


class NoArguments(Plain):
    def __init__(self):
        super().__init__(None, 9)


class InfiniteBuffer(Plain):
    def __init__(self, plane_shape, num_actions):
        super().__init__(plane_shape, num_actions)
        self.register_buffer("mask", torch.tensor(-torch.inf))


class WrongInTraining(Plain):
    def outputs(self, logits, values):
        return logits[:, : 3 if self.training else None], values
