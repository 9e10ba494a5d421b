"""Gradient steps: make the net's policy like the search's, and its value like the games' results."""

import asyncio
import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from azasync.config import Config
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.nets.modules import NetModule, load_weights, new_module, weights_of
from azasync.nets.net import Net
from azasync.nets.sparse.layers import widened
from azasync.nets.torch_evaluator import place
from azasync.nets.transfer import in_thread
from azasync.selfplay.examples import Examples
from azasync.support.storage import Arrays, below
from azasync.training.backend import Backend, Gradients
from azasync.training.lockstep import Lockstep
from azasync.training.losses import Lesson, cross_entropy, log_priors, value_loss

FINAL_RATE = 0.05  # Of the learning rate, at the end of its decay.
SANE_WEIGHT = 1e6


class Losses(NamedTuple):
    """The mean losses of one batch."""

    policy: float
    value: float
    entropy: float  # Of the net's policy. It is only watched.


class Learner:
    """Owns the net that is being trained. Self-play only ever gets a copy, from `published_net`."""

    def __init__(
        self, game: Game, config: Config, lockstep: Lockstep | None = None, backend: type[Backend] = Backend
    ) -> None:
        self.game = game
        self._backend_class = backend
        self.lockstep = lockstep or Lockstep()
        self.steps = 0
        self.taught_steps = 0  # Those of a pretraining that has ended.
        self.inherited_steps = 0  # Those behind the net that the run started from.
        self.on_step: Callable[[Losses], None] = lambda _: None
        self._build(config)

    def _build(self, config: Config) -> None:
        game, self.config = self.game, config
        self.module = place(new_module(game, config.architecture, config.seed), config.device)
        self.average = place(new_module(game, config.architecture, config.seed), config.device).requires_grad_(False)
        self.optimizer = torch.optim.AdamW(self.module.parameters(), weight_decay=config.weight_decay, fused=True)
        self._averaged_weights, self._weights = _float_weights(self.average), _float_weights(self.module)
        self.backend = self._backend_class(game, self.module, config)

    async def step(self, examples: Examples | Lesson, budget_used: float) -> None:
        """Learn from one batch. Raises `StoppedError`, and changes no weight, if a rank wants to stop."""
        if self.config.inference == "central":  # This thread must go on serving the shards.
            found = await in_thread(self.config.device, lambda: self.find_gradients(examples))
            wait_for_losses: Callable[[], Sequence[float]] = functools.partial(list, found)
        else:
            wait_for_losses = self.backend.set_gradients(self.backpropagate, examples)
        await self.lockstep.average(self.tensors_to_average())
        self.apply_gradients(budget_used)
        self.on_step(Losses(*wait_for_losses()))  # Last, so that a GPU has the whole step in its queue.
        await asyncio.sleep(0)  # Shards and the monitor get their turn between steps.

    def backpropagate(self, examples: Examples | Lesson) -> Gradients:
        """Forward, loss, backward: how each weight would have to change to bring the net nearer to its targets."""
        lesson = self.backend.lesson(examples)
        move_logits, value_logits = self.backend.forward(lesson)
        policy = log_priors(move_logits, lesson)
        policy_error = cross_entropy(lesson.policies, policy)
        value_error = value_loss(value_logits, lesson, self.config)
        loss = policy_error + self.config.value_weight * value_error
        return self.backend.backward(
            loss, policy_error, value_error, cross_entropy(policy.detach().exp(), policy.detach())
        )

    def apply_gradients(self, budget_used: float) -> None:
        """Move the weights, and their average after them. `budget_used`, from 0 to 1, sets the learning rate."""
        self.steps += 1
        rate = learning_rate(self.config, self.steps, budget_used, self.taught_steps, self.inherited_steps)
        self.optimizer.param_groups[0]["lr"] = rate
        new_share = 1 / averaged_steps(self.config, self.steps - self.taught_steps)
        with self.backend.lock:
            self.backend.step(self.optimizer)
            torch._foreach_lerp_(self._averaged_weights, self._weights, new_share)

    def find_gradients(self, examples: Examples | Lesson) -> Losses:
        """`backpropagate`, on all the learner's threads. Each weight is left with its gradient."""
        return Losses(*self.backend.set_gradients(self.backpropagate, examples)())

    def tensors_to_average(self) -> list[Tensor]:
        """What ranks must share after `find_gradients`: the gradients, and batch normalisation's statistics."""
        gradients = [parameter.grad for parameter in self.module.parameters() if parameter.grad is not None]
        return gradients + [buffer for buffer in self.module.buffers() if buffer.is_floating_point()]

    def widen(self, config: Config) -> None:
        """Go on with the wider first layer of `config`. The new units' outputs start at zero, so nothing is lost."""
        narrow = self.state()
        self._build(config)
        with self.backend.lock:
            self.restore(widened(narrow, weights_of(self.module)), self.steps)

    def published_net(self) -> Net:
        """A copy of the averaged weights, to play with. Raises `AzasyncError` if they have diverged."""
        with self.backend.lock:
            return Net(self.game, self.config.architecture, _sane(weights_of(self.average)))

    def state(self) -> Arrays:
        """All that `restore` needs. Raises `AzasyncError` if the weights have diverged."""
        with self.backend.lock:
            arrays = {f"learning/{name}": array for name, array in _sane(weights_of(self.module)).items()}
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
                # The fused optimiser needs each moment laid out in memory as its parameter is.
                tensor = torch.empty_like(parameter) if array.ndim else parameter.new_empty(())
                self.optimizer.state[parameter][moment] = tensor.copy_(torch.tensor(array))


def learning_rate(
    config: Config, step: int, budget_used: float, taught_steps: int = 0, inherited_steps: int = 0
) -> float:
    """The learning rate, which rises at the start of the run, and falls at the end of this call's budget.

    After pretraining it rises anew, and slowly: at the full rate, a few games would undo what many have taught.
    """
    warmup_steps = max(config.warmup_steps, taught_steps)
    rise = (step - taught_steps) / warmup_steps if warmup_steps else 1.0
    fall = FINAL_RATE + max(1 - budget_used, 0) / config.decay_share if config.decay_share else 1.0
    # A rate that suits the first minute is mostly noise after an hour, and the net silences the units that it shakes.
    slowdown = math.sqrt(1 + (inherited_steps + step) / config.slowdown_steps) if config.slowdown_steps else 1.0
    return config.learning_rate * min(rise, fall, 1.0) / slowdown


def averaged_steps(config: Config, step: int) -> float:
    """About how many of the last steps the published weights are the mean of."""
    return max(1 / (1 - config.weight_averaging), config.averaging_share * step)


def _float_weights(module: NetModule) -> list[Tensor]:
    return [weight for weight in module.state_dict().values() if weight.is_floating_point()]


def _sane(weights: Arrays) -> Arrays:
    floats = (array for array in weights.values() if array.dtype.kind == "f" and array.size)
    if not all(array.min() > -SANE_WEIGHT and array.max() < SANE_WEIGHT for array in floats):  # NaN fails too.
        raise AzasyncError("learning has diverged, and the last checkpoint is kept: try a lower learning_rate")
    return weights
