"""Who can play a match. Outside engines are in `uci`, and a net on a clock is in `timed`."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import NamedTuple, Self

import numpy as np

from azasync.baselines.moves import MoveFunction
from azasync.engine.searcher import TreeSearcher, simulations_for
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net
from azasync.support.text import counted

MAX_CONCURRENT_GAMES = 128
MAX_NODES = 200_000  # In all of one player's trees together.
PATIENCE_SECONDS = 30.0  # A process that is this much later than its time for a move counts as hung.


class Turn(NamedTuple):
    """What a player is told when it is to move."""

    position: Position
    rng: np.random.Generator  # The game's own: all of a player's randomness comes from it.
    game_number: int = 0
    clocks: tuple[float, ...] = ()  # The seconds that each of `game.sides` has left; empty without a clock.
    increment: float = 0.0


#: A player in one game at a time: it picks the action to play.
Mover = Callable[[Turn], Awaitable[int]]


class Player(ABC):
    """One side of a match, to be used in an `async with`. It plays several games at once, with a `Mover` for each."""

    name: str
    budget = ""  # What it may spend on a move, in words.
    max_concurrent_games = MAX_CONCURRENT_GAMES  # How many games it can play at once.
    is_perfect = False

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as resources:
            await self.prepare(resources)
            self._resources = resources.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    def __getstate__(self) -> dict[str, object]:
        """A copy for another process prepares itself there."""
        prepared = "_resources", "_queue", "_playout"
        return {name: value for name, value in vars(self).items() if name not in prepared}

    async def prepare(self, resources: AsyncExitStack) -> None:  # noqa: B027
        """Get what all its games share. Raises `AzasyncError` if the player cannot play."""

    @abstractmethod
    def open_mover(self) -> AbstractAsyncContextManager[Mover]:
        """Get what it needs to play one game after another."""


class SimplePlayer(Player):
    """A player that needs nothing but its `move` function."""

    def __init__(
        self, name: str, move: MoveFunction, budget: str = "", max_concurrent_games: int = MAX_CONCURRENT_GAMES
    ) -> None:
        self.name = name
        self.budget = budget
        self.max_concurrent_games = max_concurrent_games
        self._move = move

    @asynccontextmanager
    async def open_mover(self) -> AsyncIterator[Mover]:
        yield lambda turn: self._move(turn.position, turn.rng)


class NetPlayer(Player):
    """A net that searches a fixed number of simulations a move, in a new tree each time."""

    def __init__(self, net: Net, simulations: int | None = None, name: str = "azasync", device: str = "cpu") -> None:
        self.net = net
        self.name = net.provenance.labelled(name)
        self.device = device
        self.simulations = simulations_for(net, simulations)
        self.budget = f"{counted(self.simulations, 'simulation')} a move"
        self.max_concurrent_games = int(np.clip(MAX_NODES // self.simulations, 2, MAX_CONCURRENT_GAMES))

    async def prepare(self, resources: AsyncExitStack) -> None:
        queue = InferenceQueue(self.net.game, self.net.evaluator(self.device), max_rows=256)
        self._queue = await resources.enter_async_context(queue)

    def new_searcher(self) -> TreeSearcher:
        """A searcher with a tree of its own, on the queue that all this player's games share."""
        searcher = TreeSearcher.sized_for(self.simulations, self._queue, self.net.play_settings)
        searcher.use_threads(self.net, self.device, 1)
        return searcher

    @asynccontextmanager
    async def open_mover(self) -> AsyncIterator[Mover]:
        searcher = self.new_searcher()

        async def move(turn: Turn) -> int:
            if len(turn.position.legal_actions) == 1:
                return turn.position.legal_actions[0]
            return await self.search_move(searcher, turn)

        yield move

    async def search_move(self, searcher: TreeSearcher, turn: Turn) -> int:
        """The move to play where there is more than one."""
        analysis = await searcher.analyse(turn.position, self.simulations, most_moves=1)
        return analysis.moves[0].action
