"""Many searches at once with one net. They share an inference queue, and use each other's memory again.

A built-in game's sparse net gains nothing from a batch. So each search is one compiled loop, and they take turns.
"""

import asyncio
from typing import Self

from azasync.engine.analysis import Analysis
from azasync.engine.searcher import TreeSearcher, compiled_features
from azasync.games.position import Position
from azasync.inference.queue import DirectQueue, InferenceQueue
from azasync.nets.function import FunctionNet
from azasync.nets.net import Net

MOST_SEARCHES = 64  # At once. More trees would no longer fit in the processor's cache.
MOST_COMPILED_SEARCHES = 8  # Each holds the event loop for a few milliseconds at a time.
MOST_SIMULATIONS = 1_000_000  # Of the searches that run at once, unless one alone has more. This bounds the memory.
KEPT_SEARCHES = 4  # A tree that is kept has room for so many searches' simulations.


class SearcherPool:
    """Runs searches in the order in which they are asked for, as many at once as there is room for."""

    def __init__(self, net: Net, device: str) -> None:
        self._net = net
        self._device = device
        self.is_compiled = compiled_features(net, device) is not None
        self._queue = (DirectQueue if self.is_compiled else InferenceQueue)(net.game, net.evaluator(device))
        self._settings = net.play_settings
        self._may_prune = not isinstance(net, FunctionNet)  # The paper's search never does.
        self._idle: list[TreeSearcher] = []
        self._idle_simulations = 0  # What those have room for.
        self._kept: dict[int, TreeSearcher] = {}  # At most one, by its simulations.

    async def __aenter__(self) -> Self:
        self._searches = asyncio.Semaphore(MOST_COMPILED_SEARCHES if self.is_compiled else MOST_SEARCHES)
        self._next_in_line = asyncio.Lock()
        self._has_ended = asyncio.Event()  # Set whenever a search ends.
        self._running_simulations = 0
        if isinstance(self._queue, InferenceQueue):
            await self._queue.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        if isinstance(self._queue, InferenceQueue):
            await self._queue.__aexit__()

    async def warm_up(self) -> None:
        """Run every kernel once. Call it outside `async with`, in any event loop."""
        await self._new_searcher(1, DirectQueue(self._net.game, self._queue.evaluator)).warm_up()

    async def search(self, position: Position, simulations: int, keep_tree: bool = False) -> Analysis:
        """Search a position. With `keep_tree`, go on from the last such search, if it had as many simulations."""
        async with self._searches:
            if self._next_in_line.locked() or not self._has_room_for(simulations):
                await self._wait_for_room(simulations)
            self._running_simulations += simulations
            try:
                await asyncio.sleep(0)  # A short compiled search never waits, and other tasks must get their turns.
                return await (self._go_on if keep_tree else self._search_afresh)(position, simulations)
            finally:
                self._running_simulations -= simulations
                self._has_ended.set()

    async def _search_afresh(self, position: Position, simulations: int) -> Analysis:
        idle = self._idle_for(simulations)
        searcher = idle.pop() if idle else self._new_searcher(simulations)
        analysis = await searcher.analyse(position, simulations)
        self._idle_for(simulations).append(searcher)
        return analysis

    async def _go_on(self, position: Position, simulations: int) -> Analysis:
        searcher = self._kept.pop(simulations, None) or self._new_searcher(KEPT_SEARCHES * simulations)
        analysis = await searcher.analyse(position, simulations, reuse=True)
        self._kept = {simulations: searcher}
        return analysis

    def _new_searcher(self, simulations: int, queue: DirectQueue | None = None) -> TreeSearcher:
        searcher = TreeSearcher.sized_for(simulations, queue or self._queue, self._settings, self._may_prune)
        searcher.use_threads(self._net, self._device, 1)
        return searcher

    def _idle_for(self, simulations: int) -> list[TreeSearcher]:
        """The idle searchers of this size. Those of any other size are dropped."""
        if simulations != self._idle_simulations:
            self._idle, self._idle_simulations = [], simulations
        return self._idle

    def _has_room_for(self, simulations: int) -> bool:
        return not self._running_simulations or self._running_simulations + simulations <= MOST_SIMULATIONS

    async def _wait_for_room(self, simulations: int) -> None:
        async with self._next_in_line:
            while not self._has_room_for(simulations):
                self._has_ended.clear()
                await self._has_ended.wait()
