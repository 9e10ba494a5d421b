"""Sharing a machine's cores between the shards and the learner.

The shares come from a model of what each costs, not from a clock, so that the same call learns the same weights.
"""

import math
import os

from azasync.config import Config
from azasync.games.compiled import CompiledGame
from azasync.games.game import Game
from azasync.support.machine import usable_cores

# What the learner spends, in simulations of self-play with the same net. `bin/bench/cores.py` measures the sparse net.
SPARSE_EXAMPLE_COST = 3.0
SPARSE_BATCH_COST = 500.0  # Every weight is visited once for each batch, however small it is.
DENSE_EXAMPLE_COST = 3.0  # A forward pass, and a backward pass that is twice as long.

CENTRAL_CORES = 2  # One serves the shards, and one queues the device's work.


def share_cores(game: Game, config: Config) -> Config:
    """The config with `num_workers` and `batches_per_step` decided, where they are 0."""
    load = learner_load(config) if _learns_beside_shards(config) and _gains_from_threads(game, config) else 0.0
    workers = config.num_workers or _own_cores() - _cores_to_spare(config, load)
    threads = 1 if config.kind.is_dense else _threads_for(workers, load)
    return config.model_copy(update={"num_workers": workers, "batches_per_step": config.batches_per_step or threads})


def learner_load(config: Config) -> float:
    """The cores that the learner needs to keep up with one shard."""
    cost = DENSE_EXAMPLE_COST if config.kind.is_dense else SPARSE_EXAMPLE_COST + SPARSE_BATCH_COST / config.batch_size
    return config.sample_reuse * cost / config.num_simulations


def torch_threads(config: Config) -> int:
    """The threads of torch's own that the trainer's process gets. Only a dense net on the CPU gains from them."""
    if not config.kind.is_dense or config.device != "cpu":
        return 1
    if _learns_beside_shards(config):
        return _threads_for(config.num_workers, learner_load(config))
    return min(config.num_workers, _own_cores())


def _own_cores() -> int:
    ranks_here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))  # torchrun's ranks share the cores.
    return max(usable_cores() // ranks_here, 1)


def _cores_to_spare(config: Config, load: float) -> int:
    """The cores that get no shard. A part of a core is left to the system to share out."""
    cores = _own_cores()
    spare = min(CENTRAL_CORES, cores // 3) if config.device != "cpu" else math.floor(cores * load / (1 + load))
    return spare if cores > 2 else 0  # A lone shard would take turns with the learner, on one core.


def _threads_for(workers: int, load: float) -> int:
    """The learner's threads. One worker means one core, as a user who asks for it expects."""
    return 1 if workers == 1 else min(max(math.ceil(workers * load), 1), _own_cores())


def _learns_beside_shards(config: Config) -> bool:
    """Whether the learner's work grows with the shards', and competes with it for the cores."""
    return config.overlap and config.inference == "shards" and not config.training_steps_per_iteration


def _gains_from_threads(game: Game, config: Config) -> bool:
    """With a sparse net, a game in plain Python takes most of the time, and Python runs one thread at once."""
    return config.kind.is_dense or (isinstance(game, CompiledGame) and config.batches_per_step != 1)
