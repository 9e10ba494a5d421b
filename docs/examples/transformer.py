"""A small transformer with a token for each cell of the board. It suits any game with a small board."""

import torch
from torch import nn


class Transformer(nn.Module):
    def __init__(self, plane_shape, num_actions, width=32, layers=2, heads=2):
        super().__init__()
        planes, rows, columns = plane_shape
        cells = rows * columns
        # A token starts as what is on its cell and around it, plus where on the board that is.
        self.embed = nn.Conv2d(planes, width, 3, padding=1)
        self.places = nn.Parameter(0.1 * torch.randn(cells, width))
        self.layers = nn.Sequential(*(attention_layer(width, heads) for _ in range(layers)), nn.LayerNorm(width))
        self.policy = nn.Linear(cells * width, num_actions)
        self.value = nn.Linear(width, 1)

    def forward(self, planes):
        """From [positions, planes, rows, columns] to logits [positions, actions] and values [positions, 1]."""
        tokens = self.embed(planes).flatten(2).transpose(1, 2) + self.places
        tokens = self.layers(tokens)
        return self.policy(tokens.flatten(1)), self.value(tokens.mean(dim=1))


def attention_layer(width, heads):
    return nn.TransformerEncoderLayer(width, heads, 2 * width, dropout=0.0, batch_first=True, norm_first=True)
