"""Gradient steps: make the net's policy like the search's, and its value like the games' results."""

import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from azasync.config import Config
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.nets.devices import has_bfloat16
from azasync.nets.modules import load_weights, new_module, weights_of
from azasync.nets.torch_evaluator import to_device
from azasync.selfplay.examples import Examples, spread_policies
from azasync.support.storage import Arrays, below

FINAL_RATE = 0.05  # Of the learning rate, at the end of its decay.
SANE_WEIGHT = 1e6
_NO_MOVE = -1e4  # The logit of the padding after a position's legal moves.


class Losses(NamedTuple):
    """Means over a batch."""

    policy: float
    value: float


class Learner:
    """Owns the net that is being trained. Self-play only ever gets a copy, from `publish`."""

    def __init__(self, game: Game, config: Config) -> None:
        self.game, self.config, self.steps = game, config, 0
        self.module = new_module(game, config.architecture, config.seed).to(config.device)
        self.average = copy.deepcopy(self.module).requires_grad_(False)
        parameters = self.module.parameters()
        self.optimizer = torch.optim.AdamW(parameters, weight_decay=config.weight_decay, fused=True)
        self._mixed_precision = config.kind.is_dense and has_bfloat16(config.device)
        self._averaged, self._current = (
            [weight for weight in each.state_dict().values() if weight.is_floating_point()]
            for each in (self.average, self.module)
        )

    def find_gradients(self, examples: Examples) -> Losses:
        """The first half of a step."""
        policy_loss, value_loss = self.losses(examples)
        self.optimizer.zero_grad()
        (policy_loss + self.config.value_weight * value_loss).backward()
        return Losses(policy_loss.item(), value_loss.item())

    def tensors_to_average(self) -> list[Tensor]:
        """What `find_gradients` changed: the gradients, and the statistics of batch normalisation."""
        gradients = [parameter.grad for parameter in self.module.parameters() if parameter.grad is not None]
        return gradients + [buffer for buffer in self.module.buffers() if buffer.is_floating_point()]

    def apply_gradients(self, budget_used: float) -> None:
        """The second half. `budget_used`, from 0 to 1, sets the learning rate."""
        self.steps += 1
        self.optimizer.param_groups[0]["lr"] = learning_rate(self.config, self.steps, budget_used)
        self.optimizer.step()
        torch._foreach_lerp_(self._averaged, self._current, 1 - self.config.weight_averaging)

    def losses(self, examples: Examples) -> tuple[Tensor, Tensor]:
        """The cross-entropy of the policy over the legal moves, and the error of the value."""
        batch, device = self.game.describe(examples.states), self.config.device
        # A table of each position's moves, as indices into the batch's.
        columns = np.arange(batch.rows["move_count"].max())
        is_padding = columns >= batch.rows["move_count"][:, None]
        table = np.where(is_padding, len(batch.moves), batch.rows["first_move"][:, None] + columns)
        policies = np.zeros(table.shape, np.float32)
        spread_policies(examples, batch, policies)

        inputs = [to_device(array, device) for array in self.module.inputs(batch)]
        with torch.autocast(device, torch.bfloat16, enabled=self._mixed_precision):
            logits, values = self.module(*inputs)
        logits = functional.pad(logits.float(), (0, 1), value=_NO_MOVE)
        logits = logits.gather(0, to_device(table.ravel(), device)).view(table.shape)
        policy_loss = -(to_device(policies, device) * logits.log_softmax(1)).sum() / len(table)

        values, results = values.float(), to_device(examples.values, device)
        if self.config.value_loss == "squared":
            return policy_loss, functional.mse_loss(values.tanh(), results)
        # tanh(v) = 2 sigmoid(2v) - 1, so 2v is the logit of the expected score.
        return policy_loss, functional.binary_cross_entropy_with_logits(2 * values, (1 + results) / 2)

    def publish(self) -> Arrays:
        """A copy of the weights to play with."""
        return _sane(weights_of(self.average))

    def state(self) -> Arrays:
        """All that `restore` needs."""
        arrays = {f"learning/{name}": array for name, array in _sane(weights_of(self.module)).items()}
        arrays |= {f"average/{name}": array for name, array in self.publish().items()}
        for name, parameter in self.module.named_parameters():
            for moment, tensor in self.optimizer.state[parameter].items():
                arrays[f"optimizer/{name}/{moment}"] = tensor.cpu().numpy().copy()
        return arrays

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


def learning_rate(config: Config, step: int, budget_used: float) -> float:
    """A rise at the start of the run, and a fall at the end of this call's budget."""
    rise = step / config.warmup_steps if config.warmup_steps else 1.0
    fall = FINAL_RATE + max(1 - budget_used, 0) / config.decay_share if config.decay_share else 1.0
    return config.learning_rate * min(rise, fall, 1.0)


def _sane(weights: Arrays) -> Arrays:
    if not all((np.abs(array) < SANE_WEIGHT).all() for array in weights.values() if array.dtype.kind == "f"):
        raise AzasyncError("learning has diverged, and the last checkpoint is kept: try a lower learning_rate")
    return weights
