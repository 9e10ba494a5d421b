"""How much work one call of `train` may do."""

import math
from dataclasses import dataclass

from azasync.config import Config
from azasync.errors import ConfigError
from azasync.support.checks import number


@dataclass(frozen=True)
class Budget:
    """The first limit that is reached ends the call. Infinity is no limit."""

    games: float = math.inf
    minutes: float = math.inf
    iterations: float = math.inf
    spent: tuple[float, float, float] = (
        0,
        0,
        0,
    )  # The games, minutes and iterations of it that earlier calls have had.

    @classmethod
    def of(cls, **given: float | None) -> "Budget":
        """A budget from limits of which some may be None. Raises `ConfigError` unless the others are above 0."""
        limits = {name: number(name, limit) for name, limit in given.items() if limit is not None}
        for name, limit in limits.items():
            if not 0 < limit < 2**62:
                raise ConfigError(f"{name} must be a number above 0, not {limit}")
        return cls(**limits)

    def or_else(self, config: Config) -> "Budget":
        """This budget or, if it has no limit, the config's."""
        if self != Budget():
            return self
        return Budget(minutes=config.minutes or math.inf, iterations=config.num_iterations or math.inf)

    def after(self, games: int, seconds: float, iterations: int) -> "Budget":
        """What is left of it for a run that was cut short. Its learning rate then goes on from where it was."""
        minutes = seconds / 60
        left = self.games - games, self.minutes - minutes, self.iterations - iterations
        return Budget(*left, spent=(games, minutes, iterations))

    def used(self, games: int = 0, seconds: float = 0.0, iterations: int = 0) -> float:
        """The share that is spent once this call has had so much, from 0 up."""
        parts = zip(
            (games, seconds / 60, iterations), (self.games, self.minutes, self.iterations), self.spent, strict=True
        )
        return max((earlier + now) / (earlier + left) for now, left, earlier in parts)
