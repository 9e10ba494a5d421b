"""One or more threads on one tree. They take turns at the tree, and run the rules and the net side by side.

Each thread's loop is one kernel. In Python, they would also take turns at the interpreter, between any two steps.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from azasync.batch import ROW, Array, Batch
from azasync.games.compiled import CompiledGame
from azasync.games.features import Features, Filler
from azasync.nets.sparse.evaluator import SparseEvaluator
from azasync.nets.sparse.kernels import Heads, Tower, forward
from azasync.search.kernels.arrays import ROOT, TreeArrays
from azasync.search.kernels.backup import back_up
from azasync.search.kernels.selection import select_leaves
from azasync.search.settings import MAX_WAVE
from azasync.search.tree import Tree
from azasync.support.jit import direct, record_type
from azasync.support.recompile import Linker
from azasync.support.spin_lock import Lock, new_lock, release, take

MOST_THREADS = 4  # Beyond that they only wait for the tree.
MOST_IN_FLIGHT = 255  # An edge counts them in one byte.
WAVES_AT_ONCE = 8  # Then the first thread looks at the clock.
#: What all threads work to. Only the holder of the lock may touch it.
ORDERS = record_type(
    visits=np.int64, most_nodes=np.int64, most_edges=np.int64, wave_size=np.int64, in_flight=np.int64, is_over=np.bool_
)

# In the compiled copy of `_work`, these stand for the game's own.
step: Any = None
fill: Any = None
VERSION = 0


class Desk(NamedTuple):
    """What a thread has to itself: the net, whose layers hold their outputs, and room for one wave."""

    towers: tuple[Tower, ...]
    heads: Heads
    batch: Batch
    features: Features


def _work(tree: TreeArrays, seen_twice: Array, desk: Desk, lock: Lock, all_orders: Array, waves: int) -> bool:
    """Search for so many waves. False if the search came to its end before that."""
    header, root, orders, room = tree.header[0], tree.nodes[ROOT], all_orders[0], desk.batch
    size = 0
    while True:
        take(lock)
        header.leaf_count = size
        back_up(tree, room, 0, seen_twice)
        orders.in_flight -= size
        wanted = min(orders.wave_size, orders.visits - (root.visits - 1) - orders.in_flight)
        is_full = header.node_count > orders.most_nodes or header.edge_count > orders.most_edges
        goes_on = wanted > 0 and not (orders.is_over or root.proof or is_full)
        if not goes_on or waves == 0:
            release(lock)
            return bool(goes_on)
        size = select_leaves(tree, wanted)
        header.leaf_count = 0  # It is shared, and each thread counts its own wave.
        orders.in_flight += size
        release(lock)

        batch = Batch(room.states[:size], room.rows[:size], room.moves, room.logits)
        step(tree.wave[:size], batch)
        fill(batch, desk.features, VERSION)
        forward(desk.towers, desk.heads, desk.features, batch)
        waves -= 1


class Threads:
    """The caller's thread and any more, which grow `tree`. Each has one of the `evaluators`."""

    def __init__(self, tree: Tree, game: CompiledGame, filler: Filler, evaluators: list[SparseEvaluator]) -> None:
        self.size = len(evaluators)
        self._tree = tree
        self._work = direct(Linker().entry(_work, step=game.kernels.step, fill=filler.fill, VERSION=filler.version))
        self._desks = [_new_desk(game, filler, evaluator) for evaluator in evaluators]
        self._views = [tree.arrays.with_own_wave() for _ in evaluators]
        self._lock = new_lock()
        self._orders = np.zeros(1, ORDERS)
        self._orders["most_nodes"], self._orders["most_edges"] = tree.most_before(waves=self.size)
        self._helpers = ThreadPoolExecutor(self.size)  # It starts a thread only for a job.
        self._run(0, waves=0)  # Nothing may be left to compile once a clock runs.
        self._between_turns(lambda: True)

    async def grow(self, visits: int, keep_going: Callable[[], bool]) -> None:
        """Run PUCT while `keep_going()`, until the root has `visits`, is proven, or the tree is nearly full."""
        orders = self._orders[0]
        orders.visits, orders.is_over = visits, False
        orders.wave_size = min(self._tree.settings.max_wave, MOST_IN_FLIGHT // self.size)
        jobs = [self._helpers.submit(self._run, thread, waves=2**62) for thread in range(1, self.size)]
        try:
            while self._run(0, WAVES_AT_ONCE) and self._between_turns(keep_going):
                await asyncio.sleep(0)
        finally:
            self._between_turns(lambda: self._orders["is_over"].fill(True))
            for job in jobs:
                job.result()  # Each has at most one wave to finish.

    def _run(self, thread: int, waves: int) -> bool:
        view, desk = self._views[thread], self._desks[thread]
        return bool(self._work(view, self._tree.seen_twice, desk, self._lock, self._orders, waves))

    def _between_turns(self, function: Callable[[], bool | None]) -> bool | None:
        """Call `function` while no thread is at the tree."""
        try:
            take(self._lock)
            return function()
        finally:
            release(self._lock)


def _new_desk(game: CompiledGame, filler: Filler, evaluator: SparseEvaluator) -> Desk:
    moves = MAX_WAVE * game.max_moves
    states = np.zeros((MAX_WAVE, len(game.initial_state())), np.int64)
    batch = Batch(states, np.zeros(MAX_WAVE, ROW), np.zeros(moves, np.int16), np.zeros(moves, np.float32))
    return Desk(evaluator.towers, evaluator.heads, batch, filler.room_for(MAX_WAVE, moves))
