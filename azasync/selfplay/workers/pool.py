"""All shards together: order a round, and collect its games."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Self

from azasync.config import Config
from azasync.inference.central import CentralServer
from azasync.nets.net import Net
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.workers.messages import Order, Setup
from azasync.selfplay.workers.supervisor import Supervisor
from azasync.support.machine import in_background

ENDLESS = 2**62  # A number of games that is never reached.

#: Awaits the end of a round. It may also wait for other machines, or raise to end the round early.
Waiter = Callable[[Coroutine[Any, Any, None]], Awaitable[None]]


async def just_wait(work: Coroutine[Any, Any, None]) -> None:
    """The `Waiter` of a process that waits for no other, and is never told to stop."""
    await work


@dataclass(frozen=True)
class Quota:
    """The games that a pool may play."""

    first_number: int = 0
    games: int = ENDLESS
    rounds: float = math.inf
    #: Whether the clock ends the play. Faster shards then get more of each round, so no two calls play the same games.
    is_timed: bool = False


class SelfPlayPool:
    """Shares each round out among the shards, and collects their games."""

    def __init__(self, net: Net, config: Config, quota: Quota, wait_for: Waiter = just_wait) -> None:
        self._config = config
        self._wait_for = wait_for
        self._server = None
        if config.inference == "central":
            self._server = CentralServer(net.evaluator(config.device), config.inference_batch_size, self._count_playing)
        setups = [Setup(net.game, config, quota.first_number + index) for index in range(config.num_workers)]
        self._shards = [Supervisor(setup, self._server, self._stop_full_rounds) for setup in setups]
        self._games_to_order = quota.games
        self._rounds_to_order = quota.rounds
        self._follows_speed = quota.is_timed and quota.games == ENDLESS and config.num_workers > 1
        self._round_positions = config.positions_per_iteration * max(config.batches_per_step, 1)
        self.games_handed_over = 0  # By `play_round` and `finish`.

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        """Run the shards while the block lasts. If one fails for good, its `AzasyncError` interrupts the block."""
        async with self._server or nullcontext(), in_background(*(shard.run() for shard in self._shards)):
            yield self

    def _count_playing(self) -> int:
        return sum(shard.is_playing for shard in self._shards)

    async def play_round(self, net: Net) -> list[GameRecord]:
        """Order a round with `net`, and return the games of the oldest round that is open.

        With `overlap` that is the round before, so the shards play on while the learner works.
        """
        open_rounds = 2 if self._config.overlap else 1
        while len(self._shards[0].rounds) < open_rounds and self._rounds_to_order > 0:
            self.order(net)
        await self._wait_for(self._oldest_round())
        # Shard by shard, so that timing cannot change the games' order.
        games = [game for shard in self._shards for game in shard.rounds[0].games]
        self.games_handed_over += len(games)
        for shard in self._shards:
            shard.rounds.popleft()
        return games

    @property
    def simulations(self) -> int:
        """How many simulations the shards have run."""
        return sum(shard.simulations for shard in self._shards)

    def simulation_counts(self) -> list[tuple[float, int]]:
        """For each shard, when it last reported, and how many simulations it had run by then."""
        return [(shard.reported_at, shard.simulations) for shard in self._shards]

    @property
    def next_number(self) -> int:
        """A game number above all that were played."""
        return max(shard.setup.first_number for shard in self._shards)

    def order(self, net: Net) -> None:
        """Have the shards play a round with `net`, as soon as they have played those before it."""
        config = self._config
        if self._server:
            self._server.evaluator = net.evaluator(config.device)
        games = min(config.games_per_iteration or ENDLESS, self._games_to_order)
        self._games_to_order -= games
        self._rounds_to_order -= 1
        weights = None if self._server else (net.architecture, net.weights)
        positions = math.inf if config.games_per_iteration else self._round_positions / len(self._shards)
        is_open_ended = self._follows_speed and not config.games_per_iteration
        for shard, share in zip(self._shards, self._shares(games), strict=True):
            shard.order(Order(weights, share, positions, is_open_ended))

    def _shares(self, games: int) -> list[int]:
        """Each shard's number of a round's games."""
        speeds = [shard.speed for shard in self._shards]
        if not (self._follows_speed and self._config.games_per_iteration and all(speeds)):
            return [len(range(index, games, len(speeds))) for index in range(len(speeds))]
        bounds = [round(games * speed / sum(speeds)) for speed in accumulate(speeds, initial=0)]
        return [end - start for start, end in pairwise(bounds)]

    def _stop_full_rounds(self) -> None:
        """End each open-ended round whose positions the shards have played between them."""
        for parts in zip(*(shard.rounds for shard in self._shards), strict=True):
            is_open = parts[0].order.is_open_ended and not parts[0].is_stopped
            if is_open and sum(part.positions for part in parts) >= self._round_positions:
                for shard, part in zip(self._shards, parts, strict=True):
                    shard.stop_round(part)

    async def _oldest_round(self) -> None:
        for shard in self._shards:
            await shard.rounds[0].is_over.wait()

    def uncollected(self) -> list[GameRecord]:
        """The finished games of rounds that are still open."""
        return [game for shard in self._shards for each in shard.rounds for game in each.games]

    def halt(self) -> None:
        """End the shards' work at once, which leaves the cores to a save. The pool's block must end next."""
        for shard in self._shards:
            shard.halt()

    def finish(self) -> list[GameRecord]:
        """Give up the open rounds, and return the games that they had finished."""
        games = self.uncollected()
        self.games_handed_over += len(games)
        for shard in self._shards:
            shard.rounds.clear()
        return games
