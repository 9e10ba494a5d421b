"""Telling a user which preset, net and device suit them, and why their games do not end."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator

from azasync.config import Config
from azasync.games.game import Game
from azasync.games.profiles import profile_of
from azasync.games.registry import BUILT_IN, train_command
from azasync.nets.devices import gpu_obstacle, present_gpu
from azasync.nets.patterns.board import why_no_board
from azasync.presets import Recipe
from azasync.runs.settings import describe, settings_for

log = logging.getLogger(__name__)

#: A GPU's net is the better one, so it is advised from this share of the CPU's speed. The share is a guess.
WORTHWHILE_SPEED = 0.25


def advise_on_device(game: Game, config: Config, recipe: Recipe) -> None:
    """Warn if a net that suits a GPU has been left on the CPU, and mention a GPU that lies idle."""
    if config.device != "cpu":
        return
    if config.kind.is_dense and recipe.places().device == "auto":
        remedy = f"On a CPU, `{train_command(game)}` learns far faster; --device cpu silences this"
        log.warning("this net runs on the CPU, since no GPU can be used (%s). %s", gpu_obstacle(), remedy)
    elif present_gpu():
        log.info("The GPU is not used. To use it: %s", _gpu_command(game))


def explain_net(game: Game, config: Config) -> None:
    """Say why a game of the user's has got its kind of net."""
    if config.net == "patterns":
        log.info("The game's planes are a board, so it gets the pattern net. For the sparse one: --config fast")
    elif reason := why_no_board(game) if game.traits.is_provable else "it has scores or chance":
        log.info("The game gets the sparse net, and not the pattern net, since %s", reason)


def advise_on_endings(game: Game, config: Config, results: Counter[int | None]) -> None:
    """Warn if no game of a call has ended, or if most were cut off. `results` counts those as None."""
    limit = f"max_plies ({config.max_plies})"
    cause = "If play can go on for ever, give the game reversible_plies, so that a repetition is a draw"
    if not game.traits.is_provable:
        cause = "If play can go on for ever, let the rules end it"
    if game.name in BUILT_IN:
        if not results:
            log.warning("no game has ended in this time: give it more, or lower concurrent_games")
    elif not results:
        log.warning("no game has ended in this time. %s, or lower %s. If not, give it more time", cause, limit)
    elif results[None] > results.total() / 2:
        share = f"{results[None]:,} of {results.total():,}"
        log.warning("%s games did not end, and were cut off at %s. %s. If not, raise that limit", share, limit, cause)


def what_suits(game: Game, speed_of: Callable[[Config], float]) -> Iterator[str]:
    """Lines of advice. With a GPU, `speed_of` is asked for the simulations a second of two configs."""
    _, default = settings_for(game, Recipe.read(game.name))
    cpu_advice = f"What suits this machine: {train_command(game)} ({describe(default)})"
    if obstacle := gpu_obstacle():
        yield f"No GPU can be used: {obstacle}"
        yield cpu_advice
        return
    _, for_gpu = settings_for(game, Recipe.read(game.name, profile_of(game).gpu_preset))
    cpu_speed, gpu_speed = speed_of(default), speed_of(for_gpu)
    yield f"Simulations a second: {cpu_speed:,.0f} with the default net on cpu, {gpu_speed:,.0f} on {for_gpu.device}"
    yield cpu_advice
    if gpu_speed >= WORTHWHILE_SPEED * cpu_speed:
        yield f"For an hour or more, the larger net is likely to get further: {_gpu_command(game)}"


def _gpu_command(game: Game) -> str:
    return f"{train_command(game)} --config {profile_of(game).gpu_preset} --device {present_gpu()}"
