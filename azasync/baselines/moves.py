"""What a baseline is, the simplest one, and how all break ties."""

from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from azasync.games.position import Position

#: Picks the action to play. All its randomness comes from the generator.
MoveFunction = Callable[[Position, np.random.Generator], Awaitable[int]]


async def random_move(position: Position, rng: np.random.Generator) -> int:
    """Any legal move."""
    return int(rng.choice(position.legal_actions))


def pick_best(actions: Sequence[int], scores: Sequence[float], rng: np.random.Generator) -> int:
    """One of the actions with the highest score, at random."""
    highest = max(scores)
    best = [action for action, score in zip(actions, scores, strict=True) if score == highest]
    return int(rng.choice(best))
