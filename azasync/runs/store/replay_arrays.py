"""A run's replay as plain arrays, for experiments outside the trainer. Reading it changes nothing on disk."""

import math
from typing import NamedTuple

import numpy as np

from azasync.batch import Array
from azasync.errors import AzasyncError, OutOfMemoryError
from azasync.games.game import Game
from azasync.nets.net import Net, read_net
from azasync.runs.store.checkpoint_dir import CheckpointDir
from azasync.runs.store.checkpoints import CheckpointStore
from azasync.runs.store.folder import RunFolder
from azasync.selfplay.examples import Examples
from azasync.support.machine import total_memory
from azasync.support.storage import user_path
from azasync.training.replay import RingBuffer

POSITIONS_AT_ONCE = 4096


class ReplayArrays(NamedTuple):
    """The positions of a run's games, oldest first, with their targets. All are float32."""

    planes: Array  # [positions, planes, height, width]
    policy: Array  # [positions, actions] Each row sums to 1.
    value: Array  # [positions] For the mover, from -1 to 1.


def read_replay(folder: RunFolder, game: Game | str | None = None, newest: int | None = None) -> ReplayArrays:
    """The replay of the run's last checkpoint, or only its `newest` positions.

    Raises `AzasyncError` if there is no such run, or if the arrays would not fit in memory.
    """
    if not folder.net.is_file():
        raise AzasyncError(f"there is no run in {folder.path}: give the folder that `azasync train` named")
    net = read_net(folder.net, game)
    examples = _stored_examples(net, folder)
    chosen = np.flatnonzero(examples.has_policy)  # The others are from inside searches.
    if newest is not None:
        chosen = chosen[max(len(chosen) - newest, 0) :]
    return as_arrays(net.game, examples.pick(chosen))


def _stored_examples(net: Net, folder: RunFolder) -> Examples:
    checkpoints = folder.checkpoints
    if shared := _checkpoint_dir(net, folder):
        checkpoints = CheckpointDir(user_path(shared), folder.path, folder.path.resolve().name).find() or checkpoints
    store = CheckpointStore(checkpoints)
    checkpoint = store.load()
    if not checkpoint:
        raise AzasyncError(f"{folder.path} has a net but no checkpoint, so it has no replay")
    config = checkpoint.manifest.provenance.config
    stored = sum(checkpoint.manifest.chunks.values()) + (checkpoint.open_games.size if checkpoint.open_games else 0)
    capacity = min(max(stored, 1), config["replay_buffer_capacity"])
    ring = RingBuffer(capacity, len(net.game.initial_state()), config["policy_top_k"])
    store.fill(ring, checkpoint)
    return ring.newest(len(ring))


def as_arrays(game: Game, examples: Examples) -> ReplayArrays:
    """Raises `OutOfMemoryError` if the arrays would take more than half of the memory."""
    size = 4 * examples.size * (math.prod(game.plane_shape) + game.num_actions)
    if size > total_memory() / 2:
        needs = f"{examples.size:,} positions need {size / 2**30:,.1f} GB as arrays"
        raise OutOfMemoryError(f"{needs}: ask for fewer, as in newest=10_000")
    planes = np.empty((examples.size, *game.plane_shape), np.float32)
    for start in range(0, examples.size, POSITIONS_AT_ONCE):
        part = slice(start, start + POSITIONS_AT_ONCE)
        planes[part] = game.planes(examples.states[part])
    policy = np.zeros((examples.size, game.num_actions), np.float32)
    positions, places = np.nonzero(examples.weights)
    policy[positions, examples.actions[positions, places]] = examples.weights[positions, places]
    policy /= policy.sum(axis=1, keepdims=True)
    return ReplayArrays(planes, policy, examples.values)


def _checkpoint_dir(net: Net, folder: RunFolder) -> str:
    """That of the run's last call. The log has it, and so has a net of format 1 or 2."""
    configs = [entry["config"] for entry in folder.entries() if "config" in entry]
    return str([net.provenance.config, *configs][-1].get("checkpoint_dir", ""))
