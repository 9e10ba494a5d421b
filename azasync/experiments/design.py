"""An experiment as its file describes it."""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import pydantic
from pydantic import Field, PrivateAttr

from azasync.arena.players.strength import Strength
from azasync.config import Config
from azasync.errors import ConfigError
from azasync.games.registry import load_game
from azasync.presets import MAX_CONFIG_BYTES, Recipe
from azasync.runs.budget import Budget
from azasync.runs.settings import settings_for
from azasync.support.text import read_text

LONGEST_FILE_NAME = 255  # In bytes.
_SET_BY_EXPERIMENT = ("seed", "num_workers", "log_dir", "checkpoint_dir", "minutes", "num_iterations")


class _Table(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A part of the file. An unknown key is an error."""


class Opponent(_Table, frozen=True):
    """As the flags of `azasync eval` give it."""

    name: str
    elo: int | None = None
    time_per_move: float | None = None
    nodes: int | None = None
    depth: int | None = None

    @property
    def strength(self) -> Strength:
        """How well it plays."""
        return Strength(self.elo, self.time_per_move, self.nodes, self.depth)


class Matches(_Table, frozen=True):
    """How every run is measured."""

    games: int = Field(200, ge=2, le=100_000)  # Against each opponent.
    simulations: int = Field(100, ge=1, le=10_000_000)
    opponents: tuple[Opponent, ...] = ()  # With none, the last net of the first arm's first seed.
    points: int = Field(3, ge=1, le=10)  # The nets of each run that play: its last, that of half the time, and so on.


class Design(_Table, frozen=True):
    """Each arm is trained once for each seed. The first arm is what the others are compared with."""

    game: str
    minutes: float | None = None
    games: int | None = None
    iterations: int | None = None
    seeds: int = Field(3, ge=2, le=100)
    config: str | None = None  # A preset or a file. An arm may name its own.
    settings: dict[str, Any] = {}  # For all arms.
    arms: dict[str, dict[str, Any]] = Field(min_length=1, max_length=100)
    matches: Matches = Matches()
    _home: Path = PrivateAttr(default_factory=Path)  # The folder of its file.

    @classmethod
    def read(cls, source: Path | Mapping[str, Any]) -> Self:
        """From a TOML file, or its content as a dict. Raises `AzasyncError` if any run of it could not start."""
        try:
            values = tomllib.loads(read_text(source, MAX_CONFIG_BYTES)) if isinstance(source, Path) else source
            design = cls.model_validate(values)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise ConfigError(f"the experiment's {'.'.join(map(str, first['loc']))}: {first['msg'].lower()}") from error
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{source} is not valid TOML: {error}") from error
        if isinstance(source, Path):
            design._home = source.parent
        if design.budget == Budget():
            raise ConfigError("an experiment needs a budget for each run: minutes, games or iterations")
        if len({folder_of(arm) for arm in design.arms} - {""}) < len(design.arms):
            raise ConfigError("the names of the arms must differ in their letters or digits")
        design.configs()
        return design

    @property
    def budget(self) -> Budget:
        """Of each run."""
        return Budget.of(minutes=self.minutes, games=self.games, iterations=self.iterations)

    def locate(self, name: str) -> str:
        """The path of a file or a run that the design names, if it lies beside the design. Otherwise the name."""
        return str(self._home / name) if os.path.exists(self._home / name) else name

    def recipe(self, game: str, arm: str, seed: int) -> Recipe:
        """The settings of one run, which has one core."""
        changes = {**self.settings, **self.arms[arm]}
        if fixed := [key for key in _SET_BY_EXPERIMENT if key in changes]:
            raise ConfigError(f"{fixed[0]} is set by the experiment, the same way for all arms")
        source = changes.pop("config", self.config)
        return Recipe.read(game, source and self.locate(str(source)), {**changes, "seed": seed, "num_workers": 1})

    def configs(self) -> dict[str, Config]:
        """Each arm's settings. Raises `AzasyncError`, with the arm's name, for a bad one."""
        game = load_game(self.game)
        configs = {}
        for arm in self.arms:
            try:
                configs[arm] = settings_for(game, self.recipe(game.name, arm, 0))[1]
            except ConfigError as error:
                raise ConfigError(f"in the arm {arm!r}, {error}") from error
        return configs

    def differences(self) -> dict[str, dict[str, Any]]:
        """For each arm, its settings that differ from the first arm's."""
        values = {arm: config.model_dump() for arm, config in self.configs().items()}
        first = next(iter(values.values()))
        return {arm: {key: value for key, value in own.items() if value != first[key]} for arm, own in values.items()}


def folder_of(arm: str) -> str:
    """The name of an arm's folder."""
    name = re.sub(r"\W+", "-", arm.lower()).strip("-")[:100]
    if len(name.encode()) <= LONGEST_FILE_NAME:
        return name
    return f"{name[:50]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
