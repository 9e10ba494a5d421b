"""Gradient steps: make the net's policy like the search's, and its value like the games' results."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from azasync.config import LearnerConfig, OptimizerConfig
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.nets.modules import NetModule, load_weights, new_module, weights_of
from azasync.nets.net import Net
from azasync.nets.sparse.layers import widened
from azasync.nets.torch_evaluator import mixed_precision, place
from azasync.nets.transfer import Download, in_thread
from azasync.selfplay.examples import Examples
from azasync.support.storage import Arrays, below
from azasync.training.backend import Backend, Gradients
from azasync.training.losses import TrainingBatch, cross_entropy, log_priors, value_loss

FINAL_RATE = 0.05  # The share of the learning rate that is left at the end of its decay.
MOMENTUM = 0.9  # Of SGD, as in the paper.
LARGEST_WEIGHT = 1e6  # A larger one means that learning has diverged.

#: Replaces each tensor by its mean over all processes that train the same net. It may raise to call a step off.
AllReduce = Callable[[Sequence[Tensor]], Awaitable[None]]


class Losses(NamedTuple):
    """The mean losses of one batch."""

    policy: float
    value: float
    entropy: float  # Of the net's policy. It is logged, and is no part of the loss.


class Learner:
    """Owns the net that is being trained, and the exponential moving average (EMA) of its weights.

    Self-play only ever gets a copy of that average, from `published_net`.
    """

    def __init__(
        self, game: Game, config: LearnerConfig, all_reduce: AllReduce | None = None, backend: type[Backend] = Backend
    ) -> None:
        self.game = game
        self.steps = 0
        self.taught_steps = 0  # How many of those were taken on other games than its own, before self-play began.
        self.inherited_steps = 0  # How many steps had trained the net that this run started from.
        self._all_reduce = all_reduce
        self._backend_class = backend
        self._losses: list[Losses] = []
        self._last_losses: Download | None = None  # On a GPU, the last step may still be running.
        self._build(config)

    def _build(self, config: LearnerConfig) -> None:
        game, self.config = self.game, config
        self.module = place(new_module(game, config.architecture, config.seed), config.device)
        self.average = place(new_module(game, config.architecture, config.seed), config.device).requires_grad_(False)
        self.optimizer = new_optimizer(self.module, config)
        self._averaged_weights, self._weights = _float_weights(self.average), _float_weights(self.module)
        self.backend = self._backend_class(game, self.module, config)

    async def step(self, examples: Examples | TrainingBatch, budget_used: float) -> None:
        """One gradient step: `backpropagate`, average the gradients over all machines, and `apply_gradients`."""
        if self.config.inference == "central":  # The event loop must go on answering self-play meanwhile.
            await in_thread(self.config.device, lambda: self._set_gradients(examples))
        else:
            self._set_gradients(examples)
        if self._all_reduce:
            await self._all_reduce(self.tensors_to_average())
        self.apply_gradients(budget_used)
        await asyncio.sleep(0)  # Self-play and checkpoints get their turn between steps.

    def backpropagate(self, batch: TrainingBatch) -> Gradients:
        """Forward, loss, backward: how each weight would have to change to bring the net nearer to its targets."""
        with mixed_precision(self.config.device, self.backend.dtype):
            outputs = self.module(*batch.inputs)
        move_logits, value_logits = (each.to(batch.values.device, torch.float32) for each in outputs)
        policy = log_priors(move_logits, batch)
        policy_error = cross_entropy(batch.policies, policy)
        value_error = value_loss(value_logits[: len(batch.values)], batch, self.config)
        loss = policy_error + self.config.value_weight * value_error
        gradients = torch.autograd.grad(self.backend.scaler.scale(loss), self.backend.weights, allow_unused=True)
        entropy = cross_entropy(policy.detach().exp(), policy.detach())
        return Gradients(gradients, torch.stack([policy_error, value_error, entropy]).detach())

    def apply_gradients(self, budget_used: float) -> None:
        """Take the optimiser's step, and update the EMA. `budget_used`, from 0 to 1, sets the learning rate."""
        self.steps += 1
        rate = learning_rate(self.config, self.steps, budget_used, self.taught_steps, self.inherited_steps)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.param_groups[0]["weight_decay"] = weight_decay(self.config, self.inherited_steps + self.steps)
        new_share = 1 / ema_window(self.config, self.steps - self.taught_steps)
        with self.backend.lock:
            self.backend.scaler.step(self.optimizer)  # It skips the step if float16 gradients have overflowed.
            self.backend.scaler.update()
            torch._foreach_lerp_(self._averaged_weights, self._weights, new_share)

    def find_gradients(self, examples: Examples | TrainingBatch) -> Losses:
        """Set each weight's gradient without taking a step, and return the losses."""
        return _wait_for(self.backend.set_gradients(self.backpropagate, examples))

    def take_losses(self) -> list[Losses]:
        """The losses of each step since the last call."""
        self._note_losses(None)
        losses, self._losses = self._losses, []
        return losses

    def _set_gradients(self, examples: Examples | TrainingBatch) -> None:
        self._note_losses(self.backend.set_gradients(self.backpropagate, examples))

    def _note_losses(self, latest: Download | None) -> None:
        """Wait for the step before the `latest`. So a GPU always has a step in its queue, and never many."""
        earlier, self._last_losses = self._last_losses, latest
        if earlier:
            self._losses.append(_wait_for(earlier))

    def tensors_to_average(self) -> list[Tensor]:
        """What all machines must agree on before a step: the gradients, and batch normalisation's statistics."""
        gradients = [parameter.grad for parameter in self.module.parameters() if parameter.grad is not None]
        return gradients + [buffer for buffer in self.module.buffers() if buffer.is_floating_point()]

    def widen(self, config: LearnerConfig) -> None:
        """Go on with the wider first layer of `config`. The new units' outputs start at zero, so nothing is lost."""
        narrow = self.state()
        self._build(config)
        with self.backend.lock:
            self.restore(widened(narrow, weights_of(self.module)), self.steps)

    def published_net(self) -> Net:
        """A copy of the averaged weights, to play with. Raises `AzasyncError` if they have diverged."""
        with self.backend.lock:
            return Net(self.game, self.config.architecture, _unless_diverged(weights_of(self.average)))

    def state(self) -> Arrays:
        """All that `restore` needs. Raises `AzasyncError` if the weights have diverged."""
        with self.backend.lock:
            arrays = {f"learning/{name}": array for name, array in _unless_diverged(weights_of(self.module)).items()}
            arrays |= {f"average/{name}": array for name, array in self.published_net().weights.items()}
            for name, parameter in self.module.named_parameters():
                for moment, tensor in self.optimizer.state[parameter].items():
                    arrays[f"optimizer/{name}/{moment}"] = tensor.cpu().numpy().copy()
        return arrays

    def start_from(self, weights: Arrays) -> None:
        """Take a net's weights, for the learning net and for its average."""
        load_weights(self.module, weights)
        load_weights(self.average, weights)

    def restore(self, arrays: Arrays, steps: int) -> None:
        """Go on from a `state`, which may come from another device."""
        self.steps = steps
        load_weights(self.module, below("learning", arrays))
        load_weights(self.average, below("average", arrays))
        for name, parameter in self.module.named_parameters():
            for moment, array in below(f"optimizer/{name}", arrays).items():
                if (moment == "momentum_buffer") != (self.config.optimizer == "sgd"):  # It is the other optimiser's.
                    continue
                # The fused optimiser needs each moment laid out in memory as its parameter is.
                tensor = torch.empty_like(parameter) if array.ndim else parameter.new_empty(())
                self.optimizer.state[parameter][moment] = tensor.copy_(torch.tensor(array))


def new_optimizer(module: NetModule, config: OptimizerConfig) -> torch.optim.Optimizer:
    """Its learning rate and weight decay are set before each step."""
    if config.optimizer == "sgd":
        return torch.optim.SGD(module.parameters(), momentum=MOMENTUM, foreach=True)
    return torch.optim.AdamW(module.parameters(), fused=True)


def learning_rate(
    config: OptimizerConfig, step: int, budget_used: float, taught_steps: int = 0, inherited_steps: int = 0
) -> float:
    """The learning rate, which rises at the start of the run, and falls at the end of this call's budget.

    If the net has first learnt from other games, the warm-up starts again and lasts as many steps as that took. At the
    full rate, the first few games of self-play would undo what it has learnt.
    """
    warmup_steps = max(config.warmup_steps, taught_steps)
    rise = (step - taught_steps) / warmup_steps if warmup_steps else 1.0
    fall = FINAL_RATE + max(1 - budget_used, 0) / config.decay_share if config.decay_share else 1.0
    return config.learning_rate * min(rise, fall, 1.0) / _slowdown(config, inherited_steps + step)


def weight_decay(config: OptimizerConfig, step: int) -> float:
    """A net forgets within about 1 / (learning rate * weight decay) steps. A young one should, since it was wrong."""
    return config.weight_decay * max(_slowdown(config, config.strong_decay_steps) / _slowdown(config, step), 1.0)


def _slowdown(config: OptimizerConfig, step: int) -> float:
    """Inverse square root decay. Late in training, a high learning rate adds noise and kills ReLUs."""
    return math.sqrt(1 + step / config.slowdown_steps) if config.slowdown_steps else 1.0


def ema_window(config: OptimizerConfig, step: int) -> float:
    """The window of the weights' EMA: roughly, how many of the latest steps it averages."""
    return max(1 / (1 - config.weight_averaging), config.averaging_share * step)


def _wait_for(losses: Download) -> Losses:
    return Losses(*losses.wait()[0].tolist())


def _float_weights(module: NetModule) -> list[Tensor]:
    return [weight for weight in module.state_dict().values() if weight.is_floating_point()]


def _unless_diverged(weights: Arrays) -> Arrays:
    floats = (array for array in weights.values() if array.dtype.kind == "f" and array.size)
    if not all(array.min() > -LARGEST_WEIGHT and array.max() < LARGEST_WEIGHT for array in floats):  # NaN fails too.
        raise AzasyncError("learning has diverged, and the last checkpoint is kept: try a lower learning_rate")
    return weights
