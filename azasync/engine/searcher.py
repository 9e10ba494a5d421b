"""Searching one position of a game with a net, for play or for analysis."""

from collections.abc import Callable, Collection
from numbers import Integral

import numba
import numpy as np

from azasync.batch import wave_of
from azasync.engine.analysis import Analysis, read_tree
from azasync.engine.threads import MOST_THREADS, CompiledThreads
from azasync.errors import ConfigError, NotationError
from azasync.games.compiled import CompiledGame
from azasync.games.fast import FastGame
from azasync.games.features import FeatureKernel
from azasync.games.own.translation import carry_over
from azasync.games.position import Position
from azasync.games.profiles import profile_of
from azasync.inference.queue import DirectQueue, InferenceQueue
from azasync.nets.net import Net
from azasync.nets.sparse.evaluator import SparseEvaluator
from azasync.search.kernels.arrays import ROOT
from azasync.search.lookahead import Rules
from azasync.search.play import MAX_VISITS, check_mates_in_one, search_for_play
from azasync.search.settings import MAX_WAVE, SearchSettings
from azasync.search.tree import TYPICAL_MOVES, Tree, node_bytes
from azasync.support.machine import usable_cores

MAX_TREE_BYTES = 1 << 30
COMPILED_STEPS_PER_SIMULATION = 32  # In a game that is written in Python, a step is most of a simulation.
FORCED_MOVE_SIMULATIONS = 500  # On a clock. They only serve to give the move a score.


def check_simulations(simulations: int) -> int:
    """Return `simulations`. Raises `ConfigError` if a search cannot have that many."""
    if not isinstance(simulations, Integral) or not 0 < simulations <= MAX_VISITS:
        raise ConfigError(f"simulations must be a whole number from 1 to {MAX_VISITS:,}, not {simulations!r}")
    return int(simulations)


def simulations_for(net: Net, wanted: int | None) -> int:
    """The simulations that the user asked for, or else the net's usual number. Raises as `check_simulations` does."""
    if wanted is not None:
        return check_simulations(wanted)
    if net.architecture.kind.is_fast and (usual := profile_of(net.game).fast_net_simulations):
        return usual
    return int(net.provenance.config.get("num_simulations", 50))


def usable_threads(net: Net, device: str, wanted: int) -> int:
    """How many of the threads that are wanted can search at once. That takes a game and a net that are kernels."""
    return min(wanted, usable_cores()) if wanted > 1 and _are_kernels(net, device) else 1


def compiled_features(net: Net, device: str) -> FeatureKernel | None:
    """The net's features, if its whole search can be one kernel. Only Python can report a fault in a user's rules."""
    is_built_in = _are_kernels(net, device) and not isinstance(net.game, FastGame)
    return net.architecture.feature_set(net.game).feature_kernel if is_built_in else None


def _are_kernels(net: Net, device: str) -> bool:
    is_compiled = isinstance(net.game, CompiledGame) and not numba.config.DISABLE_JIT
    return is_compiled and net.architecture.kind.reads_features and device == "cpu"


class TreeSearcher:
    """Searches one position at a time, in a tree of `size` bytes. Several searchers may share a queue."""

    def __init__(
        self,
        queue: InferenceQueue | DirectQueue,
        settings: SearchSettings,
        size: int,
        moves_per_node: int = TYPICAL_MOVES,
    ) -> None:
        game = queue.game
        settings = settings.for_game(game.traits)
        self.tree = Tree.within(size, settings, len(game.initial_state()), game.max_moves, moves_per_node)
        self._queue = queue
        self._rules = Rules(game.step, COMPILED_STEPS_PER_SIMULATION if isinstance(game, CompiledGame) else 1)
        self._root: Position | None = None  # None if the tree cannot be used again.
        self._threads: CompiledThreads | None = None
        self._net_value = 0.0
        self._rewards: float = 0
        self._net_logits = np.zeros(game.num_actions, np.float32)  # Those of the root's legal actions.

    @classmethod
    def sized_for(
        cls, simulations: int, queue: InferenceQueue | DirectQueue, settings: SearchSettings, may_prune: bool = True
    ) -> "TreeSearcher":
        """A searcher with room for that many simulations, up to `MAX_TREE_BYTES`.

        The room is for typical positions or, without `may_prune`, for those with the most moves.
        """
        game = queue.game
        moves_per_node = TYPICAL_MOVES if may_prune else game.max_moves
        size = (simulations + 10 * MAX_WAVE) * node_bytes(len(game.initial_state()), game.max_moves, moves_per_node)
        if size > MAX_TREE_BYTES:
            return cls(queue, settings, MAX_TREE_BYTES)
        return cls(queue, settings, size, moves_per_node)

    def use_threads(self, net: Net, device: str, wanted: int) -> None:
        """Search with so many threads, if `net`, the queue's, is a built-in game's sparse one.

        Even one thread gains by this: it searches the same tree as without, with no Python between its steps.
        """
        self._threads = None
        if feature_kernel := compiled_features(net, device):
            assert isinstance(net.game, CompiledGame) and isinstance(self._queue.evaluator, SparseEvaluator)
            count = min(usable_threads(net, device, wanted), MOST_THREADS)
            others = [SparseEvaluator(net.game, net.architecture, net.weights) for _ in range(count - 1)]
            self._threads = CompiledThreads(self.tree, net.game, feature_kernel, [self._queue.evaluator, *others])

    async def analyse(
        self, position: Position, simulations: int, most_moves: int | None = None, reuse: bool = False
    ) -> Analysis:
        """Search a position, and report its `most_moves` best moves: by default all. See `set_position` for `reuse`."""
        if position.result is not None:
            return Analysis.of_result(position)
        await self.set_position(position, reuse)
        await self.search(simulations)
        return self.report(most_moves)

    async def warm_up(self) -> None:
        """Run every kernel once, so that none is loaded while a clock runs."""
        await self.set_position(Position.new_game(self._queue.game, np.random.default_rng(0)))
        self.tree.back_up(await self._queue.expand(self.tree.select_unproven_leaves(1)))
        self.tree.back_up(await self._queue.expand(self.tree.select_below(ROOT, np.arange(1))))
        self.tree.enter(ROOT, 0)
        await self.think(lambda: True, simulations=8)
        self.report()
        self.tree.prune()
        self._root = None

    async def set_position(self, position: Position, reuse: bool = False, only: Collection[int] = ()) -> None:
        """Make a position that has legal moves the root.

        With `reuse`, what the last search knew about it is kept. With `only`, its other actions are left out.
        """
        if position.chances:
            raise NotationError(f"nobody has a move to search for, since {position.chance_in_words()}")
        self._rewards = position.rewards
        position = carry_over(position, self._queue.game)  # A net with history planes has states of its own.
        old_root = self._root
        self._root = None
        answer = await self._queue.expand(wave_of(position.state))
        batch, index = answer
        row = batch.row(index)
        own = slice(row.first_move, row.first_move + row.move_count)
        self._net_value = row.value
        self._net_logits[batch.moves[own]] = batch.logits[own]
        actions = position.actions_since(old_root) if reuse and old_root and not only else None
        if actions is None or not self.tree.advance(actions, position.keys):
            self.tree.set_root(answer, position.keys)
        if only:
            self.tree.restrict(only)
        else:
            self._root = position

    async def search(self, simulations: int, keep_going: Callable[[], bool] = lambda: True, lines: int = 1) -> None:
        """Add up to `simulations` visits to the tree, while `keep_going()`. See `search_for_play`."""
        await search_for_play(self.tree, self._queue.expand, self._rules, simulations, keep_going, lines, self._threads)

    async def think(
        self, has_time: Callable[[], bool], simulations: int = MAX_VISITS, lines: int = 1, is_on_clock: bool = False
    ) -> None:
        """Search as an engine does: however little time there is, no mate in one move is overlooked.

        On a game's clock, a forced move gets only a short search.
        """
        if is_on_clock and self.tree.move_count == 1:
            simulations = min(simulations, FORCED_MOVE_SIMULATIONS)
        await self.search(simulations, has_time, lines)
        if self.tree.settings.mate_proofs:
            await check_mates_in_one(self.tree, self._queue.expand, self._rules)

    def report(self, most_moves: int | None = None) -> Analysis:
        """What is known so far about the `most_moves` best moves: by default all."""
        analysis = read_tree(self.tree, self._net_value, self._net_logits, most_moves)
        traits = self._queue.game.traits
        return analysis.with_scores(traits, self._rewards) if traits.has_scores else analysis
