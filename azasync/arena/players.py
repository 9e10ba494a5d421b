"""Who can play a match. Outside engines are in `engine`, and exact searches in `baselines`."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Self

import numpy as np

from azasync.engine.searcher import Searcher, simulations_for
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net
from azasync.support.text import counted

#: Picks the action to play. All its randomness comes from the generator.
Mover = Callable[[Position, np.random.Generator], Awaitable[int]]

MAX_TABLES = 128
NODES_IN_FLIGHT = 200_000  # Over all of one player's trees.


class Player(ABC):
    """Use it in an `async with`. A match seats it at several tables, where it plays game after game."""

    name: str
    budget = ""  # What it may spend on a move, in words.
    max_tables = MAX_TABLES

    async def __aenter__(self) -> Self:
        self._resources = AsyncExitStack()
        await self.prepare(self._resources)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    async def prepare(self, resources: AsyncExitStack) -> None:  # noqa: B027
        """Get what all tables share, and fail now if the player cannot play."""

    @abstractmethod
    def seat(self) -> AbstractAsyncContextManager[Mover]:
        """Sit down at one table."""


class SimplePlayer(Player):
    """A player that needs nothing but its `move` function."""

    def __init__(self, name: str, move: Mover, budget: str = "", max_tables: int = MAX_TABLES) -> None:
        self.name, self._move, self.budget, self.max_tables = name, move, budget, max_tables

    @asynccontextmanager
    async def seat(self) -> AsyncIterator[Mover]:
        yield self._move


async def random_move(position: Position, rng: np.random.Generator) -> int:
    """Any legal move."""
    return int(rng.choice(position.legal_actions))


class NetPlayer(Player):
    """A net with a lone search. Each move starts a new tree, so `simulations` is all that it gets."""

    def __init__(self, net: Net, simulations: int | None = None, name: str = "azasync", device: str = "cpu") -> None:
        self.net, self.name, self.device = net, name, device
        self.simulations = simulations_for(net, simulations)
        self.budget = f"{counted(self.simulations, 'simulation')} a move"
        self.max_tables = int(np.clip(NODES_IN_FLIGHT // self.simulations, 2, MAX_TABLES))

    async def prepare(self, resources: AsyncExitStack) -> None:
        queue = InferenceQueue(self.net.game, self.net.evaluator(self.device), max_rows=256)
        self._queue = await resources.enter_async_context(queue)

    def new_searcher(self) -> Searcher:
        """A tree of its own, on the queue that all this player's tables share."""
        return Searcher.sized_for(self.simulations, self._queue, self.net.play_settings)

    @asynccontextmanager
    async def seat(self) -> AsyncIterator[Mover]:
        searcher = self.new_searcher()

        async def move(position: Position, _rng: np.random.Generator) -> int:
            if len(position.legal_actions) == 1:
                return position.legal_actions[0]
            return (await searcher.analyse(position, self.simulations, most_moves=1)).moves[0].action

        yield move
