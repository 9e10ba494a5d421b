"""The page in a process of its own, beside a trainer whose event loop it must not hold up."""

import asyncio
import multiprocessing
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from azasync.games.registry import load_game
from azasync.runs.folder import RunFolder
from azasync.support.machine import run


@contextmanager
def page_process(game_name: str, folder: RunFolder, listener: socket.socket) -> Iterator[BaseProcess]:
    """Serve the run's page for as long as the block lasts."""
    process = multiprocessing.get_context("spawn").Process(target=_main, args=(game_name, folder, listener))
    process.start()
    listener.close()
    try:
        yield process
    finally:
        process.kill()  # It writes nothing, so it has nothing to lose.
        process.join()


def _main(game_name: str, folder: RunFolder, listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the trainer's to handle.
    from azasync.web.server import serve
    from azasync.web.source import Source

    async def serve_until_orphaned() -> None:
        stop = asyncio.Event()
        if trainer := multiprocessing.parent_process():
            asyncio.get_running_loop().add_reader(trainer.sentinel, stop.set)
        await serve(Source(load_game(game_name), folder), listener, stop)

    run(serve_until_orphaned())
