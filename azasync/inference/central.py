"""The central path: shards send their positions to the one process that owns the GPU."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from azasync.batch import Array, Batch, Evaluator
from azasync.inference.batcher import Batcher

#: Batches that a shard has sent at once, and passes that the device has: one to work on, and the next.
BATCHES_IN_FLIGHT = 2
PATIENCE_SECONDS = 0.002  # How long an idle device waits for more rows.


class EvalRequest(NamedTuple):
    """Positions for the net to evaluate: a `Batch` without its logits."""

    states: Array  # [positions, state width]
    rows: Array  # [positions] of ROW
    moves: Array  # [moves]


class EvalReply(NamedTuple):
    """The net's answer to an `EvalRequest`."""

    values: Array  # [positions]
    logits: Array  # [moves]
    draws: Array  # [positions]


class RemoteEvaluator:
    """The shard's end: an evaluator whose net is elsewhere. Replies must come in the order of the requests."""

    def __init__(self, send: Callable[[EvalRequest], None]) -> None:
        self._send = send
        self._waiting = deque[asyncio.Future[EvalReply]]()

    async def evaluate(self, batch: Batch) -> None:
        future: asyncio.Future[EvalReply] = asyncio.get_running_loop().create_future()
        self._waiting.append(future)
        self._send(EvalRequest(batch.states, batch.rows, batch.moves))
        reply = await future
        batch.rows["value"] = reply.values
        batch.rows["draw"] = reply.draws
        batch.logits[:] = reply.logits

    def deliver(self, reply: EvalReply) -> None:
        """Hand a reply that has arrived to the oldest request."""
        future = self._waiting.popleft()
        if not future.cancelled():
            future.set_result(reply)


class CentralServer(Batcher[EvalRequest, EvalReply]):
    """The device's end: it merges all shards' requests into forward passes.

    A pass waits for as many requests as there are `shards` at play, which is about half of all their games.
    """

    def __init__(self, evaluator: Evaluator, max_rows: int, shards: Callable[[], int] = lambda: 1) -> None:
        super().__init__(self._make_pass, max_rows, BATCHES_IN_FLIGHT)
        self.evaluator = evaluator
        self._shards = shards
        self._in_passes = 0  # Requests.
        self._patience: asyncio.TimerHandle | None = None

    def submit(self, request: EvalRequest, rows: int) -> asyncio.Future[EvalReply]:
        reply = super().submit(request, rows)
        self._start_or_wait()
        return reply

    def _start_or_wait(self) -> None:
        if self._has_enough():
            self.resume()
            return
        self.pause()
        if self._waiting and not self._in_passes and not self._patience:
            self._patience = self._loop.call_later(PATIENCE_SECONDS, self._stop_waiting)

    def _has_enough(self) -> bool:
        shards = self._shards()
        most_that_can_come = BATCHES_IN_FLIGHT * shards - self._in_passes
        rows = sum(rows for _request, rows, _reply in self._waiting)
        return rows >= self._max_rows or len(self._waiting) >= min(shards, most_that_can_come)

    def _stop_waiting(self) -> None:
        self._patience = None
        self.resume()

    async def _make_pass(self, requests: list[EvalRequest]) -> list[EvalReply]:
        if self._patience:
            self._patience.cancel()
            self._patience = None
        self._in_passes += len(requests)
        self._start_or_wait()
        try:
            return await self._merge_and_evaluate(requests)
        finally:
            self._in_passes -= len(requests)
            self._start_or_wait()

    async def _merge_and_evaluate(self, requests: list[EvalRequest]) -> list[EvalReply]:
        states = np.concatenate([request.states for request in requests])
        rows = np.concatenate([request.rows for request in requests], dtype=requests[0].rows.dtype)
        moves = np.concatenate([request.moves for request in requests])
        rows["first_move"] = np.cumsum(rows["move_count"]) - rows["move_count"]
        batch = Batch(states, rows, moves, np.zeros(len(moves), np.float32))
        await self.evaluator.evaluate(batch)
        values = _split(rows["value"], [len(request.rows) for request in requests])
        logits = _split(batch.logits, [len(request.moves) for request in requests])
        draws = _split(rows["draw"], [len(request.rows) for request in requests])
        return list(map(EvalReply, values, logits, draws))


def _split(array: Array, lengths: list[int]) -> list[Array]:
    return np.split(array, np.cumsum(lengths)[:-1])
