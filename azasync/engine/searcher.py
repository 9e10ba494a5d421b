"""Searching one position of a game, as well as we know how."""

from collections.abc import Callable, Collection
from numbers import Integral

import numpy as np

from azasync.batch import wave_of
from azasync.engine.analysis import Analysis, read_tree
from azasync.errors import ConfigError
from azasync.games.position import Position
from azasync.games.profiles import profile_of
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net
from azasync.search.kernels.arrays import ROOT
from azasync.search.play import MAX_VISITS, search_for_play
from azasync.search.settings import MAX_WAVE, SearchSettings
from azasync.search.tree import Tree, node_bytes

MAX_TREE_BYTES = 1 << 30


def check_simulations(simulations: int) -> int:
    """Return `simulations`. Raises `ConfigError` if a search cannot have that many."""
    if not isinstance(simulations, Integral) or not 0 < simulations <= MAX_VISITS:
        raise ConfigError(f"simulations must be a whole number from 1 to {MAX_VISITS:,}, not {simulations!r}")
    return int(simulations)


def simulations_for(net: Net, wanted: int | None) -> int:
    """What the user asked for, or else the net's usual search."""
    if wanted is not None:
        return check_simulations(wanted)
    if net.architecture.kind.is_fast and (usual := profile_of(net.game).fast_net_simulations):
        return usual
    return int(net.provenance.config.get("num_simulations", 50))


class Searcher:
    """Owns one tree of `size` bytes. Several may share a queue."""

    def __init__(self, queue: InferenceQueue, settings: SearchSettings, size: int) -> None:
        self._queue = queue
        self.tree = Tree.within(size, settings, len(queue.game.initial_state()), queue.game.max_moves)
        self._root: Position | None = None  # None if the tree cannot be used again.
        self._net_value = 0.0

    @classmethod
    def sized_for(cls, simulations: int, queue: InferenceQueue, settings: SearchSettings) -> "Searcher":
        """A searcher with room for that many simulations, within reason."""
        game = queue.game
        size = (simulations + 10 * MAX_WAVE) * node_bytes(len(game.initial_state()), game.max_moves)
        return cls(queue, settings, min(size, MAX_TREE_BYTES))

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
            self.tree.set_root(answer, position.keys)
        if only:
            self.tree.restrict(only)
        else:
            self._root = position

    async def search(self, simulations: int, keep_going: Callable[[], bool] = lambda: True) -> None:
        """See `search_for_play`."""
        await search_for_play(self.tree, self._queue.expand, simulations, keep_going)

    async def think(self, has_time: Callable[[], bool], is_on_clock: bool = False) -> None:
        """Search while `has_time()`. On a clock, a forced move is played at once."""
        if not (is_on_clock and self.tree.move_count == 1):
            await self.search(MAX_VISITS, has_time)

    def report(self, most_moves: int | None = None) -> Analysis:
        """What is known so far."""
        return read_tree(self.tree, self._net_value, self.tree.settings.policy_temperature, most_moves)
