"""The UCI conversation. It imports no net until one is needed, so that `uci` is answered at once."""

from __future__ import annotations

import asyncio
import sys
import threading
from contextlib import suppress
from importlib.metadata import version
from itertools import chain
from typing import TYPE_CHECKING

from azasync.cli.console import report_errors
from azasync.cli.uci.limits import Go
from azasync.cli.uci.options import Options
from azasync.errors import AzasyncError
from azasync.support.machine import in_background, run
from azasync.support.text import printable

if TYPE_CHECKING:
    from azasync.cli.uci.engine import Engine

COMMANDS = ("uci", "isready", "setoption", "ucinewgame", "position", "go", "stop", "ponderhit", "quit", "debug")


def send(line: str) -> None:
    """Write a line to the GUI."""
    print(printable(line), flush=True)


class Conversation:
    """Commands are carried out in order, except those that must be heard during a search."""

    def __init__(self, checkpoint: str) -> None:
        self.options = Options(net=checkpoint)
        self._queued = asyncio.Queue[tuple[str, list[str] | Go]]()
        self._searches: list[Go] = []  # Running or queued.
        self._is_searching = False
        self._engine: Engine | None = None

    async def hold(self, lines: asyncio.Queue[str]) -> None:
        """Listen until `quit`."""
        async with in_background(self._work()):
            while self._hear(await lines.get()):
                pass
            await self._queued.join()
        if self._engine:
            await self._engine.close()

    def _hear(self, line: str) -> bool:
        words = line.split()
        # The protocol says to skip unknown words, and to read on from the first known one.
        start = next((i for i, word in enumerate(words) if word in COMMANDS), None)
        if start is None:
            if words:
                send(f"info string unknown command {words[0][:40]}")
            return True
        command, arguments = words[start], words[start + 1 :]
        for search in self._searches:
            # A GUI that moves on without a `stop` must not wait for ever.
            if command in ("stop", "quit") or (command in ("go", "position", "ucinewgame") and search.is_endless):
                search.stop()
            elif command == "ponderhit":
                search.ponder_hit()
        if command == "isready" and self._is_searching:
            send("readyok")
        elif command == "go":
            self._searches.append(Go(arguments))
            self._queued.put_nowait((command, self._searches[-1]))
        elif command not in ("stop", "ponderhit", "quit", "debug"):
            self._queued.put_nowait((command, arguments))
        return command != "quit"

    async def _work(self) -> None:
        while True:
            command, arguments = await self._queued.get()
            try:
                await (self._go(arguments) if isinstance(arguments, Go) else self._carry_out(command, arguments))
            except AzasyncError as error:
                send(f"info string error: {error}")
            if command == "isready":
                send("readyok")
            self._queued.task_done()

    async def _carry_out(self, command: str, arguments: list[str]) -> None:
        if command == "uci":
            for line in (f"id name azasync {version('azasync')}", "id author the azasync developers"):
                send(line)
            for line in (*self.options.declarations(), "uciok"):
                send(line)
        elif command == "setoption":
            self.options.set(arguments)
        elif command == "position":
            self._load_engine().set_position(arguments)
        elif command == "ucinewgame":
            self._load_engine().new_game()
        else:
            await self._load_engine().prepare()

    async def _go(self, go: Go) -> None:
        answer = "0000"  # Every `go` gets a `bestmove`, even when there is no move to give.
        try:
            engine = self._load_engine()
            await engine.prepare()
            self._is_searching = True
            answer = await engine.think(go)
        except AzasyncError as error:
            send(f"info string error: {error}")
        self._is_searching = True
        await go.may_answer.wait()
        self._is_searching = False
        self._searches.remove(go)
        send(f"bestmove {answer}")

    def _load_engine(self) -> Engine:
        from azasync.cli.uci.engine import Engine

        self._engine = self._engine or Engine(self.options, send)
        return self._engine


async def _serve(checkpoint: str) -> None:
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str]()

    def read() -> None:
        # Not `sys.stdin`: Python cannot exit while another thread holds its lock.
        with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as stdin:
            for line in chain(stdin, ["quit"]):  # The end of input means that the GUI has gone.
                with suppress(RuntimeError):  # The loop has closed.
                    loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    await Conversation(checkpoint).hold(lines)


def serve(checkpoint: str) -> None:
    """Speak UCI on stdin and stdout."""
    run(_serve(checkpoint))


def main() -> None:
    """The `azasync-uci` program."""
    with report_errors():
        serve("bundled")
