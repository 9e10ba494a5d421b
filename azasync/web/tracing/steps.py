"""Gradient steps on one example, on a copy of a net. The loss and its gradient are the learner's own."""

import math
from typing import NamedTuple

import numpy as np
import torch

from azasync.config import Config
from azasync.engine.net_output import NetOutput, softmax
from azasync.games.position import Position
from azasync.nets.modules import value_logit
from azasync.nets.net import Net
from azasync.selfplay.examples import Examples
from azasync.training.learner import Learner
from azasync.training.losses import DRAW_WEIGHT

STEP_SHARE = 0.25  # Of the loss above its floor: what a step would take off, if the slope stayed as it is.
HALVINGS = 6
LEAST_GAIN = 1e-4  # With less than this left to learn, there is no step.
CLOSE = 0.005  # A value this near to its target may move either way, so that the policy can go on learning.


class LossTerms(NamedTuple):
    """The three terms of an example's loss, or the least that each can be."""

    policy: float
    value: float
    draw: float  # Before `DRAW_WEIGHT`. It is 0 for a net with no draw head.


class ExampleLearner:
    """Learns one example by plain gradient descent.

    AdamW's steps are sized for large batches, and would overshoot on one example. So each step here is halved until
    it brings the value nearer to its target without passing it, and lowers both losses.
    """

    def __init__(self, net: Net, config: Config, example: Examples, position: Position) -> None:
        self.steps = 0
        self._config = config
        self._example = example
        self._position = position
        self._learner = Learner(net.game, config)
        self._learner.start_from(net.weights)
        self._learner.module.eval()  # One position is no batch to normalise by.
        self._learner.backend.dtype = torch.float32

    def floors(self) -> LossTerms:
        """The losses of a net whose outputs equal the targets."""
        weights = self._example.weights[0] / self._example.weights[0].sum()
        win, draw = (1 + float(self._example.values[0])) / 2, float(self._example.draws[0])
        value = _entropy(win, 1 - win) if self._config.value_loss == "cross_entropy" else 0.0
        return LossTerms(_entropy(*weights), value, _entropy(draw, 1 - draw) if self._config.knows_draws else 0.0)

    def losses(self) -> LossTerms:
        """Of the example, as the net now stands. This also sets the gradients."""
        losses, chance, target = self._learner.find_gradients(self._example), self.draw_chance(), self._example.draws[0]
        draw = 0.0 if chance is None else -float(target * math.log(chance) + (1 - target) * math.log1p(-chance))
        return LossTerms(losses.policy, losses.value - DRAW_WEIGHT * draw, draw)

    def opinion(self, position: Position) -> NetOutput:
        """What the net now thinks of a position."""
        logits, values = self._outputs(position)
        priors = softmax(logits.double().numpy()).tolist()
        return NetOutput(float(value_logit(values).tanh()), dict(zip(position.legal_actions, priors, strict=True)))

    def draw_chance(self) -> float | None:
        """What the net's draw head now says of the example, if it has one."""
        values = self._outputs(self._position)[1]
        return float(values[0, 1].double().sigmoid().clamp(1e-12, 1 - 1e-12)) if values.ndim > 1 else None

    def step(self) -> None:
        """Move the weights against their gradient. Where the losses pull against each other, move one layer alone."""
        self.steps += 1
        before = self.losses()
        if self._total(before) - self._total(self.floors()) < LEAST_GAIN:
            return
        slopes = [(weight.detach(), weight.grad) for weight in self._learner.backend.weights if weight.grad is not None]
        for some in [slopes, *([each] for each in reversed(slopes))]:
            if self._descend(some, before):
                return

    def _descend(self, slopes: list[tuple[torch.Tensor, torch.Tensor]], before: LossTerms) -> bool:
        """Step some weights, each given with its gradient. If no step is short enough to help, they stay."""
        starts, miss = [weight.clone() for weight, _ in slopes], self._miss()
        steepness = sum(float(gradient.square().sum()) for _, gradient in slopes)
        rate = STEP_SHARE * (self._total(before) - self._total(self.floors())) / max(steepness, 1e-12)
        for share in [*(0.5**halving for halving in range(HALVINGS)), 0.0]:
            for (weight, gradient), start in zip(slopes, starts, strict=True):
                weight.copy_(start - share * rate * gradient)
            after = self.losses()
            is_lower = after.policy <= before.policy + 1e-6 and self._total(after) < self._total(before)
            if is_lower and (0 <= self._miss() / (miss or 1) <= 1 or abs(self._miss()) < CLOSE):
                return True
        return False

    def _total(self, terms: LossTerms) -> float:
        return terms.policy + self._config.value_weight * (terms.value + DRAW_WEIGHT * terms.draw)

    def _miss(self) -> float:
        return self.opinion(self._position).value - float(self._example.values[0])

    @torch.no_grad()
    def _outputs(self, position: Position) -> tuple[torch.Tensor, torch.Tensor]:
        module = self._learner.module
        inputs = module.inputs(position.game.describe(position.state[None]))
        return module(*map(torch.from_numpy, inputs))


def _entropy(*shares: float) -> float:
    return -float(sum(share * np.log(share) for share in shares if share > 0))
