"""What `pretrain` learns from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager

import numpy as np

from azasync.config import Config
from azasync.games.position import Position
from azasync.selfplay.examples import FULL_WEIGHT, Examples, GameRecord


class Source(ABC):
    """Gives games with their examples, as self-play does."""

    simulations = 0  # Run so far.
    next_number = 0  # A game number above all that it has played.
    holds_out = True  # Whether some of its games are kept from the learner.

    @abstractmethod
    def opened(self) -> AbstractAsyncContextManager[None]:
        """Hold what the source needs, such as processes, for as long as the block lasts."""

    @abstractmethod
    async def next_games(self, most: int) -> list[GameRecord]:
        """From one to `most` games, or none if the source has run out. Cancelling this loses no recorded game."""

    @property
    def share_used(self) -> float:
        """How much it has given of what it had left, from 0 to below 1. A teacher never runs out."""
        return 0.0


def examples_of_moves(
    moves: Sequence[tuple[Position, int]], values: Sequence[float], is_drawn: bool, config: Config
) -> Examples:
    """An example for each position, whose policy target is the one move that was played in it."""
    states = np.array([position.state for position, _ in moves])
    examples = Examples.blank(len(moves), states.shape[1], config.policy_top_k)
    examples.states[:] = states
    examples.actions[:, 0] = [action for _, action in moves]
    examples.weights[:, 0] = FULL_WEIGHT
    examples.values[:] = values
    examples.draws[:] = 1 - np.abs(examples.values) if is_drawn else 0
    return examples
