"""Compiling the kernels once, before any shard needs them and before any clock starts."""

import numba
import numpy as np

from azasync.config import Config
from azasync.games.game import Game
from azasync.inference.queue import InferenceQueue
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.training.learner import Learner


async def warm_up(game: Game, config: Config) -> None:
    """Play two moves and learn from them, with a tiny net of the same kind."""
    if numba.config.DISABLE_JIT:  # Nothing is compiled, and a breakpoint should stop in the run itself.
        return
    tiny_net = {size: min(getattr(config, size), 1) for size in config.kind.sizes if size != "action_layout"}
    config = config.model_copy(update={**tiny_net, "num_simulations": 2, "max_plies": 2, "device": "cpu", "starts": ""})
    learner = Learner(game, config)
    async with InferenceQueue(game, learner.published_net().evaluator()) as queue:
        self_play = SelfPlay(game, config, queue.expand)
        record = await self_play.play(0, new_tree(game, config))
    learner.find_gradients(record.examples.pick(np.zeros(2, int)))
