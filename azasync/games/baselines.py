"""Conventional players to measure against. Their evaluations are set by hand, and training never sees them."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name

import numpy as np

from azasync.games.position import Position

#: Picks the action to play. All its randomness comes from the generator.
MoveFunction = Callable[[Position, np.random.Generator], Awaitable[int]]


@dataclass(frozen=True)
class Baseline:
    """One such player. Its code is named, not imported, so that only the game in use is loaded."""

    title: str  # What reports call it.
    function: str  # Its `MoveFunction`. If it has a depth, that is an extra first argument.
    usual_depth: int = 0  # In plies; 0 if it has no depth.
    max_depth: int = 0  # The greatest at which a move takes a reasonable time.
    is_perfect: bool = False

    def move_function(self, depth: int = 0) -> MoveFunction:
        """Import `function`, and give it `depth` if it takes one."""
        function = resolve_name(self.function)
        return partial(function, depth) if self.usual_depth else function


async def random_move(position: Position, rng: np.random.Generator) -> int:
    """Any legal move."""
    return int(rng.choice(position.legal_actions))


def pick_best(actions: Sequence[int], scores: Sequence[float], rng: np.random.Generator) -> int:
    """One of the actions with the highest score, at random."""
    highest = max(scores)
    best = [action for action, score in zip(actions, scores, strict=True) if score == highest]
    return int(rng.choice(best))
