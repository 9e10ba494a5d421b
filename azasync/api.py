"""The public functions. Each can be called both outside an event loop and inside one, as in a notebook.

Each raises `AzasyncError` for an argument of the wrong type or value, a faulty game, and a lack of memory.
"""

import asyncio
import os
import reprlib
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard, TypeVar, cast

import numpy as np

from azasync.arena.players.strength import Strength
from azasync.arena.score import Score
from azasync.arena.setup import set_up_match
from azasync.batch import Array, EvalFn, Evaluator
from azasync.engine.analysis import Analysis
from azasync.engine.searcher import Searcher, check_simulations, simulations_for
from azasync.errors import AzasyncError, ConfigError
from azasync.games.game import Game
from azasync.games.own.conformance import check_game
from azasync.games.own.faults import plain_errors
from azasync.games.own.translation import carry_over
from azasync.games.position import Position, as_state
from azasync.games.registry import BUILT_IN, StoredGame, load_game
from azasync.inference.queue import InferenceQueue
from azasync.nets import finding
from azasync.nets.devices import pick_device
from azasync.nets.function import EVAL_FN_SIMULATIONS, FunctionEvaluator, FunctionNet, function_of
from azasync.nets.net import Net
from azasync.search import textbook
from azasync.search.settings import SearchSettings
from azasync.support.checks import number, path_text, require, whole_number
from azasync.support.machine import run as run_loop
from azasync.support.machine import usable_cores
from azasync.support.storage import user_path

if TYPE_CHECKING:
    from azasync.experiments.results import ArmResult
    from azasync.runs.store.replay_arrays import ReplayArrays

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
    return finding.load_net(checkpoint, _game_or_name(game))


@plain_errors()
def load_replay(run: str | Path, game: Game | str | None = None, *, newest: int | None = None) -> "ReplayArrays":
    """A run's replay as the arrays `planes`, `policy` and `value`, oldest position first: all, or the `newest` few.

    `game` is needed only where `load_net` needs it.
    """
    from azasync.runs.store.folder import RunFolder
    from azasync.runs.store.replay_arrays import read_replay

    folder = RunFolder(Path(path_text("run", run)))
    newest = _optional(whole_number, "newest", newest)
    return read_replay(folder, _game_or_name(game), newest)


@plain_errors()
def search_position(
    position: Position, net: Net | EvalFn, simulations: int | None = None, *, device: str = "auto"
) -> Analysis:
    """Search with a net, or with a function from a state to (a prior for every action, value).

    A function gets the paper's search, one leaf at a time: the same visits as `textbook_search`.
    """
    require(isinstance(position, Position), "position", "a Position, such as game.parse_position gives", position)
    _require_net_or_function("net", net)
    simulations = _optional(whole_number, "simulations", simulations)
    evaluator: Evaluator
    if isinstance(net, Net):
        position = _in_game_of(net, position)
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
    game: textbook.Rules, state: Any, eval_fn: EvalFn | Net, simulations: int, c_puct: float = 1.5
) -> textbook.Node:
    """The search in plain Python, with a function or a net.

    Returns the root, whose children's visits add up to `simulations`.
    """
    has_rules = all(hasattr(game, method) for method in ("legal_actions", "apply", "terminal_value"))
    require(has_rules and not isinstance(game, type), "game", "a game, such as load_game gives", game)
    if isinstance(game, Game):
        as_state(game, state)
    _require_net_or_function("eval_fn", eval_fn)
    if isinstance(eval_fn, Net):
        require(isinstance(game, Game), "game", "the net's game", game)
        state = _in_game_of(eval_fn, Position.start(cast(Game, game), state)).state
        game, eval_fn = eval_fn.game, function_of(eval_fn)
    simulations = whole_number("simulations", simulations)
    return textbook.textbook_search(game, state, eval_fn, simulations, number("c_puct", c_puct))


@plain_errors()
def play_match(
    net: Net | EvalFn,
    opponent: Net | EvalFn | str | None = None,
    *,
    game: Game | str | None = None,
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
    """Do what `azasync eval` does, and return the net's score. `options` are an outside engine's, by name.

    Either player may be a function, as in `search_position`. It gets the states of `game`: by default, the net's.
    """
    _require_net_or_function("net", net)
    functions_game = _game_for_functions(game, net, opponent)
    if not isinstance(net, Net):
        net = FunctionNet(functions_game, net)
    if _is_function(opponent):
        opponent = FunctionNet(functions_game, opponent)
    elif not isinstance(opponent, Net):
        opponent = _optional(path_text, "opponent", opponent)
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
    place = user_path(_optional(path_text, "folder", folder) or usual)
    read = Design.read(source)
    cores = _optional(whole_number, "workers", workers) or usable_cores()
    return write_results(read, run_loop(run_experiment(read, place, cores, lambda _: None)), place)


@plain_errors()
def onnx_inputs(net: Net, positions: Sequence[Position]) -> dict[str, Array]:
    """The inputs, by name, of the model that `azasync export` writes for this net."""
    from azasync.nets.onnx import model_inputs

    require(isinstance(net, Net), "net", "a Net, such as load_net gives", net)
    is_list = isinstance(positions, Sequence) and positions and all(isinstance(each, Position) for each in positions)
    require(is_list, "positions", "a list of one or more positions", positions)
    return model_inputs(net, [_in_game_of(net, position) for position in positions])


def _optional(check: Callable[[str, Any], Value], name: str, value: object) -> Value | None:
    return None if value is None else check(name, value)


def _checked_game(game: Game | str) -> Game:
    if isinstance(game, str):
        return load_game(game)
    require(isinstance(game, Game), "game", "a game's name, or an instance of a subclass of azasync.Game", game)
    if game.name not in BUILT_IN:
        check_game(game)
    return game


def _game_or_name(game: Game | str | None) -> Game | str | None:
    return game if game is None or isinstance(game, str) else _checked_game(game)


def _game_for_functions(given: Game | str | None, net: object, opponent: object) -> Game:
    if given is not None:
        require(_is_function(net) or _is_function(opponent), "game", "left out unless a player is a function", given)
        return _checked_game(given)
    for player in net, opponent:
        if isinstance(player, Net):
            return player.game
    raise ConfigError('a function does not say what it plays: give game, as in game="connect4"')


def _is_function(player: object) -> TypeGuard[EvalFn]:
    return callable(player) and not isinstance(player, type)


def _require_net_or_function(name: str, player: object) -> None:
    require(
        isinstance(player, Net) or _is_function(player), name, "a Net, such as load_net gives, or a function", player
    )


def _checked_settings(settings: Any) -> dict[str, Any]:
    """The settings as a dict, with each path as text."""
    try:
        values = dict(settings or {})
    except (TypeError, ValueError):
        values = None
    if values is None or not all(isinstance(key, str) for key in values):
        raise ConfigError(f"settings must be a dict of config keys and their values, not {reprlib.repr(settings)}")
    return {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in values.items()}


def _in_game_of(net: Net, position: Position) -> Position:
    """The position as the net must be given it. Its actions stay the same, since its game must be the net's."""
    if net.game is not position.game and (mismatch := StoredGame.of(net.game).mismatch(position.game)):
        raise AzasyncError(f"the net plays {mismatch}")
    return carry_over(position, net.game)
