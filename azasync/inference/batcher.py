"""Many coroutines ask, and one answers them in batches."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import Generic, Self, TypeVar

Request = TypeVar("Request")
Reply = TypeVar("Reply")


class Batcher(Generic[Request, Reply]):
    """Gathers requests into batches, and has `answer` reply to each batch. Use it in an `async with`.

    There is no timer: a batch is what is queued after one turn of the loop. It has at most `max_rows`, unless one
    request alone is larger. With several `max_in_flight`, one batch is gathered while another is away.
    """

    def __init__(
        self, answer: Callable[[list[Request]], Awaitable[Iterable[Reply]]], max_rows: int, max_in_flight: int = 1
    ) -> None:
        self._answer = answer
        self._max_rows = max_rows
        self._max_in_flight = max_in_flight
        self._waiting: deque[tuple[Request, int, asyncio.Future[Reply]]] = deque()  # Each with its number of rows.
        self._has_work = asyncio.Event()
        self._is_running = asyncio.Event()
        self._is_running.set()

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self._drainers = [asyncio.create_task(self._drain()) for _ in range(self._max_in_flight)]
        return self

    async def __aexit__(self, *_: object) -> None:
        for drainer in self._drainers:
            drainer.cancel()
        for _request, _rows, future in self._waiting:
            future.cancel()
        await asyncio.gather(*self._drainers, return_exceptions=True)

    def submit(self, request: Request, rows: int) -> asyncio.Future[Reply]:
        """Queue a request. Cancelling the result disturbs no other."""
        future: asyncio.Future[Reply] = self._loop.create_future()
        if not self._waiting:
            self._has_work.set()
        self._waiting.append((request, rows, future))
        return future

    def pause(self) -> None:
        """Start no more batches, which holds every client where it is."""
        self._is_running.clear()

    def resume(self) -> None:
        """Undo `pause`."""
        self._is_running.set()

    async def _drain(self) -> None:
        while True:
            await asyncio.sleep(0)  # Those who were just answered get to ask again.
            await self._has_work.wait()
            await self._is_running.wait()
            requests, futures = self._take_batch()
            if requests:
                await self._answer_batch(requests, futures)

    def _take_batch(self) -> tuple[list[Request], list[asyncio.Future[Reply]]]:
        requests: list[Request] = []
        futures: list[asyncio.Future[Reply]] = []
        room = self._max_rows
        while self._waiting:
            request, rows, future = self._waiting[0]
            if rows > room and requests:
                break
            self._waiting.popleft()
            if not future.cancelled():
                requests.append(request)
                futures.append(future)
                room -= rows
        if not self._waiting:
            self._has_work.clear()
        return requests, futures

    async def _answer_batch(self, requests: list[Request], futures: list[asyncio.Future[Reply]]) -> None:
        try:
            for future, reply in zip(futures, await self._answer(requests), strict=True):
                if not future.cancelled():
                    future.set_result(reply)
        except Exception as error:
            for future in futures:
                if not future.done():
                    future.set_exception(error)
        except asyncio.CancelledError:
            for future in futures:
                future.cancel()
            raise
