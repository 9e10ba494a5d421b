"""Replay: the newest positions of self-play, from which the learner's batches are drawn."""

from collections.abc import Sequence

import numpy as np

from azasync.batch import Array
from azasync.config import ReplayConfig
from azasync.games.game import Game
from azasync.selfplay.examples import Examples, GameRecord, augment, examples_of

SMALLEST_WINDOW = 20_000
TREE_EXAMPLES_PER_POSITION = 2  # The most in a batch.
_FIRST_STREAM = 1  # Keeps the learner's random numbers apart from the games'.


class Replay:
    """The examples that one rank learns from. Nothing ever empties it."""

    def __init__(self, game: Game, config: ReplayConfig, rank: int = 0, positions_played: int = 0) -> None:
        self.config = config
        self.ring = RingBuffer(config.replay_buffer_capacity, len(game.initial_state()), config.policy_top_k)
        self.positions_played = positions_played  # Positions of games, in the whole run.
        self._symmetries = game.symmetries()
        self._stream = _FIRST_STREAM + rank

    def __len__(self) -> int:
        return len(self.ring)

    @property
    def window(self) -> int:
        """How many of the newest positions are learnt from. Early games soon go stale, so it starts small."""
        return SMALLEST_WINDOW + int(self.config.window_share * self.positions_played)

    def add(self, games: Sequence[GameRecord]) -> None:
        """Append the games' examples."""
        if games:
            self.ring.add(examples_of(games))
            self.positions_played += sum(game.examples.size for game in games)

    def sample(self, step: int) -> Examples:
        """The batch for a gradient step: drawn evenly from the window, and each turned by a random symmetry."""
        rng = self.generator_for(step)
        positions, rows = self.ring.span(self.window)
        places = self.ring.draw(self.config.positions_per_step * rows // max(positions, 1), rows, rng)
        is_from_tree = ~self.ring.has_policy(places)  # A long search gives many, which would only slow the learner.
        most = TREE_EXAMPLES_PER_POSITION * self.config.positions_per_step
        examples = self.ring.at(places[~is_from_tree | (is_from_tree.cumsum() <= most)])
        augment(examples, self._symmetries, rng.integers(len(self._symmetries) + 1, size=examples.size))
        return examples

    def generator_for(self, step: int) -> np.random.Generator:
        """The random numbers that a step's batch is drawn with."""
        return np.random.default_rng([self.config.seed, step, self._stream])


class RingBuffer:
    """A fixed room for examples. When it is full, new ones take the place of the oldest."""

    def __init__(self, capacity: int, state_width: int, top_k: int) -> None:
        self.capacity = capacity
        self.added = 0
        self._rows = Examples.blank(capacity, state_width, top_k)
        # After each `add`: how many examples had been added, and how many of those were positions of games.
        self._marks = np.zeros((1, 2), np.int64)

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, examples: Examples) -> None:
        """Append examples."""
        self.added += examples.size
        taken = max(examples.size - self.capacity, 0)
        for part in self.places_since(self.added - examples.size):
            for column, new in zip(self._rows, examples, strict=True):
                column[part] = new[taken : taken + part.stop - part.start]
            taken += part.stop - part.start
        positions = self._marks[-1, 1] + examples.has_policy.sum()
        gone = np.count_nonzero(self._marks[1:, 0] <= self.added - self.capacity)
        self._marks = np.vstack([self._marks[gone:], [self.added, positions]])

    def places_since(self, added: int) -> list[slice]:
        """Where the examples after the first `added` are held, oldest first. The ring's end may cut them in two."""
        count = min(self.added - added, len(self))
        start = (self.added - count) % self.capacity
        return [slice(start, min(start + count, self.capacity)), slice(0, max(start + count - self.capacity, 0))]

    def view(self, places: slice) -> Examples:
        """The examples in these places, not copied."""
        return Examples(*(column[places] for column in self._rows))

    def span(self, positions: int) -> tuple[int, int]:
        """How many of the newest `positions` positions of games are held, and about how many examples they brought."""
        examples_added, positions_added = self._marks.T
        oldest_held = np.interp(self.added - len(self), examples_added, positions_added)
        first = max(positions_added[-1] - positions, oldest_held)
        first_example = np.interp(first, positions_added, examples_added)
        return round(positions_added[-1] - first), round(self.added - first_example)

    def newest(self, count: int) -> Examples:
        """The last `count` examples, or all that are held, oldest first."""
        return Examples.join([self.view(part) for part in self.places_since(self.added - count)])

    def draw(self, count: int, window: int, rng: np.random.Generator) -> Array:
        """The places of examples that are drawn evenly from the newest `window`."""
        ages = rng.integers(min(window, len(self)), size=count)
        return (self.added - 1 - ages) % self.capacity

    def has_policy(self, places: Array) -> Array:
        """Which of the examples in these places are positions of games."""
        return self._rows.weights[places, 0] > 0

    def at(self, places: Array) -> Examples:
        """A copy of the examples in these places."""
        return self._rows.pick(places)
