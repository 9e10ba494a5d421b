"""What the net learns from: positions, each with a policy target and a value target."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from azasync.batch import SHOWN_ROWS, Array, Batch, State, moves_of
from azasync.games.symmetry import Symmetry
from azasync.support.jit import kernel

FULL_WEIGHT = 2**16 - 1


class Examples(NamedTuple):
    """Positions with their targets, one a row. A policy target is stored as its most probable moves."""

    states: Array  # [positions, state width]
    actions: Array  # [positions, top k]
    weights: Array  # [positions, top k] In 16 bits; 0 where a position has fewer moves.
    values: Array  # [positions] For the position's mover.
    draws: Array  # [positions] The chance of a draw.

    def __repr__(self) -> str:
        lines = [f"Examples of {self.size} positions"]
        for index, (actions, weights) in enumerate(zip(self.actions[:SHOWN_ROWS], self.weights, strict=False)):
            shares = [
                f"{a}: {weight / weights.sum():.0%}" for a, weight in zip(actions, weights, strict=True) if weight
            ]
            lines.append(f"  {index}: value {self.values[index]:+z.3f}, policy {', '.join(shares[:4]) or 'none'}")
        return "\n".join(lines)

    @classmethod
    def blank(cls, size: int, state_width: int, top_k: int) -> "Examples":
        """Room for `size` positions."""
        return cls(
            states=np.zeros((size, state_width), np.int64),
            actions=np.zeros((size, top_k), np.int16),
            weights=np.zeros((size, top_k), np.uint16),
            values=np.zeros(size, np.float32),
            draws=np.zeros(size, np.float32),
        )

    @classmethod
    def stored(cls, arrays: Mapping[str, Array]) -> "Examples":
        """The examples in a file. One from before format 3 has no draws, and its net needs none."""
        return cls(**{"draws": np.zeros_like(arrays["values"]), **arrays})

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        """One or more sets, end to end."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        """How many positions there are."""
        return len(self.values)

    @property
    def has_policy(self) -> Array:
        """For each example, whether it has a policy target. One from inside a search has only a value."""
        return self.weights[:, 0] > 0

    def pick(self, indices: Array) -> "Examples":
        """A copy of some rows."""
        return Examples(*(column.take(indices, axis=0) for column in self))


class GameRecord(NamedTuple):
    """A finished game."""

    number: int
    examples: Examples  # One for each position that was searched.
    result: int | None  # For the first player; None if the game was cut off.
    actions: Sequence[int] = ()  # From `start` on, those that were not searched included.
    tree_examples: Examples | None = None  # Those with only a value: from inside its searches, or before chance.
    start: State | None = None  # If it is not the game's first position.
    surprise: int = 0  # The example at which the search differed most from the net's value.
    is_resigned: bool = False
    is_ending: bool = False  # See `StartKind`.
    score: float | None = None  # In a game with scores, the first player's. With two players, `result` is its sign.


def examples_of(games: Sequence[GameRecord]) -> Examples:
    """All examples of one or more games, from their positions and from inside their searches."""
    return Examples.join([part for game in games for part in (game.examples, game.tree_examples) if part is not None])


def lambda_returns(
    searched: Sequence[float], last: float, td_lambda: float, step: float | Array, rewards: float | Array = 0.0
) -> list[float]:
    """Each ply's target: its own search's figure, blended with its reward plus the next ply's target times `step`.

    `last` stands for that sum at the last ply. With `td_lambda` at 1, all targets are the game's result, as in the
    paper. A lower one trusts the searches that follow a position more than the distant end of one noisy game.
    `step` and `rewards` are the same for all plies, or else arrays [plies].
    """
    count = len(searched)
    steps = step.tolist() if isinstance(step, np.ndarray) else [step] * count
    gains = rewards.tolist() if isinstance(rewards, np.ndarray) else [rewards] * count
    targets = []
    later = last
    for ply in reversed(range(count)):
        target = (1 - td_lambda) * searched[ply] + td_lambda * later
        targets.append(target)
        later = gains[ply - 1] + steps[ply - 1] * target
    return targets[::-1]


def augment(examples: Examples, symmetries: Sequence[Symmetry], views: Array) -> None:
    """Turn each position, in place, by the symmetry that `views` [positions] names. One past the last is none."""
    for number, symmetry in enumerate(symmetries):
        chosen = views == number
        examples.states[chosen] = symmetry.images(examples.states[chosen])
        examples.actions[chosen] = symmetry.actions[examples.actions[chosen]]


@kernel
def store_policy(edges: Array, policy: Array, actions: Array, weights: Array) -> None:
    """Keep the most probable moves of `policy` [root moves], which need not sum to 1, in a row [top k]."""
    for slot in range(len(weights)):
        actions[slot] = weights[slot] = 0
    top = 0.0
    for share in policy:
        top = max(top, share)
    for move in range(len(policy)):  # An insertion sort, most probable first.
        weight = int(policy[move] / top * FULL_WEIGHT)
        slot = len(weights) - 1
        if weight > weights[slot]:
            while slot > 0 and weights[slot - 1] < weight:
                actions[slot] = actions[slot - 1]
                weights[slot] = weights[slot - 1]
                slot -= 1
            actions[slot] = edges[move].action
            weights[slot] = weight


@kernel
def spread_policies(examples: Examples, batch: Batch, targets: Array) -> None:
    """Write each stored policy into `targets` [positions, most legal moves], so that it sums to 1."""
    for i, row in enumerate(batch.rows):
        spread_policy(examples.actions[i], examples.weights[i], moves_of(row, batch.moves), targets[i])


@kernel
def spread_policy(actions: Array, weights: Array, moves: Array, target: Array) -> None:
    """Write one stored policy [top k] into `target`, in the order of the legal `moves`."""
    total = 0
    for weight in weights:
        total += int(weight)
    for move in range(len(moves)):
        weight = 0
        for k in range(len(actions)):
            weight += int(weights[k]) * (actions[k] == moves[move])
        target[move] = weight / total
