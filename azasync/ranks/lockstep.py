"""Keeping the ranks of a job in step, so that they learn the same weights and stop at the same moment."""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from azasync.ranks.group import Ranks

POLL_SECONDS = 0.1


class StoppedError(Exception):
    """The time is up, or the user has asked to stop. All ranks raise it together."""


@dataclass
class Lockstep:
    """The points at which ranks wait for each other. At each, any rank can stop them all."""

    ranks: Ranks = field(default_factory=Ranks)
    is_stopped: Callable[[], bool] = lambda: False  # Whether the user has asked this rank to stop.
    _deadline: float = field(default=math.inf, init=False)

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """Leave the block early, with no error, once any rank is stopped or `time.monotonic` reaches its deadline."""
        self._deadline = deadline
        with suppress(StoppedError):
            yield

    def wants_to_stop(self) -> bool:
        """Whether this rank is stopped, or its time is up."""
        return self.is_stopped() or time.monotonic() >= self._deadline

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
