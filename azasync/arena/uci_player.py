"""Stockfish, or any other UCI engine, as a player."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TypeVar

import chess.engine
import numpy as np

from azasync.arena.players import Mover, Player
from azasync.errors import EngineError
from azasync.games.chess.notation import to_action, to_game_board
from azasync.games.position import Position
from azasync.support.machine import usable_cores

Reply = TypeVar("Reply")

PATIENCE_SECONDS = 30.0  # Beyond its time for a move. Then an engine counts as hung.
SLOWEST_NODES_PER_SECOND = 10_000
SECONDS_PER_DEPTH = 10
INSTALL = "install it with `sudo apt install stockfish` or `brew install stockfish`, or set STOCKFISH to its path"


def find_stockfish() -> str:
    """Its path: from the variable STOCKFISH, else from PATH or from where Debian puts it."""
    if path := os.environ.get("STOCKFISH"):
        return _executable(path, INSTALL)
    if path := shutil.which("stockfish", path=os.pathsep.join([*os.get_exec_path(), "/usr/games"])):
        return path
    raise EngineError(f"Stockfish was not found: {INSTALL}")


def _executable(path: str, remedy: str) -> str:
    if found := shutil.which(path) or shutil.which(os.path.abspath(path)):
        return found
    if os.path.isfile(path):
        raise EngineError(f"the engine {path} is not executable: run `chmod +x` on it")
    raise EngineError(f"there is no engine at {path}: {remedy}")


class EnginePlayer(Player):
    """Each table has its own process, and there is one table for each core, so none is starved."""

    def __init__(self, path: str, limit: chess.engine.Limit, elo: int | None = None) -> None:
        self.path, self.limit, self.elo = _executable(path, "check the path"), limit, elo
        self.name, self.max_tables = os.path.basename(path), usable_cores()
        limits = {"{:g} s": limit.time, "{:,} nodes": limit.nodes, "depth {}": limit.depth}
        self.budget = " and ".join(words.format(size) for words, size in limits.items() if size) + " a move"

    async def prepare(self, resources: AsyncExitStack) -> None:
        async with self._engine() as engine:
            self.name = engine.id.get("name", os.path.basename(self.path)) + (f" at Elo {self.elo}" if self.elo else "")

    async def elo_range(self) -> tuple[int, int]:
        """The strengths that the engine says it can play at."""
        async with self._engine() as engine:
            self.name = engine.id.get("name", self.name)
            return self._elo_range(engine)

    @asynccontextmanager
    async def seat(self) -> AsyncIterator[Mover]:
        limit = self.limit
        seconds = limit.time or (limit.nodes or 0) / SLOWEST_NODES_PER_SECOND or (limit.depth or 0) * SECONDS_PER_DEPTH
        async with self._engine() as engine:

            async def move(position: Position, rng: np.random.Generator) -> int:
                # Each game has its own generator, which so tells the engine when a new game starts.
                reply = await self._await(engine.play(to_game_board(position), limit, game=rng), seconds)
                if not reply.move:
                    raise EngineError(f"{self.name} gave no move in a game that is not over")
                return to_action(position.state, reply.move)

            yield move

    @asynccontextmanager
    async def _engine(self) -> AsyncIterator[chess.engine.UciProtocol]:
        transport, engine = await self._await(chess.engine.UciProtocol.popen(self.path, start_new_session=True))
        try:
            await self._await(engine.initialize())
            if self.elo is not None:
                low, high = self._elo_range(engine)
                if not low <= self.elo <= high:
                    name = engine.id.get("name", self.name)
                    raise EngineError(f"{name} plays at an Elo from {low} to {high}, not {self.elo}: pick one of those")
                await self._await(engine.configure({"UCI_LimitStrength": True, "UCI_Elo": self.elo}))
            yield engine
        finally:
            with suppress(ProcessLookupError):
                transport.kill()
            await asyncio.wait([engine.returncode], timeout=1)
            transport.close()

    def _elo_range(self, engine: chess.engine.UciProtocol) -> tuple[int, int]:
        option = engine.options.get("UCI_Elo")
        if not option or option.min is None or option.max is None:
            raise EngineError(f"{self.name} has no UCI_Elo option: limit it with --nodes or --time-per-move instead")
        return option.min, option.max

    async def _await(self, reply: Awaitable[Reply], seconds: float = 0.0) -> Reply:
        try:
            return await asyncio.wait_for(reply, seconds + PATIENCE_SECONDS)
        except TimeoutError:
            raise EngineError(f"{self.name} stopped answering") from None
        except (chess.engine.EngineError, OSError) as error:
            raise EngineError(f"{self.name} failed: {error}") from error
