"""The public functions. Each can be called both outside an event loop and inside one, as in a notebook.

Each raises `AzasyncError` for an argument of the wrong type or value, a faulty game, and a lack of memory.
"""

import asyncio
import os
import reprlib
from collections.abc import Callable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from azasync.arena.rating import Score
from azasync.arena.setup import set_up_match
from azasync.arena.strength import Strength
from azasync.batch import EvalFn, Evaluator
from azasync.engine.analysis import Analysis
from azasync.engine.searcher import Searcher, check_simulations, simulations_for
from azasync.errors import AzasyncError, ConfigError
from azasync.games.conformance import check_game
from azasync.games.faults import plain_errors
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.games.registry import BUILT_IN, StoredGame, load_game
from azasync.games.states import as_state
from azasync.inference.queue import InferenceQueue
from azasync.nets import finding
from azasync.nets.devices import pick_device
from azasync.nets.function import FunctionEvaluator
from azasync.nets.net import Net
from azasync.search import textbook
from azasync.search.settings import SearchSettings
from azasync.support.checks import number, path_text, require, whole_number
from azasync.support.machine import run as run_loop

EVAL_FN_SIMULATIONS = 100

Value = TypeVar("Value")


@plain_errors()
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
) -> Net:
    """Do what `azasync train` does, and return the net. `settings` are config keys, as with `--set`."""
    from azasync.presets import Recipe
    from azasync.runs.budget import Budget
    from azasync.runs.session import Request, train_run

    game = _checked_game(game)
    budget = Budget.of(games=games, minutes=minutes, iterations=iterations)
    recipe = Recipe.read(game.name, _optional(path_text, "config", config), _checked_settings(settings))
    folder = _optional(path_text, "run", run)
    require(fresh is None or isinstance(fresh, Integral | np.bool_), "fresh", "True or False", fresh)
    command = f"azasync.train({game.name!r}, ...)"
    request = Request(game, recipe, budget, Path(folder) if folder else None, bool(fresh), command)
    return run_loop(train_run(request, asyncio.Event(), lambda _: None))


@plain_errors()
def load_net(checkpoint: str | Path | None = None, game: Game | str | None = None) -> Net:
    """A net from its file, a run's folder or "bundled". By default: the game's run in `runs/`, else bundled.

    Unless `game` is the game itself, it is made with the arguments that the file has kept.
    """
    _optional(path_text, "checkpoint", checkpoint)
    if game is not None and not isinstance(game, str):
        game = _checked_game(game)
    return finding.load_net(checkpoint, game)


@plain_errors()
def search_position(
    position: Position, net: Net | EvalFn, simulations: int | None = None, *, device: str = "auto"
) -> Analysis:
    """Search with a net, or with a function from a state to (a prior for every action, value).

    A function gets the paper's search, one leaf at a time: the same visits as `textbook_search`.
    """
    require(isinstance(position, Position), "position", "a Position, such as game.parse_position gives", position)
    require(isinstance(net, Net) or callable(net), "net", "a Net, such as load_net gives, or a function", net)
    simulations = _optional(whole_number, "simulations", simulations)
    evaluator: Evaluator
    if isinstance(net, Net):
        _require_same_game(net, position.game)
        evaluator = net.evaluator(pick_device(device, net.architecture))
        settings = net.play_settings
        budget = simulations_for(net, simulations)
    else:
        evaluator = FunctionEvaluator(position.game, net)
        settings = SearchSettings(max_wave=1)
        budget = check_simulations(EVAL_FN_SIMULATIONS if simulations is None else simulations)

    async def search() -> Analysis:
        async with InferenceQueue(position.game, evaluator) as queue:
            searcher = Searcher.sized_for(budget, queue, settings, may_prune=isinstance(net, Net))
            return await searcher.analyse(position, budget)

    return run_loop(search())


@plain_errors()
def textbook_search(
    game: textbook.Rules, state: Any, eval_fn: EvalFn, simulations: int, c_puct: float = 1.5
) -> textbook.Node:
    """The search in plain Python. Returns the root, whose children's visits add up to `simulations`."""
    has_rules = all(hasattr(game, method) for method in ("legal_actions", "apply", "terminal_value"))
    require(has_rules and not isinstance(game, type), "game", "a game, such as load_game gives", game)
    if isinstance(game, Game):
        as_state(game, state)
    require(callable(eval_fn), "eval_fn", "a function", eval_fn)
    simulations = whole_number("simulations", simulations)
    return textbook.textbook_search(game, state, eval_fn, simulations, number("c_puct", c_puct))


@plain_errors()
def play_match(
    net: Net,
    opponent: Net | str | None = None,
    *,
    games: int = 100,
    simulations: int | None = None,
    elo: int | None = None,
    time_per_move: float | None = None,
    nodes: int | None = None,
    depth: int | None = None,
    seed: int = 0,
    device: str = "auto",
    clock: str | None = None,
    options: Mapping[str, object] | None = None,
) -> Score:
    """Do what `azasync eval` does, and return the net's score. `options` are an outside engine's, by name."""
    require(isinstance(net, Net), "net", "a Net, such as load_net gives", net)
    if isinstance(opponent, Net):
        _require_same_game(opponent, net.game)
    else:
        _optional(path_text, "opponent", opponent)
    given = {"elo": elo, "time_per_move": time_per_move, "nodes": nodes, "depth": depth}
    limits: dict[str, Any] = {name: _optional(number, name, limit) for name, limit in given.items()}
    _optional(whole_number, "depth", limits["depth"])
    match = set_up_match(
        net,
        opponent,
        games=whole_number("games", games),
        simulations=_optional(whole_number, "simulations", simulations),
        clock=clock,
        strength=Strength(**limits, options={} if options is None else options),
        seed=whole_number("seed", seed),
        device=device,
    )
    return run_loop(match.play())


def _optional(check: Callable[[str, Any], Value], name: str, value: object) -> Value | None:
    return None if value is None else check(name, value)


def _checked_game(game: Game | str) -> Game:
    if isinstance(game, str):
        return load_game(game)
    require(isinstance(game, Game), "game", "a game's name, or an instance of a subclass of azasync.Game", game)
    if game.name not in BUILT_IN:
        check_game(game)
    return game


def _checked_settings(settings: Any) -> dict[str, Any]:
    """The settings as a dict, with each path as text."""
    try:
        values = dict(settings or {})
    except (TypeError, ValueError):
        values = None
    if values is None or not all(isinstance(key, str) for key in values):
        raise ConfigError(f"settings must be a dict of config keys and their values, not {reprlib.repr(settings)}")
    return {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in values.items()}


def _require_same_game(net: Net, game: Game) -> None:
    if net.game is not game and (mismatch := StoredGame.of(net.game).mismatch(game)):
        raise AzasyncError(f"the net plays {mismatch}")
