"""The settings that decide how well an opponent plays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real

from azasync.errors import ConfigError

LIMITS = ("time_per_move", "nodes", "depth")  # The settings that end a search.


@dataclass(frozen=True)
class Strength:
    """How well an opponent plays. None leaves a setting at its default. Raises `ConfigError` for a bad value."""

    elo: int | None = None
    time_per_move: float | None = None
    nodes: int | None = None
    depth: int | None = None
    options: Mapping[str, object] = field(default_factory=dict)  # An outside engine's own, by name.

    def __post_init__(self) -> None:
        for name in ("elo", *LIMITS):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < 2**31):
                raise ConfigError(f"{_flag(name)} must be a number above 0 and below 2^31, not {value!r}")
        if not isinstance(self.options, Mapping) or not all(isinstance(name, str) for name in self.options):
            raise ConfigError(f"an engine's options are a mapping from names to values, not {self.options!r}")

    def allow_only(self, opponent: str, *settings: str) -> None:
        """Raise `ConfigError` if any setting but these is given, since `opponent` would ignore it."""
        for name, value in vars(self).items():
            if value and name not in settings:
                raise ConfigError(f"{_flag(name)} has no effect on the opponent {opponent}")


def _flag(setting: str) -> str:
    return "--option" if setting == "options" else f"--{setting.replace('_', '-')}"
