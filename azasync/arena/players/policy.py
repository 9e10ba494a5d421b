"""A net that plays without any search. Its games cost far less than those with even one simulation."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import numpy as np

from azasync.arena.players.player import Mover, Player, Turn
from azasync.batch import wave_of
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net


class PolicyPlayer(Player):
    """Always plays the move with the highest prior."""

    name = "azasync"
    budget = "no search"

    def __init__(self, net: Net, device: str = "cpu") -> None:
        self._queue = InferenceQueue(net.game, net.evaluator(device))

    async def prepare(self, resources: AsyncExitStack) -> None:
        await resources.enter_async_context(self._queue)

    @asynccontextmanager
    async def open_mover(self) -> AsyncIterator[Mover]:
        yield self._move

    async def _move(self, turn: Turn) -> int:
        batch, index = await self._queue.expand(wave_of(turn.position.state))
        row = batch.rows[index]
        logits = batch.logits[row.first_move : row.first_move + row.move_count]
        return int(batch.legal_actions(index)[np.argmax(logits)])
