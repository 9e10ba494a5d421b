import os
import subprocess
import time
import zlib
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import pytest

from azasync import load_net
from azasync.arena.players.programs import find_stockfish
from azasync.batch import wave_of
from azasync.errors import EngineError
from azasync.games.chess import Chess
from azasync.games.connect4 import Connect4
from azasync.games.tictactoe import TicTacToe
from azasync.inference.queue import InferenceQueue
from azasync.nets import net as nets
from azasync.nets.architecture import Architecture
from azasync.nets.function import FunctionEvaluator
from azasync.presets import Recipe
from azasync.ranks.lockstep import Lockstep
from azasync.runs.run import Run
from azasync.runs.store.folder import RunFolder
from azasync.search.tree import Tree

CHESS, CONNECT4, TICTACTOE = Chess(), Connect4(), TicTacToe()
ROOT = Path(__file__).parent.parent
SPARSE, RESNET = Architecture(net="sparse", hidden_units=32), Architecture(net="resnet", n_blocks=1, n_channels=8)
#: Settings under which a round takes a moment.
QUICK = {"num_workers": 1, "num_simulations": 4, "batch_size": 16, "max_plies": 12, "eval_interval": 0}


def has_stockfish():
    try:
        return bool(find_stockfish())
    except EngineError:
        return False


needs_stockfish = pytest.mark.skipif(not has_stockfish(), reason="Stockfish is not installed")


def public_data(name):
    """A file of the public test suites, which are not part of the project."""
    path = Path(os.environ.get("AZASYNC_DATA", "missing"), name)
    if not path.exists():
        pytest.skip(f"set AZASYNC_DATA to a folder that holds {name}")
    return path


def frozen_net(game):
    """A small trained net that never changes, so that a new bundled net changes no test of behaviour."""
    return load_net(ROOT / f"tests/fixtures/frozen/{game.name}.safetensors")


def random_net(game, architecture=SPARSE, seed=0):
    return nets.random_net(game, architecture, seed)


def open_run(folder):
    """The run in a folder, as `train` would find it."""
    game = load_net(folder).game
    return Run(game, Recipe.read(game.name), RunFolder(Path(folder)), "", Lockstep())


def arbitrary(game):
    """An eval_fn whose answers are fixed for each state, and mean nothing."""

    def eval_fn(state):
        rng = np.random.default_rng(zlib.crc32(state.tobytes()))
        return rng.random(game.num_actions) + 0.05, float(np.float32(rng.uniform(-0.9, 0.9)))

    return eval_fn


class Uniform:
    """An evaluator that knows nothing: a new batch's logits and values are zero already."""

    async def evaluate(self, batch):
        pass


@asynccontextmanager
async def rooted_tree(position, rules, eval_fn=None, nodes=2_000):
    """A tree with `position` as its root, and the function that expands it."""
    game = position.game
    async with InferenceQueue(game, FunctionEvaluator(game, eval_fn) if eval_fn else Uniform()) as queue:
        tree = Tree(rules, len(position.state), game.max_moves, nodes)
        tree.set_root(await queue.expand(wave_of(position.state)), position.keys)
        yield tree, queue.expand


def same_weights(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def processes(*selection):
    lines = subprocess.run(["ps", "-o", "pid=,ppid=,stat=", *selection], capture_output=True, text=True).stdout
    return [(int(pid), int(parent)) for pid, parent, state in map(str.split, lines.splitlines()) if state[0] != "Z"]
