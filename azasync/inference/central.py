"""The central path: shards send their positions to the one process that owns the GPU."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from azasync.batch import Array, Batch, Evaluator
from azasync.inference.batcher import Batcher


class EvalRequest(NamedTuple):
    """A batch, without the room for the net's answer."""

    states: Array
    rows: Array
    moves: Array


class EvalReply(NamedTuple):
    """The net's answer to a `EvalRequest`."""

    values: Array
    logits: Array


class RemoteEvaluator:
    """The shard's end: an evaluator whose net is elsewhere. Verdicts come in the order of the questions."""

    def __init__(self, send: Callable[[EvalRequest], None]) -> None:
        self._send, self._waiting = send, deque[asyncio.Future[EvalReply]]()

    async def evaluate(self, batch: Batch) -> None:
        self._waiting.append(verdict := asyncio.get_running_loop().create_future())
        self._send(EvalRequest(batch.states, batch.rows, batch.moves))
        batch.rows["value"], batch.logits[:] = await verdict

    def deliver(self, verdict: EvalReply) -> None:
        """Hand over a verdict that has arrived."""
        if not (future := self._waiting.popleft()).cancelled():
            future.set_result(verdict)


class CentralServer(Batcher[EvalRequest, EvalReply]):
    """The device's end: one coroutine that merges all shards' questions into forward passes."""

    def __init__(self, evaluator: Evaluator, max_rows: int) -> None:
        super().__init__(self._merge_and_evaluate, max_rows)
        self.evaluator = evaluator

    async def _merge_and_evaluate(self, questions: list[EvalRequest]) -> list[EvalReply]:
        states, rows, moves = (np.concatenate(parts, dtype=parts[0].dtype) for parts in zip(*questions, strict=True))
        rows["first_move"] = np.cumsum(rows["move_count"]) - rows["move_count"]
        batch = Batch(states, rows, moves, np.zeros(len(moves), np.float32))
        await self.evaluator.evaluate(batch)
        values = np.split(rows["value"], np.cumsum([len(question.rows) for question in questions[:-1]], dtype=int))
        logits = np.split(batch.logits, np.cumsum([len(question.moves) for question in questions[:-1]], dtype=int))
        return list(map(EvalReply, values, logits))
