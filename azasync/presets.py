"""From a preset or a TOML file, and a user's changes, to one checked `Config`."""

import difflib
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pydantic

from azasync.config import Config
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.games.registry import folder_name
from azasync.migrations import RETIRED_KEYS, RETIRED_PRESETS, migrated
from azasync.nets.kinds import KINDS
from azasync.nets.net import Net
from azasync.nets.patterns.board import why_no_board
from azasync.support.machine import usable_cores
from azasync.support.storage import user_path
from azasync.support.text import read_text

_PACKAGE = Path(__file__).parent
FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
MAX_CONFIG_BYTES = 1 << 16
_SPARSE_SIZES = set(KINDS["sparse"].sizes) - set(KINDS["patterns"].sizes)

#: These describe one call on one machine, so a run that is continued does not inherit them.
PER_CALL = (
    "num_iterations",
    "minutes",
    "self_play",
    "num_workers",
    "batches_per_step",
    "device",
    "inference",
    "log_dir",
    "checkpoint_dir",
)


class _Condition(NamedTuple):
    """When some keys have an effect."""

    keys: tuple[str, ...]
    in_words: str
    holds: Callable[[Config], bool]
    preset: str | None  # One that they are meant for, if any is.


_CONDITIONS = [
    _Condition(
        ("dirichlet_alpha", "dirichlet_weight", "temperature_threshold"),
        'search = "puct"',
        lambda config: config.search == "puct",
        "classic",
    ),
    _Condition(
        ("gumbel_candidates", "gumbel_value_scale"),
        'search = "gumbel"',
        lambda config: config.search == "gumbel",
        "fast",
    ),
    _Condition(
        ("max_simulations",),
        "games_per_simulation > 0",
        lambda config: config.games_per_simulation > 0,
        None,
    ),
    _Condition(("starts_ramp_games", "ending_lambda"), "starts is set", lambda config: bool(config.starts), None),
    _Condition(("positions_per_unit",), 'net = "sparse" or "patterns"', lambda config: config.kind.can_widen, "fast"),
    _Condition(("max_hidden_units",), "positions_per_unit > 0", lambda config: config.positions_per_unit > 0, None),
    _Condition(
        ("tree_example_share",),
        "tree_example_visits > 0",
        lambda config: config.tree_example_visits > 0,
        None,
    ),
    _Condition(
        ("positions_per_iteration",),
        "games_per_iteration = 0",
        lambda config: config.games_per_iteration == 0,
        "fast",
    ),
    _Condition(
        ("sample_reuse",),
        "training_steps_per_iteration = 0",
        lambda config: config.training_steps_per_iteration == 0,
        "fast",
    ),
]


@dataclass(frozen=True)
class Recipe:
    """What the user asked for: a preset, and the keys that they wrote themselves."""

    game: str
    preset: str
    changes: Mapping[str, Any]
    name: str  # Of the run's folder.
    is_default: bool  # Whether no config was named at all.

    @classmethod
    def read(cls, game: str, source: str | Path | None = None, changes: Mapping[str, Any] | None = None) -> "Recipe":
        """Read `source`, which is a preset's name or a TOML file; by default, the game's fast preset.

        Raises `AzasyncError` if there is no such preset, or the file cannot be read.
        """
        path = user_path(source or "")
        is_file = path.is_file() or path.suffix == ".toml"
        written = _read_toml(path) if is_file else {"base": source or "fast"}
        preset = _preset_name(game, str(written.pop("base", "classic")).strip().lower(), is_file)
        for key in RETIRED_KEYS:
            if changes and changes.get(key):
                raise ConfigError(f"{key} is no longer a setting: leave it out. Nets that have it still train")
        written.update(changes or {})
        return cls(game, preset, written, _run_name(game, path.stem if is_file else preset), source is None)

    def suited_to(self, game: Game) -> "Recipe":
        """With the preset that suits a game of the user's, unless they have named one or set what it lacks."""
        if not self.is_default or self.preset != "fast":
            return self
        if not game.traits.is_provable:
            return replace(self, preset="scores")
        wants_sparse = self.changes.keys() & {"net", "encoding", "plane_thresholds", *_SPARSE_SIZES}
        is_board = self.changes.get("net") == "patterns" or not (wants_sparse or why_no_board(game))
        return replace(self, preset="board") if is_board else self

    def places(self) -> Config:
        """A config whose `log_dir` and `checkpoint_dir` are right, for finding what the run has stored."""
        return _validate({**_preset_values(self.preset), **self.changes})

    def resolve(self, kept: Mapping[str, Any] | None = None) -> Config:
        """The config. Raises `ConfigError` for a setting that is unknown, out of range or without effect.

        A run that is continued passes the settings that it has `kept`, which come before the preset's.
        """
        values = _preset_values(self.preset)
        values["num_workers"] = min(values.get("num_workers", 0), usable_cores())
        config = _validate({**values, **(kept or {}), **self.changes})
        for key in self.changes:
            self._check_effect(key, config)
        if config.min_buffer_size > config.replay_buffer_capacity:
            raise ConfigError(f"min_buffer_size ({config.min_buffer_size:,}) is above replay_buffer_capacity")
        return config

    def _check_effect(self, key: str, config: Config) -> None:
        """Raise `ConfigError` if the key, which the user wrote, has no effect in `config`."""
        unmet = [(each.in_words, each.preset) for each in _CONDITIONS if key in each.keys and not each.holds(config)]
        if key not in config.kind.sizes:
            kinds = {f'"{name}"': kind.preset for name, kind in KINDS.items() if key in kind.sizes}
            unmet += [(f"net = {' or '.join(kinds)}", preset) for preset in kinds.values()]
        if unmet:
            condition, preset = unmet[0]
            remedy = f"use the preset {_preset_name(self.game, preset)}" if preset else "set that too"
            raise ConfigError(f"{key} has no effect unless {condition}: {remedy}")


def config_of(net: Net) -> Config:
    """The settings that a net was trained with, or else today's, on one core of the CPU."""
    stored = net.provenance.config
    values = migrated(stored, Config) if "search" in stored else Recipe.read(net.game.name).resolve().model_dump()
    here = {"device": "cpu", "inference": "shards", "self_play": "coroutines", "batches_per_step": 1}
    return Config(**values | net.architecture.model_dump() | here)


def preset_names() -> list[str]:
    """The presets that ship with the package."""
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def _run_name(game: str, config_name: str) -> str:
    """The name of a run's folder: the game's, followed by the config's unless that is the default."""
    short = folder_name(game)
    if config_name == "fast":
        return short
    return config_name if config_name.startswith(short) else f"{short}-{config_name}"


def _preset_name(game: str, name: str, is_stored: bool = False) -> str:
    """The preset that `name` means. "fast" and "classic" stand for the game's own, where it has them."""
    known = preset_names()
    for candidate in (game if name == "fast" else f"{game}-{name}", name):
        if candidate in known or (is_stored and candidate in RETIRED_PRESETS):
            return candidate
    raise ConfigError(f"there is no preset or file named {name!r}; the presets are {', '.join(known)}")


def _preset_values(name: str) -> dict[str, Any]:
    values = dict(RETIRED_PRESETS.get(name) or _read_toml(FOLDER / f"{name}.toml"))
    return {**_preset_values(values.pop("base")), **values} if "base" in values else values


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(path, MAX_CONFIG_BYTES))
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from error
    for key, value in values.items():
        if isinstance(value, dict):
            raise ConfigError(f"{path} has the section [{key}], but a config is flat: remove that line")
    return values


def _validate(values: dict[str, Any]) -> Config:
    for key, value in values.items():
        if key not in Config.model_fields:
            nearest = difflib.get_close_matches(key.lower(), Config.model_fields, 1, 0.7)
            raise ConfigError(f"unknown setting {key!r}" + "".join(f": did you mean {name}?" for name in nearest))
        if isinstance(value, bool) and Config.model_fields[key].annotation is not bool:
            raise ConfigError(f"{key} cannot be true or false")
    try:
        return Config(**values)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{first['loc'][0]} = {first['input']!r}: {first['msg'].lower()}") from error
