"""The order in which UCI commands are carried out. It imports no net, so that `uci` is answered at once."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING

from azasync.cli.uci.limits import Go
from azasync.cli.uci.loading import Loader, move_without_net, read_board
from azasync.cli.uci.options import Options
from azasync.errors import AzasyncError
from azasync.support.machine import in_background

if TYPE_CHECKING:
    from azasync.cli.uci.engine import Engine

COMMANDS = ("uci", "isready", "setoption", "ucinewgame", "position", "go", "stop", "ponderhit", "quit", "debug")
#: A line from the GUI, and the `time.monotonic()` at which it came.
Line = tuple[str, float]


@dataclass(eq=False)
class Search:
    """A `go` command, from its arrival to its `bestmove`."""

    go: Go
    has_started: bool = False
    is_answered: bool = False
    pings: int = 0  # The `isready` commands that came after it, and wait for it to start.


class Conversation:
    """Carries out a GUI's commands in order, except those that must be heard during a search."""

    def __init__(self, checkpoint: str, send: Callable[[str], None]) -> None:
        self.options = Options(net=checkpoint)
        self.loader = Loader()
        self._send = send
        self._queued = asyncio.Queue[tuple[str, list[str] | Search]]()
        self._searches: list[Search] = []  # Running or queued.
        self._last_position = ["startpos"]  # As it was heard; the engine may not have got to it yet.
        self._options_to_set = 0  # The `setoption` commands in the queue. One may ask for another net.
        self._engine: Engine | None = None

    async def hold(self, lines: asyncio.Queue[Line]) -> None:
        """Listen until `quit`."""
        self.loader.start(self.options.net)
        async with in_background(self._work()):
            while self._hear(*await lines.get()):
                pass
            await self._queued.join()
        if self._engine:
            await self._engine.close()

    def _hear(self, line: str, received: float) -> bool:
        """Act on a line at once, or queue it. False if it ends the conversation."""
        words = line.split()
        # The protocol says to skip unknown words, and to read on from the first known one.
        start = next((i for i, word in enumerate(words) if word in COMMANDS), None)
        if start is None:
            if words:
                self._send(f"info string unknown command {words[0][:40]}")
            return True
        command, *arguments = words[start:]
        for search in self._searches:
            # A GUI that moves on without a `stop` must not wait for ever.
            if command in ("stop", "quit") or (command in ("go", "position", "ucinewgame") and search.go.is_endless):
                search.go.stop()
            elif command == "ponderhit":
                search.go.ponder_hit()
        if command in ("position", "ucinewgame"):
            self._last_position = arguments if command == "position" else ["startpos"]

        ongoing = next((search for search in self._searches if not search.go.is_stopped), None)
        if command == "isready" and ongoing:  # In the queue it would wait for the search's end.
            ongoing.pings += 1
            self._answer_pings(ongoing)
        elif command == "go":
            self._queue_search(Search(Go(arguments, received)))
        elif command not in ("stop", "ponderhit", "quit", "debug"):
            self._options_to_set += command == "setoption"
            self._queued.put_nowait((command, arguments))
        return command != "quit"

    def _queue_search(self, search: Search) -> None:
        """Queue a search, and see to it that no game is lost on time because the net is still loading."""
        is_next = all(earlier.is_answered for earlier in self._searches)
        is_engine_ready = self.loader.is_done and not self._options_to_set
        self._searches.append(search)
        self._queued.put_nowait(("go", search))
        if is_engine_ready or not is_next or not (board := read_board(self._last_position)):
            return

        def answer_without_net() -> None:
            if not search.has_started:
                search.is_answered = True
                self._send("info string the net is still loading and the clock is short, so this move has no search")
                self._send(f"bestmove {move_without_net(board, search.go.search_moves)}")

        deadline = search.go.last_safe_moment(board.turn, self.options.numbers["Move Overhead"])
        if deadline < math.inf:
            asyncio.get_running_loop().call_later(max(deadline - time.monotonic(), 0), answer_without_net)

    def _answer_pings(self, search: Search) -> None:
        while search.has_started and search.pings:
            search.pings -= 1
            self._send("readyok")

    async def _work(self) -> None:
        while True:
            command, arguments = await self._queued.get()
            try:
                if isinstance(arguments, Search):
                    await self._search(arguments)
                else:
                    await self._carry_out(command, arguments)
            except AzasyncError as error:
                self._send(f"info string error: {error}")
            if command == "isready":
                self._send("readyok")
            self._queued.task_done()

    async def _carry_out(self, command: str, arguments: list[str]) -> None:
        if command == "uci":
            identity = f"id name azasync {version('azasync')}", "id author the azasync developers"
            for line in (*identity, *self.options.declarations(), "uciok"):
                self._send(line)
        elif command == "setoption":
            self._options_to_set -= 1
            self.options.set(arguments)
            self.loader.start(self.options.net)
        else:
            engine = await self._loaded_engine()
            if command == "position":
                engine.set_position(arguments)
            elif command == "ucinewgame":
                engine.new_game()
            else:
                await engine.prepare()

    async def _search(self, search: Search) -> None:
        answer = "0000"  # Every `go` gets a `bestmove`, even when there is no move to give.
        try:
            engine = await self._loaded_engine()
            search.has_started = True
            self._answer_pings(search)
            await engine.prepare()
            if not search.is_answered:
                answer = await engine.think(search.go)
        except AzasyncError as error:
            self._send(f"info string error: {error}")
        await search.go.may_answer.wait()
        self._searches.remove(search)
        if not search.is_answered:
            self._send(f"bestmove {answer}")

    async def _loaded_engine(self) -> Engine:
        await self.loader.wait()
        from azasync.cli.uci.engine import Engine

        self._engine = self._engine or Engine(self.options, self._send)
        return self._engine
