"""How far the net is from its targets: the search's policy, and the game's result."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from azasync.config import Config
from azasync.nets.modules import value_logit

DRAW_WEIGHT = 0.25  # Beside the value's. The value decides games, so it has first call on the hidden units.
_NO_MOVE = -1e4  # The logit of the padding after a position's legal moves.


class Lesson(NamedTuple):
    """A batch of examples as tensors. The positions of games, which have a policy target, come first."""

    inputs: Any  # What `Backend.forward` gives to the net.
    move_counts: Tensor  # [positions of games]
    policies: Tensor  # [positions of games, most legal moves] Each row sums to 1.
    values: Tensor  # [positions]
    draws: Tensor  # [positions]


def log_priors(logits: Tensor, lesson: Lesson) -> Tensor:
    """The net's policy as a table like `Lesson.policies`. `logits` is such a table, or [legal moves] end to end."""
    counts = lesson.move_counts[:, None]
    columns = torch.arange(lesson.policies.shape[1], device=logits.device)
    is_padding = columns >= counts
    if logits.ndim == 1:
        places = (counts.cumsum(0) - counts + columns).masked_fill(is_padding, 0)
        logits = logits.gather(0, places.flatten()).view(places.shape)
    return logits.masked_fill(is_padding, _NO_MOVE).log_softmax(1)


def cross_entropy(targets: Tensor, log_priors: Tensor) -> Tensor:
    """The policy loss: a mean over the positions. With the priors as their own targets, it is their entropy."""
    return -(targets * log_priors).sum() / max(len(targets), 1)


def value_loss(logits: Tensor, lesson: Lesson, config: Config) -> Tensor:
    """The mean error of the value logits."""
    errors = value_errors(logits, lesson.values, lesson.draws, config)
    from_games, from_trees = errors[: len(lesson.policies)], errors[len(lesson.policies) :]
    if not len(from_games) or not len(from_trees):
        return errors.mean()
    # A tree's values come from the net itself. Were many to count by their number, they would drown the results.
    tree_share = min(config.tree_example_share, len(from_trees) / len(errors))
    return (1 - tree_share) * from_games.mean() + tree_share * from_trees.mean()


def value_errors(logits: Tensor, values: Tensor, draws: Tensor, config: Config) -> Tensor:
    """Each position's error, against its target value and, for a net with a `draw_head`, its chance of a draw."""
    own = value_logit(logits)
    if config.value_loss == "squared":
        errors = (own.tanh() - values).square()
    else:  # tanh(v) = 2 sigmoid(2v) - 1, so 2v is the logit of the expected score.
        errors = functional.binary_cross_entropy_with_logits(2 * own, (1 + values) / 2, reduction="none")
    if logits.ndim == 1:
        return errors
    return errors + DRAW_WEIGHT * functional.binary_cross_entropy_with_logits(logits[:, 1], draws, reduction="none")
