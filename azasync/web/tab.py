"""One browser tab: its requests, each answered in a thread of its own so that no search holds up the server.

A request is `{"channel": ..., "id": ..., "request": {...}}`. Each answer repeats the channel and the id, and has
`data`. The last has `done`, or `error`. A new request cancels the one before it on its channel, and a request of
null does only that.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Coroutine
from functools import partial
from typing import Any

import pydantic

from azasync.errors import AzasyncError
from azasync.web.boards import Json, Line, Message, describe
from azasync.web.catalog import Catalog, Shown
from azasync.web.source import Source
from azasync.web.threads import in_thread
from azasync.web.views.learn import LearnRequest, LearnView
from azasync.web.views.learnt import CompareRequest, compare_nets
from azasync.web.views.play import PlayRequest, play_on
from azasync.web.views.review import ReviewRequest, review
from azasync.web.views.search import SearchRequest, SearchView
from azasync.web.views.watch import GamesRequest, choose_games, samples_as_pgn, summarise_run

log = logging.getLogger(__name__)

Handler = Callable[[Any], AsyncIterator[Json]]
Send = Callable[[Json], Coroutine[Any, Any, None]]


class Envelope(Message, frozen=True):
    """A request, with the channel that it is for."""

    channel: str
    id: int
    request: Json | None


class Tab:
    """Answers about what is `shown`, through `send`."""

    def __init__(self, catalog: Catalog, shown: Shown, send: Send) -> None:
        source, strength, learnt = shown.source, shown.strength, shown.learnt
        self._send = send
        self._loop = asyncio.get_running_loop()
        self._latest: dict[str, asyncio.Task[None]] = {}  # By channel.
        self._unfinished: set[asyncio.Task[None]] = set()
        self._turns = defaultdict[str, asyncio.Lock](asyncio.Lock)  # Two threads must never share a tree.
        self._channels: dict[str, tuple[type[Message], Handler]] = {
            "run": (Message, partial(summarise_run, source, strength, catalog.choices)),
            "strength": (Message, strength.keep_measuring),
            "games": (GamesRequest, partial(choose_games, source)),
            "pgn": (Message, partial(samples_as_pgn, source)),
            "position": (Line, partial(_read_position, source)),
            "search": (SearchRequest, SearchView(source).answer),
            "learn": (LearnRequest, LearnView(source).answer),
            "learnt": (Message, learnt.answer),
            "compare": (CompareRequest, partial(compare_nets, source)),
            "play": (PlayRequest, partial(play_on, source)),
            "review": (ReviewRequest, partial(review, source)),
        }

    def receive(self, text: str) -> None:
        """Start on a request. Raises `ValueError` if it is not one."""
        envelope = Envelope.model_validate_json(text)
        if envelope.channel not in self._channels:
            raise ValueError("there is no such channel")
        if envelope.channel in self._latest:
            self._latest[envelope.channel].cancel()
        task = asyncio.create_task(self._take_turn(envelope))
        self._latest[envelope.channel] = task
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)

    async def close(self) -> None:
        """Stop all work for this tab."""
        for task in self._latest.values():
            task.cancel()
        await asyncio.gather(*self._unfinished, return_exceptions=True)

    async def _take_turn(self, envelope: Envelope) -> None:
        if envelope.request is not None:
            async with self._turns[envelope.channel]:
                await in_thread(self._answer(envelope))

    async def _answer(self, envelope: Envelope) -> None:
        async def reply(**fields: object) -> None:
            answer = {"channel": envelope.channel, "id": envelope.id, **fields}
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._send(answer), self._loop))

        kind, handler = self._channels[envelope.channel]
        try:
            async for data in handler(kind.model_validate(envelope.request)):
                await reply(data=data)
            await reply(done=True)
        except AzasyncError as error:
            await reply(error=str(error))
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            await reply(error=f"{problem['loc'][-1]}: {problem['msg'].lower()}")
        except Exception as error:  # A fault of ours, or of the user's game. The other views go on.
            log.warning("the page's request failed: %r", error)
            await reply(error=f"that failed: {error!r}")


async def _read_position(source: Source, line: Line) -> AsyncIterator[Json]:
    yield describe(line.position(source.game))
