"""Planning games ahead, in helper processes. A GPU ends thousands a second, and a random opening takes Python long."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from azasync.config import Config
from azasync.games.game import Game
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.plans import Plan, branches_off, plan_game
from azasync.selfplay.workers.process import obstacle_to_processes
from azasync.support.children import Helpers, start_helpers
from azasync.support.machine import usable_cores

MOST_HELPERS = 6
SPARED_CORES = 2  # For the process that drives the GPU.
PLANS_PER_CALL = 256
CALLS_AHEAD = 16


class Planner:
    """Gives the plans that `plan_game` would, in the order of their numbers."""

    def __init__(self, game: Game, config: Config, first_number: int, helpers: Helpers | None = None) -> None:
        self.next_number = first_number
        self._game = game
        self._config = config
        self._helpers = helpers
        self._first_unordered = first_number
        self._calls = deque[asyncio.Task[list[Plan | None]]]()
        self._ready = deque[Plan | None]()

    async def take(self, previous_games: list[GameRecord | None]) -> list[Plan]:
        """The next plans, one for each slot, given the last game that was played in it."""
        while self._helpers and len(self._ready) < len(previous_games):
            self._order_ahead(self._helpers)
            self._ready += await asyncio.shield(self._calls[0])
            self._calls.popleft()
        plans = []
        for number, previous in enumerate(previous_games, self.next_number):
            ready = self._ready.popleft() if self._helpers else None
            plans.append(ready or plan_game(self._game, self._config, number, previous))
        self.next_number += len(plans)
        return plans

    def _order_ahead(self, helpers: Helpers) -> None:
        while len(self._calls) < CALLS_AHEAD:
            numbers = range(self._first_unordered, self._first_unordered + PLANS_PER_CALL)
            self._calls.append(asyncio.create_task(helpers.call(_plan_ahead, self._game, self._config, numbers)))
            self._first_unordered = numbers.stop

    async def close(self) -> None:
        """Drop the plans that are being made."""
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)


def _plan_ahead(game: Game, config: Config, numbers: range) -> list[Plan | None]:
    """The plans of these games. One that branches off an earlier game cannot be made ahead, and is None."""
    return [None if branches_off(config, number) else plan_game(game, config, number) for number in numbers]


@asynccontextmanager
async def open_planner(game: Game, config: Config, first_number: int) -> AsyncIterator[Planner]:
    """A planner with as many helpers as suit the machine, for as long as the block lasts."""
    count = min(usable_cores() - SPARED_CORES, MOST_HELPERS)
    if config.device == "cpu" or count < 1 or obstacle_to_processes(game):
        yield Planner(game, config, first_number)
        return
    async with start_helpers(count) as helpers:
        planner = Planner(game, config, first_number, helpers)
        try:
            yield planner
        finally:
            await planner.close()
