"""How far the net is from its targets: the search's policy, and the game's result."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from azasync.config import LossConfig
from azasync.nets.modules import value_logit

DRAW_WEIGHT = 0.25  # Of the draw loss, beside 1 for the value loss. The search reads only the value.
_NO_MOVE = -1e4  # The logit of the padding after a position's legal moves.


class TrainingBatch(NamedTuple):
    """A batch of examples as tensors. The positions of games, which have a policy target, come first."""

    inputs: Sequence[Any]  # The arguments of the net's `forward`.
    move_counts: Tensor  # [positions of games] How many legal moves each has.
    policies: Tensor  # [positions of games, most legal moves] The policy targets. Each row sums to 1.
    values: Tensor  # [positions] The value targets.
    draws: Tensor  # [positions] The targets for the chance of a draw.
    is_padded: bool = False  # Whether the net gives a logit for each cell of `policies`, not only for the legal moves.


def log_priors(logits: Tensor, batch: TrainingBatch) -> Tensor:
    """The log-softmax of each position's logits, as a matrix with the shape of `batch.policies`."""
    counts, shape = batch.move_counts[:, None], batch.policies.shape
    columns = torch.arange(shape[1], device=logits.device)
    is_padding = columns >= counts
    if not batch.is_padded:  # The logits of all legal moves lie end to end.
        logits = logits.gather(0, (counts.cumsum(0) - counts + columns).masked_fill(is_padding, 0).flatten())
    return logits.view(shape).masked_fill(is_padding, _NO_MOVE).log_softmax(1)


def cross_entropy(targets: Tensor, log_priors: Tensor) -> Tensor:
    """The policy loss: a mean over the positions. With the priors as their own targets, it is their entropy."""
    return -(targets * log_priors).sum() / max(len(targets), 1)


def value_loss(logits: Tensor, batch: TrainingBatch, config: LossConfig) -> Tensor:
    """The mean error of the value logits."""
    errors = value_errors(logits, batch.values, batch.draws, config)
    from_games, from_trees = errors[: len(batch.policies)], errors[len(batch.policies) :]
    if not len(from_games) or not len(from_trees):
        return errors.mean()
    # Targets from inside a search are the net's own estimates, so their share is capped below that of real results.
    tree_share = min(config.tree_example_share, len(from_trees) / len(errors))
    return (1 - tree_share) * from_games.mean() + tree_share * from_trees.mean()


def value_errors(logits: Tensor, values: Tensor, draws: Tensor, config: LossConfig) -> Tensor:
    """Each position's error, against its target value and, for a net with a `draw_head`, its chance of a draw."""
    own = value_logit(logits)
    if config.value_loss == "squared":
        errors = (own.tanh() - values).square()
    else:  # tanh(v) = 2 sigmoid(2v) - 1, so 2v is the logit of the expected score.
        errors = functional.binary_cross_entropy_with_logits(2 * own, (1 + values) / 2, reduction="none")
    if logits.ndim == 1:
        return errors
    return errors + DRAW_WEIGHT * functional.binary_cross_entropy_with_logits(logits[:, 1], draws, reduction="none")
