"""Where a shard runs: on the trainer's own loop if it is the only one, and else in a process that starts in `main`."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import NamedTuple

from azasync.games.game import Game
from azasync.inference.link import Link, LinkClosedError
from azasync.nets.devices import use_threads
from azasync.selfplay.workers.messages import Failure, Setup
from azasync.selfplay.workers.shard import Shard, send_failure
from azasync.support.machine import run

PARENT_CHECK_SECONDS = 0.25
PROGRAM = f"from {__name__} import main; main()"


class RunningShard(NamedTuple):
    """The trainer's hold on a shard."""

    link: Link
    halt: Callable[[], object]  # Ends its work at once.


def start_shard(setup: Setup) -> AbstractAsyncContextManager[RunningShard]:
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
async def _on_this_loop(setup: Setup) -> AsyncIterator[RunningShard]:
    near_end, far_end = [await Link.over(end) for end in socket.socketpair()]
    task = asyncio.create_task(Shard(far_end, setup).serve())
    try:
        yield RunningShard(near_end, task.cancel)
    finally:
        task.cancel()
        near_end.close()
        far_end.close()
        await asyncio.gather(task, return_exceptions=True)


@asynccontextmanager
async def _in_a_process(setup: Setup) -> AsyncIterator[RunningShard]:
    near_end, far_end = socket.socketpair()
    with far_end:
        link = await Link.over(near_end)
        process = _spawn(far_end)
    try:
        link.send(setup)
        yield RunningShard(link, process.kill)
    finally:
        process.kill()  # All that is worth keeping has been reported.
        process.wait()
        link.close()


def _spawn(end: socket.socket) -> subprocess.Popen[bytes]:
    """Start a fresh interpreter. Unlike `multiprocessing`, it does not run the user's script a second time."""
    search_path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-c", PROGRAM, str(end.fileno()), str(os.getpid())],
        env={**os.environ, "PYTHONPATH": search_path, "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""},
        stdin=subprocess.DEVNULL,
        pass_fds=[end.fileno()],
        start_new_session=True,  # Ctrl-C is for the trainer, which saves first.
    )


def main() -> None:
    """A shard's process. Its arguments are the link's file descriptor and the trainer's process number."""
    descriptor, parent = map(int, sys.argv[1:])
    threading.Thread(target=_exit_with_parent, args=[parent], daemon=True).start()
    run(_serve_over(socket.socket(fileno=descriptor)))


def _exit_with_parent(parent: int) -> None:
    """End this process when the trainer has gone, even if the shard is stuck in a game's code."""
    while os.getppid() == parent:
        time.sleep(PARENT_CHECK_SECONDS)
    os._exit(1)


async def _serve_over(end: socket.socket) -> None:
    link = await Link.over(end)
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
