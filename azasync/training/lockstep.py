"""Keeping the ranks of a job in step, so that they learn the same weights and stop at the same moment."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from azasync.training.ranks import Ranks

POLL_SECONDS = 0.1


class StoppedError(Exception):
    """The time is up, or the user has asked to stop. All ranks raise it together."""


@dataclass
class Lockstep:
    """The points at which ranks wait for each other. At each, any rank can stop them all."""

    ranks: Ranks = field(default_factory=Ranks)
    wants_to_stop: Callable[[], bool] = lambda: False

    async def average(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its mean over the ranks. Raises `StoppedError` if any rank wants to stop."""
        if await self.ranks.average(tensors, self.wants_to_stop()):
            raise StoppedError

    async def wait_for(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work` until every rank's is done. Raises `StoppedError` as soon as any rank wants to stop."""
        task = asyncio.create_task(work)
        try:
            while True:
                await asyncio.wait([task], timeout=POLL_SECONDS)
                unfinished, stopping = await self.ranks.total(not task.done(), self.wants_to_stop())
                if stopping:
                    raise StoppedError
                if not unfinished:
                    return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])
