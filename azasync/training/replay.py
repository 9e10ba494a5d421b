"""The newest positions of self-play."""

import numpy as np

from azasync.selfplay.examples import Examples

SMALLEST_WINDOW = 20_000


class Replay:
    """A ring: when it is full, new positions take the place of the oldest. Nothing ever empties it."""

    def __init__(self, capacity: int, state_width: int, top_k: int) -> None:
        self.capacity, self._ring = capacity, Examples.blank(capacity, state_width, top_k)
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, examples: Examples) -> None:
        """Append positions."""
        places = (self.added + np.arange(examples.size))[-self.capacity :] % self.capacity
        for column, new in zip(self._ring, examples, strict=True):
            column[places] = new[-self.capacity :]
        self.added += examples.size

    def newest(self, count: int) -> Examples:
        """The last `count` positions, or all that are held, oldest first."""
        return self._ring.pick(np.arange(self.added - min(count, len(self)), self.added) % self.capacity)

    def sample(self, count: int, window: int, rng: np.random.Generator) -> Examples:
        """Draw evenly from the newest `window` positions."""
        ages = rng.integers(min(window, len(self)), size=count)
        return self._ring.pick((self.added - 1 - ages) % self.capacity)


def window_size(positions_played: int, share: float) -> int:
    """Early games are poor and soon go stale, so the window starts small and grows with the run."""
    return SMALLEST_WINDOW + int(share * positions_played)
