"""AlphaZero in one file, with only torch, numpy and asyncio. Read it from top to bottom.

    python alphazero.py tictactoe    # two minutes on one core
    python alphazero.py connect4     # 18 minutes

It also takes --minutes, --seed and --device.

The symbols are those of the paper (Silver et al., 2018). A net f gives priors p and a value v for a position s.
A search turns those into a better policy pi, and a game ends in a result z. The net then learns pi and z.
"""

import argparse
import asyncio
import gc
import math
import random
import sys
import time
from collections import Counter, deque
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

SIMULATIONS = 50  # For each move.
C_PUCT = 1.5
DIRICHLET_ALPHA = 1.0
NOISE_SHARE = 0.25  # The paper's epsilon.
SAMPLED_PLIES = 10  # For so long moves are drawn from pi. After that, the most visited is played.
GAMES_A_ROUND = 128  # They are played at once.
REPLAY_SIZE = 40_000
BATCH_SIZE = 256
SAMPLE_REUSE = 8  # How often a position is learnt from, on average.
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.05  # In the place of the paper's c * |theta|^2.
BLOCKS = 2  # The paper has 19,
CHANNELS = 16  # and 256.
MINUTES = {"tictactoe": 2, "connect4": 18}
REPORTS = 10  # How often training stops for a short match.


# The game. A position s is always seen by the side to move.

MINE, EMPTY, THEIRS = 1, 0, -1


class Position(NamedTuple):
    cells: tuple  # Row by row, from the top.
    result: int | None  # -1 if the side to move has lost, 0 for a draw, and None while the game goes on.


class Game:
    """Get `length` stones in a line. An action is a cell or, with gravity, a column."""

    def __init__(self, rows, columns, length, has_gravity):
        self.shape = rows, columns
        self.start = Position((EMPTY,) * (rows * columns), None)
        grid = np.arange(rows * columns).reshape(rows, columns)
        # For each action, the cells that it can fill, in the order in which they fill up.
        self.places = np.flipud(grid).T.tolist() if has_gravity else grid.reshape(-1, 1).tolist()
        self.mirrored_actions = np.arange(columns)[::-1] if has_gravity else np.fliplr(grid).ravel()
        lines = []
        for row, column in np.ndindex(rows, columns):
            for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
                line = [(row + i * down, column + i * right) for i in range(length)]
                if all(0 <= y < rows and 0 <= x < columns for y, x in line):
                    lines.append({y * columns + x for y, x in line})
        self.lines_through = [[line for line in lines if cell in line] for cell in range(rows * columns)]

    def legal_actions(self, s):
        return [a for a, cells in enumerate(self.places) if s.cells[cells[-1]] == EMPTY]

    def play(self, s, a):
        """The position after action a, as the other player sees it."""
        filled = next(cell for cell in self.places[a] if s.cells[cell] == EMPTY)
        cells = [-stone for stone in s.cells]
        cells[filled] = THEIRS
        theirs = {cell for cell, stone in enumerate(cells) if stone == THEIRS}
        if any(map(theirs.issuperset, self.lines_through[filled])):
            return Position(tuple(cells), -1)
        return Position(tuple(cells), None if EMPTY in cells else 0)

    def encode(self, positions):
        """The net's input: a plane each of my stones, of theirs, and of empty cells. [positions, 3, rows, columns]"""
        boards = np.array([s.cells for s in positions], np.int8).reshape(-1, *self.shape)
        return torch.tensor(np.stack([boards == MINE, boards == THEIRS, boards == EMPTY], axis=1)).float()


GAMES = {"tictactoe": Game(3, 3, 3, has_gravity=False), "connect4": Game(6, 7, 4, has_gravity=True)}


# The net: (p, v) = f(s). It is the paper's ResNet, but small. docs/the-net.md explains each layer.


def convolution(inputs, outputs, size=3):
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, padding="same", bias=False), nn.BatchNorm2d(outputs))


class ResidualBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.correction = nn.Sequential(convolution(CHANNELS, CHANNELS), nn.ReLU(), convolution(CHANNELS, CHANNELS))

    def forward(self, x):
        return torch.relu(x + self.correction(x))


class Net(nn.Module):
    def __init__(self, game):
        super().__init__()
        flat = 4 * math.prod(game.shape)
        self.tower = nn.Sequential(convolution(3, CHANNELS), nn.ReLU(), *(ResidualBlock() for _ in range(BLOCKS)))
        self.policy_head = nn.Sequential(
            convolution(CHANNELS, 4, size=1), nn.ReLU(), nn.Flatten(), nn.Linear(flat, len(game.places))
        )
        self.value_head = nn.Sequential(
            convolution(CHANNELS, 4, size=1), nn.ReLU(), nn.Flatten(), nn.Linear(flat, 32), nn.ReLU(), nn.Linear(32, 1)
        )

    def forward(self, planes):
        """The logits of p, and v."""
        device = self.policy_head[-1].weight.device
        x = self.tower(planes.to(device, memory_format=torch.channels_last))  # That layout is faster.
        return self.policy_head(x).cpu(), self.value_head(x).tanh().squeeze(1).cpu()


# The queue. A net is fast only on a batch, and a search needs one position at a time. So many games share the net.


class BatchingQueue:
    def __init__(self, game, net):
        self.game = game
        self.net = net
        self.waiting = []

    async def evaluate(self, s):
        """Ask for (p, v). The answer comes once every game that can run has asked too."""
        if not self.waiting:
            self.answers = asyncio.create_task(self.answer_all())  # A new task runs after all that are ready.
        index = len(self.waiting)
        self.waiting.append(s)
        return (await self.answers)[index]  # If the net raises, so does every game that waits for it.

    async def answer_all(self):
        positions, self.waiting = self.waiting, []
        self.net.eval()  # Batch norm then uses its stored statistics, and not the batch's.
        with torch.no_grad():
            logits, values = self.net(self.game.encode(positions))
        return list(zip(logits.softmax(1).tolist(), values.tolist(), strict=True))


# The search. Each simulation walks down the tree, adds one position to it, and carries that one's value back up.


class Node:
    """A position, with the statistics of the move that leads to it."""

    __slots__ = "N", "P", "W", "children", "s"

    def __init__(self, prior):
        self.P = prior
        self.N = 0  # Visits.
        self.W = 0.0  # The sum of their values, for the player who chose this move.
        self.children = {}  # By action.
        self.s = None  # Worked out at the first visit.


def select(node):
    """PUCT: the action with the highest Q + U. U favours moves that the net likes and that are little tried."""
    exploration = C_PUCT * math.sqrt(node.N)
    best, best_score = None, -math.inf
    for a, child in node.children.items():
        q = child.W / child.N if child.N else 0.0
        u = exploration * child.P / (1 + child.N)
        if q + u > best_score:
            best, best_score = a, q + u
    return best


async def simulate(game, root, evaluate):
    path = [root]
    while path[-1].children:  # 1. Select.
        parent = path[-1]
        a = select(parent)
        child = parent.children[a]
        if child.s is None:
            child.s = game.play(parent.s, a)
        path.append(child)

    leaf = path[-1]
    v = leaf.s.result
    if v is None:  # 2. Expand.
        p, v = await evaluate(leaf.s)
        legal = game.legal_actions(leaf.s)
        total = sum(p[a] for a in legal) + 1e-30
        leaf.children = {a: Node(p[a] / total) for a in legal}

    for node in reversed(path):  # 3. Back up. What is good for one player is bad for the other.
        v = -v
        node.N += 1
        node.W += v


async def search(game, s, evaluate, simulations=SIMULATIONS, has_noise=False):
    """The visits of each action. Their shares are pi."""
    root = Node(1.0)
    root.s = s
    await simulate(game, root, evaluate)  # The first only expands the root.
    if has_noise:  # So self-play also tries moves that the net dislikes.
        eta = np.random.dirichlet([DIRICHLET_ALPHA] * len(root.children))
        for child, noise in zip(root.children.values(), eta.tolist(), strict=True):
            child.P = (1 - NOISE_SHARE) * child.P + NOISE_SHARE * noise
    for _ in range(simulations):
        await simulate(game, root, evaluate)
    return np.array([root.children[a].N if a in root.children else 0 for a in range(len(game.places))])


# Self-play. Each game is a coroutine, which waits for the queue whenever its search needs the net.


async def self_play(game, queue):
    """One game, as a list of examples (s, pi, z)."""
    s, searched = game.start, []
    while s.result is None:
        visits = await search(game, s, queue.evaluate, has_noise=True)
        pi = visits / visits.sum()
        searched.append((s, pi))
        a = np.random.choice(len(pi), p=pi) if len(searched) <= SAMPLED_PLIES else pi.argmax()
        s = game.play(s, a)
    z, examples = s.result, []
    for s, pi in reversed(searched):
        z = -z  # The result, as this position's mover sees it.
        examples.append((s, pi, z))
    return examples


# Learning: l = (z - v)^2 - pi . log p


def gradient_step(game, net, optimizer, examples):
    positions, pi, z = zip(*examples, strict=True)
    planes, pi, z = game.encode(positions), np.array(pi, np.float32), torch.tensor(z)
    if random.random() < 0.5:  # The rules cannot tell a board from its mirror image.
        planes, pi = planes.flip(3), pi[:, game.mirrored_actions]
    net.train()
    logits, v = net(planes)
    value_loss = (z - v).square().mean()
    policy_loss = functional.cross_entropy(logits, torch.tensor(pi))
    optimizer.zero_grad()
    (value_loss + policy_loss).backward()
    optimizer.step()
    return value_loss.item(), policy_loss.item()


async def train(game, minutes, device="cpu"):
    """The loop: play with the net, learn from the games, and play with the better net."""
    net = Net(game).to(device)
    optimizer = torch.optim.AdamW(net.parameters(), weight_decay=WEIGHT_DECAY)
    queue = BatchingQueue(game, net)
    replay = deque(maxlen=REPLAY_SIZE)
    started, next_report = time.monotonic(), 0.0
    while (progress := (time.monotonic() - started) / (60 * minutes)) < 1:
        games = await asyncio.gather(*(self_play(game, queue) for _ in range(GAMES_A_ROUND)))
        new = [example for examples in games for example in examples]
        replay.extend(new)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - 0.9 * progress)
        examples = list(replay)
        for _ in range(math.ceil(SAMPLE_REUSE * len(new) / BATCH_SIZE)):
            value_loss, policy_loss = gradient_step(game, net, optimizer, random.choices(examples, k=BATCH_SIZE))
        if progress >= next_report:
            next_report += 1 / REPORTS
            losses = f"value loss {value_loss:.2f}, policy loss {policy_loss:.2f}"
            print(f"{progress:4.0%}  {losses}  {in_words(await match(game, net, games=20))}", flush=True)
    return net


# Has it learnt? It plays the same search without a net, which values a position by one game of random moves.


async def match(game, net, games, playouts=100):
    """How often the net gets each result: 1, 0 and -1. The sides take turns to begin."""

    async def random_playout(s):
        sign = 1
        while s.result is None:
            s, sign = game.play(s, random.choice(game.legal_actions(s))), -sign
        return [1] * len(game.places), sign * s.result

    async def result(is_nets_turn):
        s = game.start
        while s.result is None:
            player = (queue.evaluate, SIMULATIONS) if is_nets_turn else (random_playout, playouts)
            s = game.play(s, (await search(game, s, *player)).argmax())
            is_nets_turn = not is_nets_turn
        return s.result if is_nets_turn else -s.result

    queue = BatchingQueue(game, net)
    return Counter(await asyncio.gather(*(result(number % 2 == 0) for number in range(games))))


def in_words(results):
    score = (results[1] + results[0] / 2) / results.total()
    return f"against random playouts: {results[1]} wins, {results[0]} draws, {results[-1]} losses, score {score:.1%}"


async def play_a_person(game, net):
    """The person is X, and begins. Actions are numbered from 1, row by row."""
    s, queue, is_persons_turn = game.start, BatchingQueue(game, net), True
    while True:
        marks = {MINE: "X", THEIRS: "O"} if is_persons_turn else {MINE: "O", THEIRS: "X"}
        for row in np.reshape(s.cells, game.shape):
            print(*(marks.get(stone, ".") for stone in row))
        if s.result is not None:
            return print("A draw." if s.result == 0 else "You lose." if is_persons_turn else "You win.")
        if is_persons_turn:
            legal = [str(a + 1) for a in game.legal_actions(s)]
            while (typed := input(f"Your move ({' '.join(legal)}): ").strip()) not in legal:
                pass
            a = int(typed) - 1
        else:
            a = (await search(game, s, queue.evaluate, 10 * SIMULATIONS)).argmax()
            print(f"The net plays {a + 1}")
        s, is_persons_turn = game.play(s, a), not is_persons_turn


async def main(name="tictactoe", minutes=None, seed=0, device="cpu"):
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    gc.set_threshold(100_000)  # Python would spend a third of its time looking for garbage among the nodes.
    game = GAMES[name]
    net = await train(game, minutes or MINUTES[name], device)
    print("At the end,", in_words(await match(game, net, games=200)))
    while sys.stdin.isatty() and input("Play against it? [y/n] ").strip().lower().startswith("y"):
        await play_a_person(game, net)
    return net


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="AlphaZero in one file.")
    parser.add_argument("name", nargs="?", choices=GAMES, default="tictactoe")
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", choices=["cpu", "cuda", "mps"], default="cpu")
    asyncio.run(main(**vars(parser.parse_args())))
