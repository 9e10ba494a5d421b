"""Stockfish, or any other engine that speaks the Universal Chess Interface (UCI), as a player."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from typing import TypeVar

import chess.engine

from azasync.arena.players.player import PATIENCE_SECONDS, Mover, Player, Turn
from azasync.arena.players.programs import STOCKFISH, find_program, find_stockfish
from azasync.arena.players.strength import Strength
from azasync.arena.players.uci_options import concurrent_games_for, ponders, values_to_set, with_defaults
from azasync.engine.clock import TimeControl
from azasync.errors import EngineError
from azasync.games.chess.notation import to_action, to_game_board, to_move
from azasync.games.chess.pawns import value_of
from azasync.games.position import Position

Reply = TypeVar("Reply")
#: From a position and its game's number to a move, and the position's value for its mover.
Judge = Callable[[Position, int], Awaitable[tuple[int, float]]]

# How long a search that has no time limit may take, before the engine counts as hung.
SLOWEST_NODES_PER_SECOND = 10_000
SECONDS_PER_DEPTH = 10
MATE_CENTIPAWNS = 100_000


class EnginePlayer(Player):
    """An outside engine, with a process for each game. `program` is "stockfish", or another's name or path.

    Raises `AzasyncError` if the program is not there, or if `strength` contradicts itself or `clock`.
    """

    def __init__(self, program: str, strength: Strength, clock: TimeControl | None = None) -> None:
        self.path = find_stockfish() if program == STOCKFISH else find_program(program)
        self.strength = with_defaults(strength, clock, is_stockfish=program == STOCKFISH)
        self.clock = clock
        self.name = os.path.basename(self.path)
        self.max_concurrent_games = concurrent_games_for(self.strength.options)
        self._ponders = ponders(self.strength.options)
        options = [f"{name}={value}" for name, value in strength.options.items()]
        self.budget = ", ".join([f"clock {clock}" if clock else _describe_limits(self.strength), *options])

    def at_elo(self, elo: int) -> "EnginePlayer":
        """The same engine at another `UCI_Elo`."""
        return EnginePlayer(self.path, replace(self.strength, elo=elo), self.clock)

    async def prepare(self, resources: AsyncExitStack) -> None:
        async with self._start():
            if self.strength.elo:
                self.name += f" at Elo {self.strength.elo}"

    async def elo_range(self) -> tuple[int, int]:
        """The lowest and the highest `UCI_Elo` that the engine offers. Raises `EngineError` if it has none."""
        async with self._start() as engine:
            return self._elo_range(engine)

    @asynccontextmanager
    async def open_mover(self) -> AsyncIterator[Mover]:
        async with self._start(learns_name=False) as engine:
            follower = _BoardFollower()

            async def move(turn: Turn) -> int:
                board = follower.board_of(turn.position)
                limit, seconds = self._limit(turn)
                thinking = engine.play(board, limit, game=turn.game_number, ponder=self._ponders)
                reply = await self._wait_for(thinking, seconds)
                if not reply.move:
                    raise EngineError(f"{self.name} gave no move in a game that is not over")
                return to_action(turn.position.state, reply.move)

            yield move

    @asynccontextmanager
    async def judge(self) -> AsyncIterator[Judge]:
        """Run the engine to give moves and values, for both sides. The judge raises `EngineError` if it fails."""
        async with self._start(learns_name=False) as engine:
            follower = _BoardFollower()
            limit, seconds = self._fixed_limit()

            async def judge(position: Position, game_number: int) -> tuple[int, float]:
                board = follower.board_of(position)
                thinking = engine.play(board, limit, game=game_number, info=chess.engine.INFO_SCORE)
                reply = await self._wait_for(thinking, seconds)
                if not reply.move or "score" not in reply.info:
                    raise EngineError(f"{self.name} gave no move or no score in a game that is not over")
                centipawns = reply.info["score"].relative.score(mate_score=MATE_CENTIPAWNS)
                return to_action(position.state, reply.move), value_of(centipawns)

            yield judge

    def _limit(self, turn: Turn) -> tuple[chess.engine.Limit, float]:
        """The limit of a search, and the most seconds that it should take."""
        if turn.clocks:
            white, black = turn.clocks
            increment = turn.increment
            limit = chess.engine.Limit(white_clock=white, black_clock=black, white_inc=increment, black_inc=increment)
            return limit, turn.clocks[turn.position.mover]
        return self._fixed_limit()

    def _fixed_limit(self) -> tuple[chess.engine.Limit, float]:
        seconds, nodes, depth = self.strength.time_per_move, self.strength.nodes, self.strength.depth
        longest = seconds or (nodes or 0) / SLOWEST_NODES_PER_SECOND or (depth or 0) * SECONDS_PER_DEPTH
        return chess.engine.Limit(time=seconds, nodes=nodes, depth=depth), longest

    @asynccontextmanager
    async def _start(self, learns_name: bool = True) -> AsyncIterator[chess.engine.UciProtocol]:
        """Run the engine, with its options set, for as long as the block lasts."""
        transport, engine = await self._wait_for(chess.engine.UciProtocol.popen(self.path, start_new_session=True))
        try:
            await self._wait_for(engine.initialize())
            if learns_name:
                self.name = engine.id.get("name", os.path.basename(self.path))
            await self._configure(engine)
            await self._wait_for(engine.ping())  # What it still has to load is not taken from its clock.
            yield engine
        finally:
            with suppress(ProcessLookupError):
                transport.kill()
            await asyncio.wait([engine.returncode], timeout=1)
            transport.close()

    async def _configure(self, engine: chess.engine.UciProtocol) -> None:
        values = values_to_set(self.strength.options, engine.options, self.name)
        if elo := self.strength.elo:
            low, high = self._elo_range(engine)
            if not low <= elo <= high:
                raise EngineError(f"{self.name} plays at an Elo from {low} to {high}, not {elo}: pick one of those")
            values |= {"uci_limitstrength": True, "uci_elo": elo}
        # Older engines know an option only by their own spelling of it.
        await self._wait_for(engine.configure({engine.options[name].name: value for name, value in values.items()}))

    def _elo_range(self, engine: chess.engine.UciProtocol) -> tuple[int, int]:
        option = engine.options.get("UCI_Elo")
        if not option or option.min is None or option.max is None or "UCI_LimitStrength" not in engine.options:
            raise EngineError(f"{self.name} has no UCI_Elo option: limit it with --nodes or --time-per-move instead")
        return option.min, option.max

    async def _wait_for(self, reply: Awaitable[Reply], seconds: float = 0.0) -> Reply:
        try:
            async with asyncio.timeout(seconds + PATIENCE_SECONDS):  # `wait_for` can lose a cancellation.
                return await reply
        except TimeoutError:
            raise EngineError(f"{self.name} stopped answering") from None
        except (chess.engine.EngineError, OSError) as error:
            raise EngineError(f"{self.name} failed: {error}") from error


class _BoardFollower:
    """Keeps a board in step with a game. Building it anew for each move would take time from the engine's clock."""

    def __init__(self) -> None:
        self._board = chess.Board()
        self._position: Position | None = None

    def board_of(self, position: Position) -> chess.Board:
        """The board of `position`, with the moves that led to it."""
        parent = position.parent
        if parent and parent is self._position:
            self._board.push(to_move(parent.state, position.last_action))
        elif parent and parent.parent and parent.parent is self._position:
            self._board.push(to_move(parent.parent.state, parent.last_action))
            self._board.push(to_move(parent.state, position.last_action))
        else:
            self._board = to_game_board(position)
        self._position = position
        return self._board


def _describe_limits(strength: Strength) -> str:
    limits = {"{:g} s": strength.time_per_move, "{:,} nodes": strength.nodes, "depth {}": strength.depth}
    return " and ".join(words.format(size) for words, size in limits.items() if size) + " a move"
