"""Training from Python: a whole run, an experiment, or the self-play for a loop of one's own."""

import asyncio
import inspect
import logging
import sys
import time
from collections.abc import Callable, Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from azasync.api.arguments import (
    checked_game,
    checked_settings,
    game_or_name,
    is_function,
    optional,
    require_net,
)
from azasync.games.game import Game
from azasync.games.own.faults import plain_errors
from azasync.nets import finding
from azasync.nets.net import Net
from azasync.support.checks import path_text, require, whole_number
from azasync.support.machine import run as run_loop
from azasync.support.machine import usable_cores
from azasync.support.storage import user_path

if TYPE_CHECKING:
    from azasync.experiments.results import ArmResult
    from azasync.runs.own_loop import SelfPlayGame
    from azasync.runs.progress import Progress
    from azasync.runs.store.replay_arrays import ReplayArrays

LOG_SECONDS = 5.0  # Between two lines of progress.

log = logging.getLogger(__name__)


def train(
    game: Game | str,
    *,
    games: int | None = None,
    minutes: float | None = None,
    iterations: int | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    run: str | Path | None = None,
    fresh: bool = False,
    start_from: str | Path | None = None,
    on_round: "Callable[[Progress], bool | None] | None" = None,
    quiet: bool = False,
) -> Net:
    """Do what `azasync train` does, and return the net. `settings` are config keys, as with `--set`.

    `start_from` is as `--from`. `on_round` is called after each round, and stops the run by returning True.
    Unless `quiet`, a line of progress goes to stderr every few seconds, or to the logger if that shows it.
    """
    return _train(asyncio.Event(), **locals())


async def train_async(game: Game | str, **options: Any) -> Net:
    """Do what `train` does, with its options, in a thread of its own. Cancelling it stops the run, and saves it."""
    call = inspect.signature(train).bind(game, **options)
    call.apply_defaults()
    stop = asyncio.Event()
    training = asyncio.ensure_future(asyncio.to_thread(_train, stop, **call.arguments))
    try:
        return await asyncio.shield(training)
    except asyncio.CancelledError:
        stop.set()
        await training
        raise


@plain_errors()
def _train(
    stop: asyncio.Event,
    game: Game | str,
    config: str | Path | None,
    settings: Mapping[str, Any] | None,
    run: str | Path | None,
    fresh: bool,
    start_from: str | Path | None,
    on_round: "Callable[[Progress], bool | None] | None",
    quiet: bool,
    **limits: Any,
) -> Net:
    from azasync.presets import Recipe
    from azasync.runs.budget import Budget
    from azasync.runs.lineage import starting_from
    from azasync.runs.session import Request, train_run

    game = checked_game(game)
    budget = Budget.of(**limits)
    recipe = Recipe.read(game.name, optional(path_text, "config", config), checked_settings(settings))
    game, recipe, parent = starting_from(optional(path_text, "start_from", start_from), game, recipe)
    folder = optional(path_text, "run", run)
    require(fresh is None or isinstance(fresh, Integral | np.bool_), "fresh", "True or False", fresh)
    require(quiet is None or isinstance(quiet, Integral | np.bool_), "quiet", "True or False", quiet)
    require(on_round is None or is_function(on_round), "on_round", "a function", on_round)
    command = f"azasync.train({game.name!r}, ...)"
    request = Request(game, recipe, budget, Path(folder) if folder else None, bool(fresh), command, parent=parent)
    next_line = time.monotonic() + LOG_SECONDS

    def log_progress(progress: "Progress") -> None:
        nonlocal next_line
        if time.monotonic() > next_line:
            next_line = time.monotonic() + LOG_SECONDS
            log.info("%s", progress)
            if not (quiet or log.isEnabledFor(logging.INFO)):
                print(f"{progress.budget_used:.0%}: {progress}", file=sys.stderr, flush=True)

    def after_round(progress: "Progress") -> None:
        if on_round and on_round(progress):
            stop.set()

    return run_loop(train_run(request, stop, log_progress, after_round))


@plain_errors()
def self_play(
    net: Net, games: int, *, settings: Mapping[str, Any] | None = None, seed: int = 0
) -> "list[SelfPlayGame]":
    """Have the net play itself on one core, with the settings that it was trained with, and any other `settings`."""
    from azasync.runs.own_loop import play_games

    require_net(net)
    changes = {**checked_settings(settings), "seed": whole_number("seed", seed)}
    return run_loop(play_games(net, whole_number("games", games), changes))


@plain_errors()
def load_replay(run: str | Path, game: Game | str | None = None, *, newest: int | None = None) -> "ReplayArrays":
    """A run's replay as the arrays `planes`, `policy` and `value`, oldest position first: all, or the `newest` few.

    `game` is needed only where `load_net` needs it.
    """
    from azasync.runs.store.folder import RunFolder
    from azasync.runs.store.replay_arrays import read_replay

    folder = RunFolder(Path(path_text("run", run)))
    newest = optional(whole_number, "newest", newest)
    return read_replay(folder, game_or_name(game), newest)


@plain_errors()
def experiment(
    design: str | Path | Mapping[str, Any], folder: str | Path | None = None, *, workers: int | None = None
) -> "list[ArmResult]":
    """Do what `azasync experiment` does, for a file or for its content as a dict, and return the arms."""
    from azasync.experiments.design import Design
    from azasync.experiments.results import write_results
    from azasync.experiments.runner import run_experiment

    source = design if isinstance(design, Mapping) else user_path(path_text("design", design))
    usual = finding.RUNS / (source.stem if isinstance(source, Path) else "experiment")
    place = user_path(optional(path_text, "folder", folder) or usual)
    read = Design.read(source)
    cores = optional(whole_number, "workers", workers) or usable_cores()
    return write_results(read, run_loop(run_experiment(read, place, cores, lambda _: None)), place)
