"""The public functions. Each can be called both outside an event loop and inside one, as in a notebook."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from azasync.arena.match import Match, check_game_count
from azasync.arena.openings import random_openings
from azasync.arena.opponents import Strength, make_opponent, usual_opponent
from azasync.arena.players import NetPlayer, Player
from azasync.arena.rating import Score
from azasync.batch import EvalFn, Evaluator
from azasync.engine.analysis import Analysis
from azasync.engine.searcher import Searcher, check_simulations, simulations_for
from azasync.errors import AzasyncError
from azasync.games.conformance import check_game
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.games.registry import BUILT_IN, load_game
from azasync.inference.queue import InferenceQueue
from azasync.nets import finding
from azasync.nets.devices import pick_device
from azasync.nets.function import FunctionEvaluator
from azasync.nets.net import Net
from azasync.search.settings import SearchSettings
from azasync.support.machine import run as run_loop

EVAL_FN_SIMULATIONS = 100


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

    game, budget = _game(game), Budget.of(games=games, minutes=minutes, iterations=iterations)
    recipe = Recipe.read(game.name, config, settings)
    request = Request(game, recipe, budget, Path(run) if run else None, fresh, f"azasync.train({game.name!r}, ...)")
    return run_loop(train_run(request, asyncio.Event(), lambda _: None))


def load_net(checkpoint: str | Path | None = None, game: Game | str | None = None) -> Net:
    """A net from its file, a run's folder or "bundled". By default: the game's run in `runs/`, else bundled."""
    return finding.load_net(checkpoint, _game(game) if game else None)


def search_position(
    position: Position, net: Net | EvalFn, simulations: int | None = None, *, device: str = "auto"
) -> Analysis:
    """Search with a net, or with a function from a state to (a prior for every action, value).

    A function gets the paper's search, one leaf at a time: the same visits as `textbook_search`.
    """
    evaluator: Evaluator
    if isinstance(net, Net):
        _require_same_game(net.game, position.game)
        evaluator, settings = net.evaluator(pick_device(device, net.architecture)), net.play_settings
        budget = simulations_for(net, simulations)
    else:
        evaluator, settings = FunctionEvaluator(position.game, net), SearchSettings(max_wave=1)
        budget = check_simulations(EVAL_FN_SIMULATIONS if simulations is None else simulations)

    async def search() -> Analysis:
        async with InferenceQueue(position.game, evaluator) as queue:
            searcher = Searcher.sized_for(budget, queue, settings)
            return await searcher.analyse(position, budget)

    return run_loop(search())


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
) -> Score:
    """Do what `azasync eval` does, and return the net's score."""
    game, strength = net.game, Strength(elo, time_per_move, nodes, depth)
    device = pick_device(device, net.architecture)
    rival: Player
    if isinstance(opponent, Net):
        _require_same_game(opponent.game, game)
        strength.allow_only("net")
        rival = NetPlayer(opponent, simulations, device=device)
    else:
        rival = make_opponent(opponent or usual_opponent(game), game, strength, simulations, device)
    openings = random_openings(game, (check_game_count(games) + 1) // 2, seed)
    return run_loop(Match(NetPlayer(net, simulations, device=device), rival, openings, games, seed).play())


def _game(game: Game | str) -> Game:
    if isinstance(game, str):
        return load_game(game)
    if game.name not in BUILT_IN:
        check_game(game)
    return game


def _require_same_game(nets: Game, wanted: Game) -> None:
    if nets.name != wanted.name:
        raise AzasyncError(f"the net plays {nets.name}, not {wanted.name}")
