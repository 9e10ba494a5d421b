"""AlphaZero in one file, with only torch, numpy and asyncio. Read it from top to bottom.

    python alphazero.py tictactoe    # two minutes on one core
    python alphazero.py connect4     # ten minutes

The symbols are those of the paper (Silver et al., 2018). A net f gives priors p and a value v for a position s.
A search turns those into a better policy pi, and a game ends in a result z. The net then learns pi and z.
"""

import asyncio
import gc
import math
import random
import sys
import time
from collections import deque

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
CHANNELS = 12
WIDTH = 32
MINUTES = {"tictactoe": 2, "connect4": 10}


# The game. A position s is (my stones, their stones), always seen by the side to move. Bit i stands for cell i.


class Game:
    """Get `length` stones in a line. An action is a cell or, with gravity, a column."""

    start = (0, 0)

    def __init__(self, rows, columns, length, has_gravity):
        self.shape, self.cells = (rows, columns), rows * columns
        grid = np.arange(self.cells).reshape(rows, columns)
        self.mirrored = grid[:, ::-1].ravel()
        # For each action, the cells that it can fill, in the order in which they fill up.
        self.places = grid.T.tolist() if has_gravity else grid.reshape(-1, 1).tolist()
        self.mirrored_actions = np.arange(columns)[::-1] if has_gravity else self.mirrored
        self.lines = []
        for row, column in np.ndindex(rows, columns):
            for up, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
                line = [(row + i * up, column + i * right) for i in range(length)]
                if all(0 <= y < rows and 0 <= x < columns for y, x in line):
                    self.lines.append(sum(1 << y * columns + x for y, x in line))

    def legal_actions(self, s):
        taken = s[0] | s[1]
        return [a for a, cells in enumerate(self.places) if not taken >> cells[-1] & 1]

    def play(self, s, a):
        """The position after action a, as the other player sees it."""
        mine, theirs = s
        cell = next(cell for cell in self.places[a] if not (mine | theirs) >> cell & 1)
        return theirs, mine | 1 << cell

    def result(self, s):
        """-1 if the side to move has lost, 0 for a draw, and None while the game goes on."""
        mine, theirs = s
        for line in self.lines:
            if theirs & line == line:
                return -1
        return 0 if (mine | theirs).bit_count() == self.cells else None

    def encode(self, positions):
        """The net's input, of shape [positions, 2, cells]."""
        return torch.tensor(np.array(positions)[:, :, None] >> np.arange(self.cells) & 1, dtype=torch.float32)


GAMES = {"tictactoe": Game(3, 3, 3, has_gravity=False), "connect4": Game(6, 7, 4, has_gravity=True)}


# The net: (p, v) = f(s). The paper's has 40 convolutions, which a CPU cannot afford. Ours has two, so that what it
# learns in one place holds all over the board: one along the board's lines, and one over each cell's neighbours.


class Net(nn.Module):
    def __init__(self, game):
        super().__init__()
        self.shape = game.shape
        self.lines = game.encode([(line, 0) for line in game.lines])[:, 0]  # [lines, cells]
        self.actions = torch.stack(
            [torch.eye(game.cells)[cells].sum(0) for cells in game.places], 1
        )  # [cells, actions]
        self.along_line = nn.Embedding(5 * 5, CHANNELS)  # For each pair of counts from 0 to 4.
        self.around_cell = nn.Conv2d(2 + CHANNELS, CHANNELS, kernel_size=3, padding=1)
        self.policy_head = nn.Linear(CHANNELS, 1)
        self.value_head = nn.Sequential(nn.Linear(CHANNELS * game.cells, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))
        nn.init.normal_(self.along_line.weight, std=0.1)

    def forward(self, boards):
        """The logits of p, and v."""
        stones = (boards @ self.lines.T).long()  # [positions, 2, lines]: how many each side has on each line.
        x = self.along_line(5 * stones[:, 0] + stones[:, 1]).mT @ self.lines  # Each cell adds up its lines.
        x = self.around_cell(torch.cat([boards, x], 1).unflatten(2, self.shape)).relu().flatten(2)
        logits = self.policy_head(x.mT).squeeze(2) @ self.actions  # Each action adds up its cells.
        return logits, self.value_head(x.flatten(1)).tanh().squeeze(1)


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
        with torch.no_grad():
            logits, values = self.net(self.game.encode(positions))
        return list(zip(logits.softmax(1).tolist(), values.tolist(), strict=True))


# The search. Each simulation walks down the tree, adds one position to it, and carries that one's value back up.


class Node:
    """A position, with the statistics of the move that leads to it."""

    __slots__ = "N", "P", "W", "children", "result", "s"

    def __init__(self, prior):
        self.P = prior
        self.N = 0  # Visits.
        self.W = 0.0  # The sum of their values, for the player who chose this move.
        self.children = {}  # By action.
        self.s = None  # Worked out at the first visit, with its result.
        self.result = None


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
            child.result = game.result(child.s)
        path.append(child)

    leaf = path[-1]
    v = leaf.result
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
    while (z := game.result(s)) is None:
        visits = await search(game, s, queue.evaluate, has_noise=True)
        pi = visits / visits.sum()
        searched.append((s, pi))
        a = np.random.choice(len(pi), p=pi) if len(searched) <= SAMPLED_PLIES else pi.argmax()
        s = game.play(s, a)
    examples = []
    for s, pi in reversed(searched):
        z = -z  # The result, as this position's mover sees it.
        examples.append((s, pi, z))
    return examples


# Learning: l = (z - v)^2 - pi . log p


def gradient_step(game, net, optimizer, examples):
    positions, pi, z = zip(*examples, strict=True)
    boards, pi, z = game.encode(positions), np.array(pi, np.float32), torch.tensor(z)
    if random.random() < 0.5:  # The rules cannot tell a board from its mirror image.
        boards, pi = boards[:, :, game.mirrored], pi[:, game.mirrored_actions]
    logits, v = net(boards)
    value_loss = (z - v).square().mean()
    policy_loss = functional.cross_entropy(logits, torch.tensor(pi))
    optimizer.zero_grad()
    (value_loss + policy_loss).backward()
    optimizer.step()
    return value_loss.item(), policy_loss.item()


async def train(game, minutes):
    """The loop: play with the net, learn from the games, and play with the better net."""
    net = Net(game)
    optimizer = torch.optim.AdamW(net.parameters(), weight_decay=WEIGHT_DECAY)
    queue = BatchingQueue(game, net)
    replay = deque(maxlen=REPLAY_SIZE)
    started = time.monotonic()
    while (progress := (time.monotonic() - started) / (60 * minutes)) < 1:
        games = await asyncio.gather(*(self_play(game, queue) for _ in range(GAMES_A_ROUND)))
        new = [example for examples in games for example in examples]
        replay.extend(new)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - 0.9 * progress)
        examples = list(replay)
        for _ in range(math.ceil(SAMPLE_REUSE * len(new) / BATCH_SIZE)):
            value_loss, policy_loss = gradient_step(game, net, optimizer, random.choices(examples, k=BATCH_SIZE))
        print(f"{progress:4.0%}  value loss {value_loss:.3f}  policy loss {policy_loss:.3f}", flush=True)
    return net


# Has it learnt? It plays the same search without a net, which values a position by one game of random moves.


async def match(game, net, games=200, playouts=100):
    """The net's share of the points. The sides take turns to begin."""

    async def random_playout(s):
        sign = 1
        while (z := game.result(s)) is None:
            s, sign = game.play(s, random.choice(game.legal_actions(s))), -sign
        return [1] * len(game.places), sign * z

    async def points(is_nets_turn):
        s = game.start
        while (z := game.result(s)) is None:
            player = (queue.evaluate, SIMULATIONS) if is_nets_turn else (random_playout, playouts)
            s = game.play(s, (await search(game, s, *player)).argmax())
            is_nets_turn = not is_nets_turn
        return (1 + (z if is_nets_turn else -z)) / 2

    queue = BatchingQueue(game, net)
    return np.mean(await asyncio.gather(*(points(number % 2 == 0) for number in range(games))))


async def main(name="tictactoe"):
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    gc.set_threshold(100_000)  # Python would spend a third of its time looking for garbage among the nodes.
    game = GAMES[name]
    net = await train(game, MINUTES[name])
    print(f"Against a search with 100 random playouts, it scores {await match(game, net):.1%}")
    return net


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
