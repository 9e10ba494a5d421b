"""What a gradient step needs from the machine: batches as tensors, threads, a device's lock and mixed precision."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from azasync.config import LearnerConfig
from azasync.games.game import Game
from azasync.nets.modules import NetModule
from azasync.nets.torch_evaluator import fastest_dtype
from azasync.nets.transfer import Download, lock_for, padded, to_device
from azasync.selfplay.examples import Examples, spread_policies
from azasync.training.losses import TrainingBatch


class Gradients(NamedTuple):
    """The result of a forward and a backward pass."""

    by_weight: Sequence[Tensor | None]  # None for a weight that the loss does not depend on.
    losses: Tensor  # The fields of `Losses`.


Backpropagate = Callable[[TrainingBatch], Gradients]


class Backend:
    """Runs the learner's forward and backward passes on the config's device."""

    def __init__(self, game: Game, module: NetModule, config: LearnerConfig) -> None:
        self.lock = lock_for(config.device)
        self.weights = [weight for weight in module.parameters() if weight.requires_grad]
        # Small gradients vanish in float16 unless the loss is scaled up, which torch 2.6 cannot do on MPS.
        self.dtype = torch.float32 if config.device == "mps" else fastest_dtype(config.kind, config.device)
        self.scaler = torch.GradScaler(config.device, enabled=self.dtype == torch.float16)
        self._game = game
        self._module = module
        self._device = config.device
        self._pads = config.device == "mps" and not config.kind.reads_features
        # A dense net gets its threads from torch.
        self._thread_count = 1 if config.kind.is_dense or config.device != "cpu" else max(config.batches_per_step, 1)
        self._threads = ThreadPoolExecutor(self._thread_count, initializer=torch.set_flush_denormal, initargs=(True,))

    def set_gradients(self, backpropagate: Backpropagate, examples: Examples | TrainingBatch) -> Download:
        """Set each weight's `grad` to its gradient on the examples, and start to fetch the losses."""
        with self.lock:
            found = self._run(backpropagate, examples)
            for weight, *gradients in zip(self.weights, *(each.by_weight for each in found), strict=True):
                weight.grad = None if gradients[0] is None else _laid_out_like(weight, _mean(gradients))
            return Download(self._device, _mean([each.losses for each in found]))

    def _run(self, backpropagate: Backpropagate, examples: Examples | TrainingBatch) -> list[Gradients]:
        """Give each thread a share of the examples."""
        if isinstance(examples, TrainingBatch):
            return [backpropagate(examples)]
        if self._thread_count == 1:
            return [backpropagate(self._as_tensors(examples))]
        shares = np.array_split(np.arange(examples.size), min(self._thread_count, examples.size))
        return list(self._threads.map(lambda share: backpropagate(self._as_tensors(examples.pick(share))), shares))

    def _as_tensors(self, examples: Examples) -> TrainingBatch:
        """The net's inputs and the targets."""
        examples = examples.pick(np.argsort(~examples.has_policy, kind="stable"))
        positions = self._game.describe(examples.states)
        from_games = positions.first(int(examples.has_policy.sum()))
        counts = from_games.rows["move_count"].astype(np.int64)
        policies = np.zeros((len(counts), counts.max(initial=0)), np.float32)
        spread_policies(examples, from_games, policies)
        inputs = self._module.inputs(positions, len(counts))
        if self._pads:  # MPS compiles a graph for each shape. So it gets round sizes, and the CPU computes the losses.
            inputs = [padded(array, self._device) for array in inputs]
        loss_device = "cpu" if self._pads else self._device
        return TrainingBatch(
            inputs=[to_device(array, self._device) for array in inputs],
            move_counts=to_device(counts, loss_device),
            policies=to_device(policies, loss_device),
            values=to_device(examples.values, loss_device),
            draws=to_device(examples.draws, loss_device),
        )


def _mean(tensors: list[Tensor]) -> Tensor:
    """They are always added in the same order, so that a run can be repeated exactly."""
    return tensors[0] if len(tensors) == 1 else functools.reduce(Tensor.add, tensors) / len(tensors)


def _laid_out_like(weight: Tensor, gradient: Tensor) -> Tensor:
    """The fused optimiser needs a gradient to have its weight's strides."""
    return gradient if gradient.stride() == weight.stride() else torch.empty_like(weight).copy_(gradient)
