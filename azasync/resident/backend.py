"""Gradient steps on batches that were made on the device. For a sparse net, forward and backward are one CUDA graph."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from azasync.config import Config
from azasync.games.game import Game
from azasync.nets.modules import NetModule
from azasync.nets.sparse.module import SparseModule
from azasync.resident.graphs import Graphs
from azasync.selfplay.examples import Examples
from azasync.training.backend import Backend, Gradients
from azasync.training.losses import Lesson


class ResidentBackend(Backend):
    """Takes the batches of a `ResidentReplay`, in which every position has `max_moves` logits."""

    def __init__(self, game: Game, module: NetModule, config: Config) -> None:
        super().__init__(game, module, config)
        self._graphs = Graphs(config.device)
        self._last_lesson: Lesson | None = None
        self._replayed: list[Lesson] = []  # Their graphs read their memory.

    def forward(self, lesson: Lesson) -> tuple[Tensor, Tensor]:
        if isinstance(self._module, SparseModule):
            return self._module.outputs(lesson.inputs)
        logits, values = super().forward(lesson)
        return logits.view(lesson.policies.shape), values

    def fetch(self, losses: Tensor) -> Any:
        return losses  # A graph cannot hold a download, so `gradients_of` starts it.

    def gradients_of(
        self, backpropagate: Callable[[Examples | Lesson], Gradients], examples: Examples | Lesson
    ) -> list[Gradients]:
        assert isinstance(examples, Lesson)
        # A batch from a graph is the same object each time, with new numbers in its tensors.
        is_repeated, self._last_lesson = examples is self._last_lesson, examples
        with torch.autograd.set_multithreading_enabled(False):  # numba-cuda has chosen its card in this thread.
            if is_repeated and isinstance(self._module, SparseModule):
                if not any(examples is each for each in self._replayed):
                    self._replayed.append(examples)
                found = self._graphs.run(id(examples), lambda: backpropagate(examples))
            else:
                found = backpropagate(examples)
        return [found._replace(losses=super().fetch(found.losses))]
