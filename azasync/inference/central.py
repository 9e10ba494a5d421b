"""The central path: shards send their positions to the one process that owns the GPU."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from azasync.batch import Array, Batch, Evaluator
from azasync.inference.batcher import Batcher


class EvalRequest(NamedTuple):
    """Positions for the net to evaluate: a `Batch` without its logits."""

    states: Array  # [positions, state width]
    rows: Array  # [positions] of ROW
    moves: Array  # [moves]


class EvalReply(NamedTuple):
    """The net's answer to an `EvalRequest`."""

    values: Array  # [positions]
    logits: Array  # [moves]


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
        batch.logits[:] = reply.logits

    def deliver(self, reply: EvalReply) -> None:
        """Hand a reply that has arrived to the oldest request."""
        future = self._waiting.popleft()
        if not future.cancelled():
            future.set_result(reply)


class CentralServer(Batcher[EvalRequest, EvalReply]):
    """The device's end: one coroutine that merges all shards' requests into forward passes."""

    def __init__(self, evaluator: Evaluator, max_rows: int) -> None:
        super().__init__(self._merge_and_evaluate, max_rows)
        self.evaluator = evaluator

    async def _merge_and_evaluate(self, requests: list[EvalRequest]) -> list[EvalReply]:
        states = np.concatenate([request.states for request in requests])
        rows = np.concatenate([request.rows for request in requests], dtype=requests[0].rows.dtype)
        moves = np.concatenate([request.moves for request in requests])
        rows["first_move"] = np.cumsum(rows["move_count"]) - rows["move_count"]
        batch = Batch(states, rows, moves, np.zeros(len(moves), np.float32))
        await self.evaluator.evaluate(batch)
        values = _split(rows["value"], [len(request.rows) for request in requests])
        logits = _split(batch.logits, [len(request.moves) for request in requests])
        return list(map(EvalReply, values, logits))


def _split(array: Array, lengths: list[int]) -> list[Array]:
    return np.split(array, np.cumsum(lengths)[:-1])
