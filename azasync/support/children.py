"""The one way to start a child process. A child ends with its parent, and Ctrl-C is for the parent alone."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Any, NamedTuple, TypeVar

from azasync.errors import AzasyncError, with_its_place
from azasync.support.link import Link, LinkClosedError
from azasync.support.machine import run

Result = TypeVar("Result")
Process = subprocess.Popen[bytes]


@contextmanager
def child_process(main: Callable[..., Awaitable[None]], end: socket.socket, *arguments: Any) -> Iterator[Process]:
    """Run `main(end, *arguments)` in a fresh interpreter, for as long as the block lasts. The child takes `end` over.

    Unlike `multiprocessing`, this does not run the user's script a second time.
    """
    search_path = os.pathsep.join(map(os.path.abspath, sys.path))  # So that it finds a user's own game.
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import _be_child; _be_child()"],
        env={**os.environ, "PYTHONPATH": search_path, "OMP_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=2,  # A user's game may print, and stdout is for results.
        pass_fds=[] if sys.platform == "win32" else [end.fileno()],
        start_new_session=True,
    )
    assert process.stdin
    try:
        with end:
            if sys.platform == "win32":
                handle = end.share(process.pid)
            else:
                handle = end.fileno()
        process.stdin.write(pickle.dumps((main, handle, arguments)))
        process.stdin.flush()
        yield process
    finally:
        process.kill()  # What a child writes is safe against a kill at any moment.
        process.communicate()


def _be_child() -> None:
    from_parent = open(os.dup(0), "rb")  # noqa: SIM115
    with open(os.devnull, "rb") as nothing:  # On Windows, numpy cannot load while a thread reads stdin.
        os.dup2(nothing.fileno(), 0)
    main, handle, arguments = pickle.load(from_parent)
    threading.Thread(target=_exit_with_parent, args=[from_parent.fileno()], daemon=True).start()
    if sys.platform == "win32":
        run(main(socket.fromshare(handle), *arguments))
    else:
        run(main(socket.socket(fileno=handle), *arguments))


def _exit_with_parent(pipe: int) -> None:
    """The pipe closes however the parent ends. This thread hears that even if the child is stuck in a game's code."""
    os.read(pipe, 1)
    os._exit(1)


class Child(NamedTuple):
    """A parent's hold on a child that it talks to."""

    link: Link
    halt: Callable[[], object]  # Ends its work at once.


@asynccontextmanager
async def linked_child(serve: Callable[[Link], Awaitable[None]]) -> AsyncIterator[Child]:
    """Run `serve` in a child process, with a link to this one."""
    near_end, far_end = socket.socketpair()
    link = await Link.over(near_end)
    try:
        with child_process(_serve_over, far_end, serve) as process:
            yield Child(link, process.kill)
    finally:
        link.close()


async def _serve_over(end: socket.socket, serve: Callable[[Link], Awaitable[None]]) -> None:
    link = await Link.over(end)
    try:
        await serve(link)
    except LinkClosedError:
        pass
    except Exception:
        traceback.print_exc()  # Now, since the parent kills this process as soon as the link closes.


class Helpers:
    """Child processes that work out functions, each one at a time. `start_helpers` makes them."""

    def __init__(self, links: list[Link]) -> None:
        self._idle = asyncio.Queue[Link]()
        for link in links:
            self._idle.put_nowait(link)

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """`function(*arguments)`. Passes on its `AzasyncError`, and raises one if its process dies."""
        link = await self._idle.get()
        link.send((function, arguments))
        try:
            result = await link.receive()
        except LinkClosedError:
            result = AzasyncError("a helper process has died (was it killed for lack of memory?)")
        self._idle.put_nowait(link)
        if isinstance(result, AzasyncError):
            raise result
        return result


@asynccontextmanager
async def start_helpers(count: int) -> AsyncIterator[Helpers]:
    """So many helpers, for as long as the block lasts."""
    async with AsyncExitStack() as children:
        yield Helpers([(await children.enter_async_context(linked_child(_help))).link for _ in range(count)])


async def _help(link: Link) -> None:
    while True:
        function, arguments = await link.receive()
        try:
            link.send(function(*arguments))
        except AzasyncError as error:
            link.send(error)
        except OSError as error:
            link.send(AzasyncError(str(error)))
        except Exception as error:
            link.send(AzasyncError(f"a helper process failed: {with_its_place(error)}"))
