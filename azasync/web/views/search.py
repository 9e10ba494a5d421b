"""Search: one tab's tree, and the part of it that is drawn."""

import heapq
import math
import time
from collections.abc import AsyncIterator
from dataclasses import asdict

import pydantic

from azasync.config import Config
from azasync.games.own.translation import carry_over
from azasync.games.position import Position
from azasync.presets import config_of
from azasync.search.kernels.arrays import ROOT
from azasync.search.settings import SearchSettings
from azasync.selfplay.game import self_play_settings
from azasync.web.boards import Json, Line, Message, describe, picture
from azasync.web.source import NO_NET, Source
from azasync.web.tracing.gumbel import Candidate, TracedGumbel
from azasync.web.tracing.puct import MAX_SIMULATIONS, ScoredMove, TracedSearch

MOST_RIVALS = 3
MOST_DRAWN_A_NODE = 7
REPORT_SECONDS = 0.15  # A long search shows its tree about this often.

Path = tuple[int, ...]  # The actions that lead from the root to a position of the tree.


class SearchSetup(Message, frozen=True):
    """All that decides how a tree grows."""

    line: Line
    net: str
    c_puct: float | None = pydantic.Field(None, gt=0, le=100)  # With None, what the net plays with.
    temperature: float | None = pydantic.Field(None, ge=0.1, le=100)
    gumbel_seed: int | None = pydantic.Field(None, ge=0, le=10**9)  # With None, the search is the paper's.
    # These are Gumbel search's. With None, each is as in the net's self-play.
    budget: int | None = pydantic.Field(None, ge=1, le=MAX_SIMULATIONS)
    candidates: int | None = pydantic.Field(None, ge=2, le=64)
    c_scale: float | None = pydantic.Field(None, gt=0, le=100)


class Room(Message, frozen=True):
    """How much of the tree the browser can draw with labels."""

    rows: int = pydantic.Field(20, ge=1, le=100)  # Each tip of the drawing takes one.
    plies: int = pydantic.Field(4, ge=1, le=100)


class SearchRequest(Message, frozen=True):
    """Asks for the tree after a number of simulations. With None, for the tree as it is."""

    setup: SearchSetup
    simulations: int | None = pydantic.Field(0, ge=0, le=MAX_SIMULATIONS)
    room: Room = Room()


class SearchView:
    """Keeps a tab's tree between its requests."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._setup: SearchSetup | None = None
        self._search: TracedSearch | None = None

    async def answer(self, request: SearchRequest) -> AsyncIterator[Json]:
        """The board, and then the tree as it grows. Raises `AzasyncError` for a bad position or net."""
        setup = request.setup
        position = setup.line.position(self._source.game)
        if position.result is not None or position.chances:
            yield {"board": describe(position)}
            return
        search = self._search if setup == self._setup else None
        goal = request.simulations
        if goal is None:
            goal = search.simulations if search else 0
        if search is None or goal < search.simulations or goal == 0:
            search = self._new_search(position, setup)
            self._search = search
            self._setup = setup
        yield {"board": describe(position)}  # Only now is nothing left that could refuse it.
        goal = min(goal, search.limit)
        step = 10
        while True:
            started = time.monotonic()
            await search.grow_to(min(search.simulations + step, goal))
            if time.monotonic() - started < REPORT_SECONDS / 2:
                step *= 3
            yield {"search": _report(search, request.room)}
            if search.simulations >= goal:
                return

    def _new_search(self, position: Position, setup: SearchSetup) -> TracedSearch:
        position = carry_over(position, self._source.game_of(setup.net))
        evaluator = self._source.evaluator(setup.net)
        net = None if setup.net == NO_NET else self._source.net(setup.net)
        if setup.gumbel_seed is None:
            usual = net.play_settings if net else SearchSettings()
            papers = SearchSettings(c_puct=usual.c_puct, policy_temperature=usual.policy_temperature)
            return TracedSearch(position, evaluator, _with_changes(papers, setup))
        config = config_of(net) if net else Config()
        usual_budget = min(config.simulations_after(net.provenance.all_games if net else 0), MAX_SIMULATIONS)
        return TracedGumbel(
            position,
            evaluator,
            _with_changes(self_play_settings(config), setup),
            simulations=setup.budget or usual_budget,
            candidates=setup.candidates or config.gumbel_candidates,
            c_scale=setup.c_scale or config.gumbel_value_scale,
            seed=setup.gumbel_seed,
        )


def _with_changes(settings: SearchSettings, setup: SearchSetup) -> SearchSettings:
    changes = {"c_puct": setup.c_puct, "policy_temperature": setup.temperature}
    return settings.model_copy(update={name: value for name, value in changes.items() if value})


def _report(search: TracedSearch, room: Room) -> Json:
    last = search.last
    path = [_numbers(move) for move in last.path] if last else []
    return {
        "simulations": search.simulations,
        "c_puct": search.settings.c_puct,
        "temperature": search.settings.policy_temperature,
        "netValue": search.net_value,
        "moves": [_numbers(move) for move in search.moves()],
        "limit": search.limit,
        "last": last and {"path": path, "leaf": last.leaf, "gains": last.gains, "choices": _choices(search)},
        "wins": _winning_moves(search.position),
        "gumbel": _halving(search) if isinstance(search, TracedGumbel) else None,
        "parents": search.parents,
        "tree": _subtree(search, _moves_to_draw(search, room), (), ROOT, search.position),
    }


def _winning_moves(position: Position) -> list[int]:
    children = map(position.play, position.legal_actions if position.game.traits.is_provable else ())
    return [each.last_action for each in children if each.result == (1 if each.mover == position.mover else -1)]


def _choices(search: TracedSearch) -> list[Json]:
    """For each step of the last path: the moves that scored highest at that time, and how many tied for first."""
    assert search.last
    steps, position = [], search.position
    for taken, moves in zip(search.last.path, search.last.choices, strict=True):
        best = sorted(moves, key=lambda move: (move is not taken, -move.score))[:MOST_RIVALS]
        rivals = [{**_numbers(move), "label": position.name_of(move.action, for_people=True)} for move in best]
        tied = sum(math.isclose(move.score, taken.score, abs_tol=1e-9) for move in moves)
        steps.append({"rivals": rivals, "tied": tied, "mover": position.mover, "isChance": bool(position.chances)})
        position = position.play_on(taken.action)
    return steps


def _halving(search: TracedGumbel) -> Json:
    def numbers(some: list[Candidate]) -> list[Json]:
        return [{**asdict(each), "score": each.score} for each in some]

    return {
        "widths": search.widths,
        "weight": search.sigma_weight,
        "isScaled": search.settings.least_spread > 0,
        "settings": {"budget": search.budget[0], "candidates": search.budget[1], "c_scale": search.c_scale},
        "moves": numbers(search.candidates()),
        "chosenBy": list(map(numbers, search.chosen_by)),
    }


def _numbers(move: ScoredMove) -> Json:
    return {**asdict(move), "score": move.score}


def _moves_to_draw(search: TracedSearch, room: Room) -> set[Path]:
    """All the moves of the last simulation, and as many of the most visited as there is room for."""
    taken = tuple(move.action for move in search.last.path) if search.last else ()
    drawn = {taken[:depth] for depth in range(len(taken) + 1)}
    with_children = drawn - {taken}
    spare_rows = room.rows - 3  # One is the last path's, and two are for notes on what is left out.
    waiting: list[tuple[float, Path, int | None]] = [(0, (), ROOT)]
    while waiting:
        _, path, node = heapq.heappop(waiting)
        if path not in drawn:
            if path[:-1] in with_children:  # A first child shares its parent's row.
                if spare_rows <= 0:
                    continue
                spare_rows -= 1
            drawn.add(path)
            with_children.add(path[:-1])
        if node is not None and len(path) < room.plies:
            tried = [move for move in search.moves(node) if move.visits]
            for move in heapq.nlargest(MOST_DRAWN_A_NODE, tried, key=lambda move: move.visits):
                # Deep moves count for less, or one line would take all the rows.
                heapq.heappush(waiting, (-move.visits / (1 + len(path)), (*path, move.action), move.child))
    return drawn


def _subtree(search: TracedSearch, drawn: set[Path], path: Path, node: int | None, position: Position) -> Json:
    """A position of the tree, with its drawn moves in the order of their priors, which never changes."""
    tried = [] if node is None else [move for move in search.moves(node) if move.visits]
    children = []
    for move in sorted(tried, key=lambda move: -move.prior):
        if (*path, move.action) in drawn:
            child = _subtree(search, drawn, (*path, move.action), move.child, position.play(move.action))
            label = position.name_of(move.action, for_people=True)
            children.append({**_numbers(move), "label": label, "chooser": position.mover, **child})
    return {
        **picture(position),
        "ending": position.ending,
        "mover": position.mover,
        "children": children,
        "hidden": len(tried) - len(children),
    }
