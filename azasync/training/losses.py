"""How far the net is from its targets: the search's policy, and the game's result."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from azasync.batch import Batch
from azasync.config import Config
from azasync.nets.transfer import to_device
from azasync.selfplay.examples import Examples, spread_policies

_NO_MOVE = -1e4  # The logit of the padding after a position's legal moves.


def policy_loss(logits: Tensor, batch: Batch, examples: Examples) -> Tensor:
    """The mean cross-entropy of each position's policy against its target. `logits` is [legal moves]."""
    device = logits.device.type
    # A table with a row for each position, of the places of its moves in `logits`.
    columns = np.arange(batch.rows["move_count"].max(initial=0))
    is_padding = columns >= batch.rows["move_count"][:, None]
    places = np.where(is_padding, len(logits), batch.rows["first_move"][:, None] + columns)
    targets = np.zeros(places.shape, np.float32)
    spread_policies(examples, batch, targets)

    padded = functional.pad(logits, (0, 1), value=_NO_MOVE)
    table = padded.gather(0, to_device(places.ravel(), device)).view(places.shape)
    return -(to_device(targets, device) * table.log_softmax(1)).sum() / max(len(table), 1)


def value_loss(values: Tensor, examples: Examples, config: Config) -> Tensor:
    """The mean error of `values` [positions], which are before their tanh."""
    device = values.device.type
    targets = to_device(examples.values, device)
    if config.value_loss == "squared":
        errors = (torch.tanh(values) - targets).square()
    else:  # tanh(v) = 2 sigmoid(2v) - 1, so 2v is the logit of the expected score.
        errors = functional.binary_cross_entropy_with_logits(2 * values, (1 + targets) / 2, reduction="none")
    is_from_game = examples.has_policy
    if is_from_game.all() or not is_from_game.any():
        return errors.mean()
    # A tree's values come from the net itself. Were many to count by their number, they would drown the results.
    tree_share = min(config.tree_example_share, float(np.mean(~is_from_game)))
    game_weight = (1 - tree_share) / is_from_game.sum()
    tree_weight = tree_share / (~is_from_game).sum()
    return errors @ to_device(np.where(is_from_game, game_weight, tree_weight).astype(np.float32), device)
