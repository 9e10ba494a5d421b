"""How much work one call of `train` may do."""

import math
from dataclasses import dataclass

from azasync.config import Config
from azasync.errors import ConfigError


@dataclass(frozen=True)
class Budget:
    """The first limit that is reached ends the call. Infinity is no limit."""

    games: float = math.inf
    minutes: float = math.inf
    iterations: float = math.inf

    @classmethod
    def of(cls, config: Config, games: int | None, minutes: float | None, iterations: int | None) -> "Budget":
        """The limits that were given or, if none was, the config's."""
        given = {"games": games, "minutes": minutes, "iterations": iterations}
        limits = {name: limit for name, limit in given.items() if limit is not None}
        for name, limit in limits.items():
            if not limit > 0:
                raise ConfigError(f"{name} must be above 0, not {limit}")
        return cls(**limits or {"minutes": config.minutes or math.inf, "iterations": config.num_iterations or math.inf})

    def used(self, games: int, seconds: float, iterations: int) -> float:
        """The share that is spent, from 0 up."""
        return max(games / self.games, seconds / 60 / self.minutes, iterations / self.iterations)
