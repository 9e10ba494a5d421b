"""What a gradient step needs from the machine: threads, a device's lock, 16-bit numbers and padding."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from azasync.config import Config
from azasync.games.game import Game
from azasync.nets.modules import NetModule
from azasync.nets.torch_evaluator import fastest_dtype, mixed_precision
from azasync.nets.transfer import Download, lock_for, padded, to_device
from azasync.selfplay.examples import Examples, spread_policies
from azasync.training.losses import Lesson


class Gradients(NamedTuple):
    """What a backward pass has found."""

    by_weight: Sequence[Tensor | None]  # None for a weight that the loss does not depend on.
    losses: Any  # From `Backend.fetch`.


class Backend:
    """Runs the passes of `module` on the config's device."""

    def __init__(self, game: Game, module: NetModule, config: Config) -> None:
        self._game = game
        self.lock = lock_for(config.device)
        self._module = module
        self._weights = [weight for weight in module.parameters() if weight.requires_grad]
        self._device = config.device
        self._pads = config.device == "mps" and not config.kind.reads_features
        # Small gradients vanish in float16 unless the loss is scaled up, which torch 2.6 cannot do on MPS.
        self._dtype = torch.float32 if config.device == "mps" else fastest_dtype(config.kind, config.device)
        self._scaler = torch.GradScaler(config.device, enabled=self._dtype == torch.float16)
        # A dense net gets its threads from torch.
        self._thread_count = 1 if config.kind.is_dense or config.device != "cpu" else max(config.batches_per_step, 1)
        self._threads = ThreadPoolExecutor(self._thread_count, initializer=torch.set_flush_denormal, initargs=(True,))

    def lesson(self, examples: Examples | Lesson) -> Lesson:
        """The net's inputs and the targets, as tensors. A batch that was made on the device is that already."""
        if isinstance(examples, Lesson):
            return examples
        examples = examples.pick(np.argsort(~examples.has_policy, kind="stable"))
        batch = self._game.describe(examples.states)
        from_games = batch.first(int(examples.has_policy.sum()))
        counts = from_games.rows["move_count"].astype(np.int64)
        policies = np.zeros((len(counts), counts.max(initial=0)), np.float32)
        spread_policies(examples, from_games, policies)
        inputs = self._module.inputs(batch, len(counts))
        if self._pads:  # The number of moves is new in every batch. MPS gets round numbers, and the CPU the losses.
            inputs = [padded(array, self._device) for array in inputs]
        targets = counts, policies, examples.values, examples.draws
        return Lesson(
            [to_device(array, self._device) for array in inputs],
            *(to_device(array, "cpu" if self._pads else self._device) for array in targets),
        )

    def forward(self, lesson: Lesson) -> tuple[Tensor, Tensor]:
        """The logits of the legal moves that have a target, and all the value logits."""
        with mixed_precision(self._device, self._dtype):
            logits, values = self._module(*lesson.inputs)
        if self._pads:
            return logits.cpu(), values.cpu()[: len(lesson.values)]
        return logits.float(), values.float()

    def backward(self, loss: Tensor, *parts: Tensor) -> Gradients:
        """The gradients of `loss`. Its `parts` are fetched first, so the next batch is made while a GPU is busy."""
        losses = self.fetch(torch.stack(parts).detach())
        return Gradients(torch.autograd.grad(self._scaler.scale(loss), self._weights, allow_unused=True), losses)

    def fetch(self, losses: Tensor) -> Any:
        """Start to download the losses."""
        return Download(self._device, losses)

    def gradients_of(
        self, backpropagate: Callable[[Examples | Lesson], Gradients], examples: Examples | Lesson
    ) -> list[Gradients]:
        """Give each thread a share of the batch, and return what each has found."""
        if self._thread_count == 1 or isinstance(examples, Lesson):
            return [backpropagate(examples)]
        shares = np.array_split(np.arange(examples.size), min(self._thread_count, examples.size))
        return list(self._threads.map(backpropagate, map(examples.pick, shares)))

    def set_gradients(
        self, backpropagate: Callable[[Examples | Lesson], Gradients], examples: Examples | Lesson
    ) -> Callable[[], list[float]]:
        """Give each weight the mean of the threads' gradients. Returns a function that waits for the losses."""
        with self.lock:
            found = self.gradients_of(backpropagate, examples)
            for weight, *gradients in zip(self._weights, *(each.by_weight for each in found), strict=True):
                weight.grad = None if gradients[0] is None else _mean(gradients, weight)
        return lambda: np.mean([each.losses.wait()[0] for each in found], axis=0, dtype=float).tolist()

    def step(self, optimizer: torch.optim.Optimizer) -> None:
        """Move the weights, unless their gradients have overflowed 16 bits."""
        self._scaler.step(optimizer)
        self._scaler.update()


def _mean(gradients: list[Tensor], weight: Tensor) -> Tensor:
    """Always added up in the same order. The fused optimiser needs it laid out in memory as its weight is."""
    mean = gradients[0] if len(gradients) == 1 else functools.reduce(Tensor.add, gradients) / len(gradients)
    return mean if mean.stride() == weight.stride() else torch.empty_like(weight).copy_(mean)
