"""The settings that a run works with: what the user asked for, what the run has stored, and what the machine allows."""

import dataclasses
from typing import Any

from azasync.config import Config
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.nets.architecture import NEWEST, format_1_encoding
from azasync.nets.devices import pick_device
from azasync.presets import PER_CALL, Recipe
from azasync.runs.checkpoints import Manifest
from azasync.runs.cores import share_cores
from azasync.runs.limits import check_memory, check_unchanged
from azasync.selfplay.workers.process import obstacle_to_processes
from azasync.support.text import counted
from azasync.training.ranks import Ranks


def settings_for(game: Game, recipe: Recipe, past: Manifest | None = None) -> tuple[str, Config]:
    """The preset's name and the config. Raises `ConfigError` if they cannot be used.

    A run that is continued keeps its own settings, unless the user changes them or names another preset.
    """
    stored = stored_config(game, past) if past else None
    if past and recipe.is_default:
        recipe = dataclasses.replace(recipe, preset=past.preset)
    keeps_preset = past is not None and recipe.preset == past.preset
    config = recipe.resolve(stored if keeps_preset else None)
    if stored and config.encoding in (NEWEST, stored.encoding) and not config.plane_thresholds:
        # The defaults are for new runs.
        config = config.model_copy(update={"encoding": stored.encoding, "plane_thresholds": stored.plane_thresholds})
    if stored:
        check_unchanged(stored, config)
    if "num_workers" not in recipe.changes and obstacle_to_processes(game):  # A preset's number is only a wish.
        config = config.model_copy(update={"num_workers": 1})
    if stored and Ranks.from_environment().rank > 0:  # Ranks must take the same steps, whatever their cores.
        config = config.model_copy(update={"batches_per_step": stored.batches_per_step})
    config = fit_to_machine(game, config.for_game(game))
    check_memory(game, config)
    return recipe.preset, config


def stored_config(game: Game, manifest: Manifest) -> Config:
    """A checkpoint's config. A key that is newer than the checkpoint gets the value that keeps the old behaviour."""
    values = manifest.provenance.config
    return Config(**{"encoding": format_1_encoding(values["net"], game), **values})


def lasting_changes(stored: Config, config: Config) -> dict[str, tuple[Any, Any]]:
    """The old and the new value of each setting that differs, and that later calls will inherit."""
    old = stored.model_dump(exclude=set(PER_CALL))
    return {key: (value, getattr(config, key)) for key, value in old.items() if value != getattr(config, key)}


def fit_to_machine(game: Game, config: Config) -> Config:
    """The config with its device, inference and workers decided. Raises `ConfigError` if they cannot be had."""
    device = pick_device(config.device, config.architecture)
    if device != "cpu" and config.inference == "shards":
        raise ConfigError(f'shards never use {device}: set inference = "central", or device = "cpu"')
    inference = "shards" if device == "cpu" and config.inference != "central" else "central"
    obstacle = obstacle_to_processes(game)
    if inference == "shards" and config.net.startswith("__main__:"):  # No process can import a script or a notebook.
        obstacle = obstacle or 'several workers need a net that is defined in a module, or inference = "central"'
    if obstacle and config.num_workers > 1:
        raise ConfigError(f"{obstacle}: use one worker")
    if device == "mps" and Ranks.from_environment().size > 1:
        raise ConfigError("several ranks cannot use mps: use --device cpu")
    workers = 1 if obstacle else config.num_workers
    placed = config.model_copy(update={"device": device, "inference": inference, "num_workers": workers})
    return share_cores(game, placed)


def describe(config: Config) -> str:
    """The net, the search and the machine, in a line."""
    method = "Gumbel" if config.search == "gumbel" else "PUCT"
    search = f"{method} search with {counted(config.num_simulations, 'simulation')}"
    if config.most_simulations > config.num_simulations:
        search += f", growing to {config.most_simulations:,}"
    workers = counted(config.num_workers, "worker")
    if config.batches_per_step > 1:
        workers += f" and {config.batches_per_step} batches a step"
    return f"{config.architecture.describe()}, {search}, on {config.device} with {workers}"
