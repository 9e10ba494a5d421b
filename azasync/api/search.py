"""Searching positions from Python: one, many at once, or in the caller's own event loop."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

from azasync.api.arguments import (
    in_game_of,
    optional,
    positions_for,
    require_net,
    require_net_or_function,
)
from azasync.arena.match import Match
from azasync.arena.players.player import NetPlayer, SimplePlayer
from azasync.baselines.moves import random_move
from azasync.batch import EvalFn
from azasync.engine.analysis import Analysis
from azasync.engine.pool import SearcherPool
from azasync.engine.searcher import simulations_for
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.games.own.faults import explained_errors, plain_errors
from azasync.games.position import Position, as_state, moves_made
from azasync.nets.devices import pick_device
from azasync.nets.function import FunctionNet, function_of
from azasync.nets.net import Net
from azasync.search import textbook
from azasync.search.textbook_general import general_search
from azasync.support.checks import number, require, whole_number
from azasync.support.machine import run as run_loop
from azasync.support.machine import task_group

SMALL_SEARCH = 2_000  # Simulations. Laying out a net's weights takes as long as a fair part of that.
#: That of the last call of `search_positions`, if it was small. A call takes it out, so no two threads share it.
_idle_pools: dict[tuple[Net, str], SearcherPool] = {}


class Searcher:
    """Searches with one net, inside `async with`. Searches that run at once share its batches."""

    def __init__(self, net: Net, *, device: str = "auto") -> None:
        require_net(net)
        self._net = net
        self._device = pick_device(device, net.architecture)
        self._pool: SearcherPool | None = None

    async def __aenter__(self) -> Self:
        pool = await asyncio.to_thread(self._warm_pool)
        self._pool = await pool.__aenter__()
        return self

    @plain_errors()
    def _warm_pool(self) -> SearcherPool:
        """Load or compile every kernel, which must not hold up the caller's loop."""
        pool = SearcherPool(self._net, self._device)
        run_loop(pool.warm_up())
        return pool

    async def __aexit__(self, *_: object) -> None:
        pool, self._pool = self._pool, None
        if pool:
            await pool.__aexit__()

    async def search(self, position: Position, simulations: int | None = None, *, keep_tree: bool = False) -> Analysis:
        """Do what `search_position` does. Cancelling it disturbs no other search.

        With `keep_tree`, it goes on from the tree of the last such search, if that has reached this position.
        """
        if not self._pool:
            raise AzasyncError("a Searcher searches only inside `async with azasync.Searcher(net) as searcher`")
        _require_position(position)
        budget = simulations_for(self._net, optional(whole_number, "simulations", simulations))
        with explained_errors():
            return await self._pool.search(in_game_of(self._net, position), budget, bool(keep_tree))


def search_position(
    position: Position, net: Net | EvalFn, simulations: int | None = None, *, device: str = "auto"
) -> Analysis:
    """Search with a net, or with a function from a state to (a prior for every action, value).

    A function gets the paper's search, one leaf at a time: the same visits as `textbook_search`.
    """
    _require_position(position)
    return search_positions([position], net, simulations, device=device)[0]


@plain_errors()
def search_positions(
    positions: Sequence[Position], net: Net | EvalFn, simulations: int | None = None, *, device: str = "auto"
) -> list[Analysis]:
    """Do what `search_position` does for each position. The searches run at once, and share the net's batches."""
    require_net_or_function("net", net)
    if not isinstance(net, Net):
        is_list = isinstance(positions, Sequence) and positions and isinstance(positions[0], Position)
        require(is_list, "positions", "a list of one or more positions", positions)
        net, device = FunctionNet(positions[0].game, net), "cpu"
    own_positions = positions_for(net, positions)
    budget = simulations_for(net, optional(whole_number, "simulations", simulations))

    device = pick_device(device, net.architecture)
    pool = _idle_pools.pop((net, device), None) or SearcherPool(net, device)

    async def search_all() -> list[Analysis]:
        async with pool, task_group() as group:
            searches = [group.create_task(pool.search(position, budget)) for position in own_positions]
        return [search.result() for search in searches]

    analyses = run_loop(search_all())
    _idle_pools.clear()
    if pool.is_compiled and budget <= SMALL_SEARCH:
        _idle_pools[net, device] = pool
    return analyses


@dataclass(frozen=True)
class Solution:
    """How a net has played a game for one player."""

    moves: list[str]  # As `Position.play_all` takes them, with the outcomes of chance among them.
    score: float
    end: Position


@plain_errors()
def solve(
    position: Position, net: Net, simulations: int | None = None, *, seed: int = 0, device: str = "auto"
) -> Solution:
    """Have the net play a game for one player to its end, with a search for each move. `seed` is chance's."""
    require_net(net)
    _require_position(position)
    require(net.game.traits.is_solo, "net", "that of a game for one player", net.game.name)
    start, budget = in_game_of(net, position), optional(whole_number, "simulations", simulations)
    player = NetPlayer(net, budget, device=pick_device(device, net.architecture))
    require(whole_number("seed", seed) >= 0, "seed", "0 or more", seed)
    match = Match(player, SimplePlayer("nobody", random_move), [start], games=1, seed=seed)
    run_loop(match.play())
    (game,) = match.finished
    moves = [before.name_of(action) for before, action in moves_made(game.end)[len(start.history()) - 1 :]]
    return Solution(moves, game.score, game.end)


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
    require_net_or_function("eval_fn", eval_fn)
    if isinstance(eval_fn, Net):
        require(isinstance(game, Game), "game", "the net's game", game)
        state = in_game_of(eval_fn, Position.start(cast(Game, game), state)).state
        game, eval_fn = eval_fn.game, function_of(eval_fn)
    simulations = whole_number("simulations", simulations)
    if isinstance(game, Game) and not game.traits.is_classic:
        return general_search(game, state, eval_fn, simulations, number("c_puct", c_puct))
    return textbook.textbook_search(game, state, eval_fn, simulations, number("c_puct", c_puct))


def _require_position(position: object) -> None:
    require(isinstance(position, Position), "position", "a Position, such as game.parse_position gives", position)
