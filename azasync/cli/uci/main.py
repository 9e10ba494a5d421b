"""The UCI engine as a program: its stdin and stdout."""

import asyncio
import io
import os
import sys
import threading
import time
from contextlib import suppress
from itertools import chain
from typing import TextIO, cast

from azasync.cli.terminal.console import report_errors
from azasync.cli.uci.conversation import Conversation, Line
from azasync.support.machine import run
from azasync.support.text import printable


def send(line: str) -> None:
    """Write a line to the GUI."""
    print(printable(line), flush=True)


def _take_stdin() -> TextIO:
    """The GUI's lines, on a descriptor of their own. The usual one is left with nothing to read.

    On Windows, numpy's libraries inspect stdin as they load, and that waits for as long as a thread is reading it.
    """
    own = os.dup(sys.stdin.fileno())
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return open(own, encoding="utf-8-sig", errors="replace")


async def _serve(checkpoint: str) -> None:
    loop = asyncio.get_running_loop()
    lines = asyncio.Queue[Line]()

    def read(stdin: TextIO) -> None:
        with stdin:
            for line in chain(stdin, ["quit"]):  # The end of input means that the GUI has gone.
                with suppress(RuntimeError):  # The loop has closed.
                    loop.call_soon_threadsafe(lines.put_nowait, (line, time.monotonic()))

    threading.Thread(target=read, args=[_take_stdin()], daemon=True).start()
    conversation = Conversation(checkpoint, send)
    try:
        await conversation.hold(lines)
    finally:
        if not conversation.loader.is_done:  # Python would wait for its thread, which may compile for a minute.
            os._exit(1 if sys.exception() else 0)


def serve(checkpoint: str) -> None:
    """Speak UCI on stdin and stdout, in UTF-8 whatever the system's code page is."""
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    run(_serve(checkpoint))


def main() -> None:
    """Run the `azasync-uci` program."""
    with report_errors():
        serve("bundled")
