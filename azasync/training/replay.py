"""Replay: the newest positions of self-play, from which the learner's batches are drawn."""

from collections.abc import Sequence

import numpy as np

from azasync.config import Config
from azasync.games.game import Game
from azasync.selfplay.examples import Examples, augment
from azasync.selfplay.game import GameRecord

SMALLEST_WINDOW = 20_000
_FIRST_STREAM = 1  # Keeps the learner's random numbers apart from the games'.


class Replay:
    """The examples that one rank learns from. Nothing ever empties it."""

    def __init__(self, game: Game, config: Config, rank: int = 0) -> None:
        self.config = config
        self.ring = Ring(config.replay_buffer_capacity, len(game.initial_state()), config.policy_top_k)
        self.examples_made = 0  # In the whole run, with those that have been dropped.
        self._symmetries = game.symmetries()
        self._stream = _FIRST_STREAM + rank

    def __len__(self) -> int:
        return len(self.ring)

    @property
    def window(self) -> int:
        """How many of the newest examples are learnt from. Early games soon go stale, so it starts small."""
        return SMALLEST_WINDOW + int(self.config.window_share * self.examples_made)

    def add(self, games: Sequence[GameRecord]) -> None:
        """Append the games' examples."""
        if games:
            examples = Examples.join([game.examples for game in games])
            self.ring.add(examples)
            self.examples_made += examples.size

    def sample(self, step: int) -> Examples:
        """The batch for a gradient step: drawn evenly from the window, and each turned by a random symmetry."""
        rng = np.random.default_rng([self.config.seed, step, self._stream])
        examples = self.ring.sample(self.config.batch_size, self.window, rng)
        augment(examples, self._symmetries, rng)
        return examples


class Ring:
    """A fixed room for examples. When it is full, new ones take the place of the oldest."""

    def __init__(self, capacity: int, state_width: int, top_k: int) -> None:
        self.capacity = capacity
        self.added = 0
        self._rows = Examples.blank(capacity, state_width, top_k)

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, examples: Examples) -> None:
        """Append examples."""
        numbers = self.added + np.arange(examples.size)
        places = numbers[-self.capacity :] % self.capacity
        for column, new in zip(self._rows, examples, strict=True):
            column[places] = new[-self.capacity :]
        self.added += examples.size

    def newest(self, count: int) -> Examples:
        """The last `count` examples, or all that are held, oldest first."""
        numbers = np.arange(self.added - min(count, len(self)), self.added)
        return self._rows.pick(numbers % self.capacity)

    def sample(self, count: int, window: int, rng: np.random.Generator) -> Examples:
        """Draw evenly from the newest `window` examples."""
        ages = rng.integers(min(window, len(self)), size=count)
        return self._rows.pick((self.added - 1 - ages) % self.capacity)
