"""Several threads on one tree. They take turns at the tree, and run the rules and the net side by side."""

import asyncio
import copy
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from azasync.batch import Expand
from azasync.search.tree import Tree

MOST_THREADS = 6  # Beyond that they only wait for the tree, and an edge could not count their leaves in flight.
MOST_IN_FLIGHT = 255
ALONE_UNTIL = 2_000  # Visits. A smaller tree has too few leaves that are worth a look.


class Crew:
    """The caller's thread, and another for each of `helpers`."""

    def __init__(self, helpers: Sequence[Expand]) -> None:
        self.size = 1 + len(helpers)
        self._helpers = helpers
        self._threads = ThreadPoolExecutor(len(helpers))
        self._turn = threading.Lock()
        self._in_flight = 0
        self._is_over = False

    async def grow(self, tree: Tree, expand: Expand, visits: int, keep_going: Callable[[], bool]) -> None:
        """Run PUCT while `keep_going()`, until the root has `visits`, is proven, or the tree is nearly full."""
        self._is_over = False
        work = [self._work(tree, helper, visits, lambda: True) for helper in self._helpers]
        jobs = [self._threads.submit(asyncio.run, each) for each in work]
        try:
            await self._work(tree, expand, visits, keep_going)
        finally:
            self._is_over = True
            for job in jobs:
                job.result()  # Each has at most one wave to finish.

    async def _work(self, tree: Tree, expand: Expand, visits: int, keep_going: Callable[[], bool]) -> None:
        own = copy.copy(tree)  # The same nodes, with a wave of its own.
        own.arrays = tree.arrays._replace(
            leaves=np.empty_like(tree.arrays.leaves), wave=np.empty_like(tree.arrays.wave)
        )
        leaf_count = tree.arrays.header["leaf_count"]  # It is shared, so it is set anew at each turn.
        largest = min(tree.settings.max_wave, MOST_IN_FLIGHT // self.size)
        size, answer = 0, None
        try:
            while True:
                with self._turn:
                    if answer:
                        leaf_count[0] = size
                        own.back_up(answer)
                    self._in_flight -= size
                    size = 0
                    wanted = min(largest, visits - tree.visits - self._in_flight)
                    if self._is_over or wanted <= 0 or tree.proof or not tree.has_room(self.size) or not keep_going():
                        return
                    wave = own.select_leaves(wanted)
                    size, leaf_count[0] = len(wave), 0
                    self._in_flight += size
                answer = await expand(wave)
        finally:
            with self._turn:
                self._in_flight -= size
                leaf_count[0] = size
                own.abandon_wave()
