"""Gradient steps on batches that were made on the device. For a sparse net, forward and backward are one CUDA graph."""

import torch

from azasync.config import LearnerConfig
from azasync.games.game import Game
from azasync.nets.modules import NetModule
from azasync.resident.graphs import Graphs
from azasync.selfplay.examples import Examples
from azasync.training.backend import Backend, Backpropagate, Gradients
from azasync.training.losses import TrainingBatch


class ResidentBackend(Backend):
    """Takes the batches of a `ResidentReplay`."""

    def __init__(self, game: Game, module: NetModule, config: LearnerConfig) -> None:
        super().__init__(game, module, config)
        self._is_sparse = config.kind.reads_features  # A dense net takes long enough to need no graph.
        self._graphs = Graphs(config.device)
        self._last_batch: object = None
        self._captured: dict[int, TrainingBatch] = {}  # By id. Their graphs read their memory.

    def _run(self, backpropagate: Backpropagate, examples: Examples | TrainingBatch) -> list[Gradients]:
        # A batch that comes from a graph is the same object each time, with new numbers in its tensors.
        is_repeated, self._last_batch = examples is self._last_batch, examples
        with torch.autograd.set_multithreading_enabled(False):  # numba-cuda has chosen its card in this thread.
            if not (is_repeated and self._is_sparse and isinstance(examples, TrainingBatch)):
                return super()._run(backpropagate, examples)
            batch = self._captured.setdefault(id(examples), examples)
            return [self._graphs.run(id(batch), lambda: backpropagate(batch))]
