"""One or more threads on one tree. They take turns at the tree, and run the rules and the net side by side.

Each thread's loop is one kernel. In Python, they would also take turns at the interpreter, between any two steps.
"""

import asyncio
import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from azasync.batch import ROW, Array, Batch
from azasync.games.compiled import CompiledGame
from azasync.games.features import FeatureKernel, Features
from azasync.nets.sparse.evaluator import SparseEvaluator
from azasync.nets.sparse.kernels import Heads, Tower, forward
from azasync.search.kernels.arrays import ROOT, UNEXPANDED, TreeArrays
from azasync.search.kernels.backup import back_up
from azasync.search.kernels.selection import select_leaves
from azasync.search.kernels.transpositions import note_transpositions
from azasync.search.settings import MAX_WAVE
from azasync.search.tree import Tree
from azasync.support.instructions.spin_lock import Lock, give_way, new_lock, release, take
from azasync.support.jit import direct, record_type
from azasync.support.recompile import Linker

MOST_THREADS = 4  # Beyond that they only wait for the tree.
MOST_IN_FLIGHT = 255  # An edge counts them in one byte.
LEAVES_AT_ONCE = 600  # Then the first thread looks at the clock.
ALONE_UNTIL = 2_000  # Visits. A smaller tree has too few leaves that are worth a look for several threads.
#: What all threads work to. Only the holder of the lock may touch it.
LIMITS = record_type(
    visits=np.int64,
    most_nodes=np.int64,
    most_edges=np.int64,
    max_wave=np.int64,
    visits_per_leaf=np.int64,
    in_flight=np.int64,
    is_over=np.bool_,
    is_alone=np.bool_,  # Whether only one thread searches.
)

# In the compiled copy of `_work`, these stand for the game's own.
step: Any = None
fill: Any = None
VERSION = 0


class ThreadBuffers(NamedTuple):
    """What a thread has to itself: the net, whose layers hold their outputs, and room for one wave."""

    towers: tuple[Tower, ...]
    heads: Heads
    batch: Batch
    features: Features


def _work(
    tree: TreeArrays, seen_twice: Array, buffers: ThreadBuffers, lock: Lock, all_limits: Array, leaves: int
) -> bool:
    """Search for about so many leaves. False if the search came to its end before that."""
    header, root, limits, room = tree.header[0], tree.nodes[ROOT], all_limits[0], buffers.batch
    size = 0
    while True:
        take(lock)
        header.leaf_count = size
        back_up(tree, room, 0, seen_twice)
        limits.in_flight -= size
        done = root.visits - 1
        wanted = min(1 + done // limits.visits_per_leaf, limits.max_wave, limits.visits - done - limits.in_flight)
        is_full = header.node_count > limits.most_nodes or header.edge_count > limits.most_edges
        goes_on = wanted > 0 and not (limits.is_over or root.proof or is_full)
        if not goes_on or leaves <= 0:
            release(lock)
            return bool(goes_on)
        size = select_leaves(tree, wanted, False)
        header.leaf_count = 0  # It is shared, and each thread counts its own wave.
        limits.in_flight += size
        release(lock)
        if size == 0:  # The next wave may be empty too, until another thread has backed up its own.
            give_way(lock)

        batch = Batch(room.states[:size], room.rows[:size], room.moves, room.logits)
        step(tree.wave[:size], batch)
        if limits.is_alone:  # With more threads, waiting for the lock would cost more than this saves.
            note_transpositions(tree, batch.rows)
            for i, row in enumerate(batch.rows):  # The net skips a position without moves, and these need no net.
                row.move_count *= tree.leaves[i].transposition == UNEXPANDED
        fill(batch, buffers.features, VERSION)
        forward(buffers.towers, buffers.heads, buffers.features, batch)
        leaves -= max(size, wanted)


class CompiledThreads:
    """The caller's thread and any more, which grow `tree`. Each has one of the `evaluators`."""

    def __init__(
        self, tree: Tree, game: CompiledGame, feature_kernel: FeatureKernel, evaluators: list[SparseEvaluator]
    ) -> None:
        self.size = len(evaluators)
        self._tree = tree
        self._work = _compiled_work(
            game.kernels.step, feature_kernel, tuple(len(tower.layers) for tower in evaluators[0].towers)
        )
        self._buffers = [_new_buffers(game, feature_kernel, evaluator) for evaluator in evaluators]
        self._views = [tree.arrays.with_own_wave() for _ in evaluators]
        self._lock = new_lock()
        self._limits = np.zeros(1, LIMITS)
        self._room = tree.most_before(waves=self.size)
        self._helpers = ThreadPoolExecutor(self.size)  # It starts a thread only for a job.
        self._run(0, leaves=0)  # Nothing may be left to compile once a clock runs.
        self._between_turns(lambda: True)

    async def grow(self, visits: int, keep_going: Callable[[], bool]) -> None:
        """Run PUCT while `keep_going()`, until the root has `visits`, is proven, or the tree is nearly full."""
        settings, is_alone = self._tree.settings, self.size == 1 or self._tree.visits < ALONE_UNTIL
        if is_alone and self.size > 1:
            visits = min(visits, ALONE_UNTIL)
        max_wave = min(settings.max_wave, MOST_IN_FLIGHT // self.size)
        self._limits[0] = visits, *self._room, max_wave, settings.visits_per_leaf, 0, False, is_alone
        jobs = [] if is_alone else [self._helpers.submit(self._run, thread, 2**62) for thread in range(1, self.size)]
        try:
            while self._run(0, LEAVES_AT_ONCE) and self._between_turns(keep_going):
                await asyncio.sleep(0)
        finally:
            if jobs:
                self._between_turns(lambda: self._limits["is_over"].fill(True))
            for job in jobs:
                job.result()  # Each has at most one wave to finish.

    def _run(self, thread: int, leaves: int) -> bool:
        view, buffers = self._views[thread], self._buffers[thread]
        return bool(self._work(view, self._tree.seen_twice, buffers, self._lock, self._limits, leaves))

    def _between_turns(self, function: Callable[[], bool | None]) -> bool | None:
        """Call `function` while no thread is at the tree."""
        try:
            take(self._lock)
            return function()
        finally:
            release(self._lock)


@functools.cache
def _compiled_work(game_step: Any, feature_kernel: FeatureKernel, _depths: tuple[int, ...]) -> Callable[..., bool]:
    """One for each number of layers in the net's towers, since those are part of the arguments' types."""
    return direct(Linker().entry(_work, step=game_step, fill=feature_kernel.fill, VERSION=feature_kernel.version))


def _new_buffers(game: CompiledGame, feature_kernel: FeatureKernel, evaluator: SparseEvaluator) -> ThreadBuffers:
    moves = MAX_WAVE * game.max_moves
    states = np.zeros((MAX_WAVE, len(game.initial_state())), np.int64)
    batch = Batch(states, np.zeros(MAX_WAVE, ROW), np.zeros(moves, np.int16), np.zeros(moves, np.float32))
    return ThreadBuffers(evaluator.towers, evaluator.heads, batch, feature_kernel.room_for(MAX_WAVE, moves))
