"""Where a shard runs: on the trainer's own loop if it is the only one, and else in a process of its own."""

import asyncio
import pickle
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from azasync.games.game import Game
from azasync.nets.devices import use_threads
from azasync.selfplay.workers.messages import Failure, Setup
from azasync.selfplay.workers.shard import Shard, send_failure
from azasync.support.children import Child, linked_child
from azasync.support.link import Link, LinkClosedError


def start_shard(setup: Setup) -> AbstractAsyncContextManager[Child]:
    """A shard that runs for as long as the `async with` lasts."""
    return _on_this_loop(setup) if setup.config.num_workers == 1 else _in_a_process(setup)


def obstacle_to_processes(game: Game) -> str | None:
    """Why `game` cannot be played in other processes, or None if it can."""
    if sys.platform == "win32":
        return "several workers need Linux or macOS"
    if type(game).__module__ == "__main__":  # Another process cannot import a script or a notebook.
        return "several workers need a game that is defined in a module"
    try:
        pickle.dumps(game)
    except Exception as error:
        return f"several workers need a game that can be pickled, and {type(game).__name__} cannot ({error})"
    return None


@asynccontextmanager
async def _on_this_loop(setup: Setup) -> AsyncIterator[Child]:
    near_end, far_end = [await Link.over(end) for end in socket.socketpair()]
    task = asyncio.create_task(Shard(far_end, setup).serve())
    try:
        yield Child(near_end, task.cancel)
    finally:
        task.cancel()
        near_end.close()
        far_end.close()
        await asyncio.gather(task, return_exceptions=True)


@asynccontextmanager
async def _in_a_process(setup: Setup) -> AsyncIterator[Child]:
    async with linked_child(serve) as child:
        child.link.send(setup)
        yield child


async def serve(link: Link) -> None:
    """A shard's process."""
    try:
        setup: Setup = await link.receive()
        shard = Shard(link, setup)
    except LinkClosedError:
        return
    except Exception as error:
        message = f"a worker cannot load the game ({Failure.of(error).message}): mend that, or use --workers 1"
        await send_failure(link, Failure(message, is_final=True))
        return
    if not setup.config.kind.compiled and setup.config.inference == "shards":
        use_threads(1)
    await shard.serve()
