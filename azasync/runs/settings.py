"""The settings that a run works with: what the user asked for, what the run has stored, and what the machine allows."""

import dataclasses
from typing import Any

from azasync.config import Config
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.migrations import came_from_preset, format_1_encoding, migrated
from azasync.nets.architecture import NEWEST
from azasync.nets.devices import pick_device, usable_gpu
from azasync.presets import PER_CALL, Recipe
from azasync.ranks.group import Ranks
from azasync.resident.games import slot_bytes
from azasync.resident.launch import cuda_support
from azasync.runs.machine.cores import share_cores
from azasync.runs.machine.limits import check_memory, check_unchanged, lasting_keys
from azasync.runs.store.checkpoints import Manifest
from azasync.selfplay.plans import check_starts
from azasync.selfplay.workers.process import obstacle_to_processes
from azasync.support.text import counted

RESIDENT_BATCHES = 8  # In a gradient step on a GPU, which a small batch would leave idle.


def settings_for(game: Game, recipe: Recipe, past: Manifest | None = None) -> tuple[str, Config]:
    """The preset's name and the config. Raises `ConfigError` if they cannot be used.

    A run that is continued keeps its own settings. If the user names its preset again, it gets today's.
    """
    stored = stored_config(game, past) if past else None
    kept = _kept_settings(recipe, past, stored) if past and stored else {}
    if past and recipe.is_default:
        recipe = dataclasses.replace(recipe, preset=past.preset)
    elif not past:
        recipe = recipe.suited_to(game)
    config = recipe.resolve(kept)
    if stored and config.encoding in (NEWEST, stored.encoding) and not config.plane_thresholds:
        # The defaults are for new runs.
        config = config.model_copy(update={"encoding": stored.encoding, "plane_thresholds": stored.plane_thresholds})
    if stored and config.action_layout == "auto":
        config = config.model_copy(update={"action_layout": stored.action_layout})
    if stored and stored.positions_per_unit and config.hidden_units < stored.hidden_units:  # The net has grown.
        config = config.model_copy(update={"hidden_units": stored.hidden_units})
    if stored:
        check_unchanged(stored, config)
    if "num_workers" not in recipe.changes and obstacle_to_processes(game):  # A preset's number is only a wish.
        config = config.model_copy(update={"num_workers": 1})
    if stored and Ranks.from_environment().rank > 0:  # Ranks must take the same steps, whatever their cores.
        config = config.model_copy(update={"batches_per_step": stored.batches_per_step})
    config = fit_to_machine(game, config.for_game(game))
    check_memory(game, config)
    check_starts(game, config)
    return recipe.preset, config


def _kept_settings(recipe: Recipe, past: Manifest, stored: Config) -> dict[str, Any]:
    """The stored settings that come before the preset's."""
    settings = stored.model_dump(exclude=set(PER_CALL))
    if recipe.is_default:
        return settings
    if recipe.preset != past.preset:
        return {}
    return {key: settings[key] for key in (*lasting_keys(stored), *chosen_keys(past, stored)) if key in settings}


def chosen_keys(past: Manifest, stored: Config) -> list[str]:
    """The settings of a run that its user has set. Before format 3 they were not noted, and are told by value."""
    if past.chosen is not None:
        return past.chosen
    preset = dataclasses.replace(Recipe.read(past.game), preset=past.preset).places()
    differing = lasting_changes(stored, preset).items()
    return [key for key, (value, _) in differing if not came_from_preset(past.preset, key, value)]


def stored_config(game: Game, manifest: Manifest) -> Config:
    """A checkpoint's config, in today's keys."""
    values = migrated(manifest.provenance.config, Config)
    return Config(**{"encoding": format_1_encoding(values["net"], game), **values})


def lasting_changes(stored: Config, config: Config) -> dict[str, tuple[Any, Any]]:
    """The old and the new value of each setting that differs, and that later calls will inherit."""
    old = stored.model_dump(exclude=set(PER_CALL))
    return {key: (value, getattr(config, key)) for key, value in old.items() if value != getattr(config, key)}


def fit_to_machine(game: Game, config: Config) -> Config:
    """The config with its device, inference and workers decided. Raises `ConfigError` if they cannot be had."""
    if config.self_play == "resident":
        return _fit_resident(game, config)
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


def _fit_resident(game: Game, config: Config) -> Config:
    """One process plays and learns, on CUDA or else as a loop on the CPU."""
    if config.search != "gumbel":
        raise ConfigError('resident self-play needs search = "gumbel": use a preset that is not classic')
    if not game.traits.is_classic:
        lacks = "one player, scores, chance or player_to_move"
        raise ConfigError(
            f"resident self-play cannot play {game.name}, a game with {lacks}: leave self_play at coroutines"
        )
    wanted = config.device if config.device != "auto" else "cuda" if usable_gpu() == "cuda" else "cpu"
    if wanted == "mps":
        raise ConfigError("resident self-play needs CUDA: on mps, leave self_play at coroutines")
    device = pick_device(wanted, config.architecture)
    if device == "cuda":
        cuda_support()
    variant = config.variant_of(game)
    slot_bytes(variant, config)  # Raises if the game or its input cannot be compiled.
    batches = config.batches_per_step or (RESIDENT_BATCHES if device == "cuda" else 1)
    return config.model_copy(
        update={"device": device, "inference": "shards", "num_workers": 1, "batches_per_step": batches}
    )


def describe(config: Config) -> str:
    """The net, the search and the machine, in a line."""
    method = "Gumbel" if config.search == "gumbel" else "PUCT"
    search = f"{method} search with {counted(config.num_simulations, 'simulation')}"
    if config.most_simulations > config.num_simulations:
        search += f", growing to {config.most_simulations:,}"
    workers = counted(config.num_workers, "worker")
    if config.self_play == "resident":
        workers = "resident self-play"
    if config.batches_per_step > 1:
        workers += f" and {config.batches_per_step} batches a step"
    return f"{config.architecture.describe()}, {search}, on {config.device} with {workers}"
