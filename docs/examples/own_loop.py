"""AlphaZero's loop in your own hands: `python docs/examples/own_loop.py` learns tic-tac-toe.

azasync plays the games. The net has an extra head, and the value target is this file's own.
"""

import torch
from torch import nn
from torch.nn.functional import cross_entropy, mse_loss

import azasync


class ThreeHeads(nn.Module):
    def __init__(self, plane_shape, num_actions):
        super().__init__()
        inputs = torch.Size(plane_shape).numel()
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU())
        self.policy, self.value, self.plies_left = nn.Linear(128, num_actions), nn.Linear(128, 1), nn.Linear(128, 1)

    def forward(self, planes):
        hidden = self.body(planes)
        return self.policy(hidden), self.value(hidden)[:, 0]


def examples_of(game):
    plies_left = torch.arange(len(game.planes)).flip(0).float()
    value = game.result * (-0.95) ** plies_left  # The movers take turns, and a quick win is worth more.
    return torch.from_numpy(game.planes), torch.from_numpy(game.policy), value, plies_left


def train(rounds=60):
    net = azasync.new_net("tictactoe", settings={"net": ThreeHeads})
    module = net.to_module().train()
    optimizer = torch.optim.AdamW(module.parameters(), lr=3e-3)
    for number in range(rounds):
        games = azasync.self_play(net, 300, seed=number)
        planes, policy, value, plies_left = map(torch.cat, zip(*map(examples_of, games), strict=True))
        for batch in torch.randint(len(planes), (50, 128)):
            logits, values = module(planes[batch])
            loss = cross_entropy(logits, policy[batch]) + mse_loss(values.tanh(), value[batch])
            loss += 0.05 * mse_loss(module.plies_left(module.body(planes[batch]))[:, 0], plies_left[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        net = net.with_module(module)
    return net


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(azasync.play_match(train(), "solver", simulations=50))
