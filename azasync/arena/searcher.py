"""Searching one position of a game, as well as we know how."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from azasync.arena.analysis import Analysis, read_tree
from azasync.batch import wave_of
from azasync.errors import ConfigError
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net
from azasync.search.arrays import ROOT
from azasync.search.lone import LONE_WAVE, MAX_VISITS, lone_search
from azasync.search.tree import MAX_WAVE, SearchRules, Tree, node_bytes

MATCH_RULES = SearchRules(c_puct=1.5, first_play_is_parent=True, mate_proofs=True, root_share=1 / 12)
# Gumbel search teaches very sharp priors. A long search softens them, and then needs less exploration.
GUMBEL_RULES = replace(MATCH_RULES, c_puct=0.9, policy_temperature=2.5)
SPARSE_CHESS_SIMULATIONS = 10_000
MAX_TREE_BYTES = 1 << 30


def rules_for(net: Net) -> SearchRules:
    """The search that suits the way in which `net` was trained."""
    if net.provenance.config.get("search") == "gumbel":
        return GUMBEL_RULES
    return replace(MATCH_RULES, c_puct=net.provenance.config.get("c_puct", MATCH_RULES.c_puct))


def check_simulations(simulations: int) -> int:
    """The number, if a search can have that many."""
    if not 0 < simulations <= MAX_VISITS:
        raise ConfigError(f"simulations must be from 1 to {MAX_VISITS:,}, not {simulations}")
    return simulations


def simulations_for(net: Net, wanted: int | None) -> int:
    """What the user asked for, or else the net's usual search."""
    if wanted is not None:
        return check_simulations(wanted)
    if net.game.name == "chess" and net.architecture.net == "sparse":
        return SPARSE_CHESS_SIMULATIONS
    return int(net.provenance.config.get("num_simulations", 50))


class Searcher:
    """Owns one tree of `size` bytes. Several may share a queue."""

    max_wave = LONE_WAVE

    def __init__(self, queue: InferenceQueue, rules: SearchRules, size: int) -> None:
        self._queue, self._rules = queue, rules
        self.tree = Tree.within(size, rules, len(queue.game.initial_state()), queue.game.max_moves)
        self._root: Position | None = None  # None if the tree cannot be used again.
        self._net_value = 0.0

    @classmethod
    def sized_for(cls, simulations: int, queue: InferenceQueue, rules: SearchRules) -> "Searcher":
        """A searcher with room for that many simulations, within reason."""
        game = queue.game
        size = (simulations + 10 * MAX_WAVE) * node_bytes(len(game.initial_state()), game.max_moves)
        return cls(queue, rules, min(size, MAX_TREE_BYTES))

    async def analyse(self, position: Position, simulations: int, most_moves: int | None = None) -> Analysis:
        """Search a position afresh."""
        if position.result is not None:
            return Analysis([], position.result, position.result, 0)
        await self.set_position(position)
        await self.search(simulations)
        return self.report(most_moves)

    async def warm_up(self, position: Position) -> None:
        """Run every kernel once, so that none is loaded while a clock runs."""
        await self.analyse(position, 8)
        self.tree.back_up(await self._queue.expand(self.tree.select_below(ROOT, np.arange(1))))
        self.tree.prune()
        self._root = None

    async def set_position(self, position: Position, reuse: bool = False, only: Collection[int] = ()) -> None:
        """Make a position that has legal moves the root. With `only`, its other moves are left out."""
        old_root, self._root = self._root, None
        batch, index = answer = await self._queue.expand(wave_of(position.state))
        self._net_value = float(batch.rows[index].value)
        actions = position.actions_since(old_root) if reuse and old_root and not only else None
        if actions is None or not self.tree.advance(actions, position.keys):
            self.tree.plant(answer, position.keys)
        if only:
            self.tree.restrict(only)
        else:
            self._root = position

    async def search(self, simulations: int, keep_going: Callable[[], bool] = lambda: True) -> None:
        """See `lone_search`."""
        await lone_search(self.tree, self._queue.expand, simulations, keep_going, self.max_wave)

    def report(self, most_moves: int | None = None) -> Analysis:
        """What is known so far."""
        return read_tree(self.tree, self._net_value, self._rules.policy_temperature, most_moves)
