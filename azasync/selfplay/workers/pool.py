"""All shards together: order a round, and collect its games."""

import math
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from azasync.config import Config
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.inference.central import CentralServer
from azasync.nets.devices import pick_device
from azasync.nets.net import Net
from azasync.selfplay.game import GameRecord
from azasync.selfplay.workers.shard import Order, Setup
from azasync.selfplay.workers.supervisor import Supervisor
from azasync.support.machine import in_background, usable_cores

ENDLESS = 2**62  # Games.


def fit_to_machine(game: Game, config: Config) -> Config:
    """The config with every "auto" decided."""
    device = pick_device(config.device, config.architecture)
    if device != "cpu" and config.inference == "shards":
        raise ConfigError(f'shards never use {device}: set inference = "central", or device = "cpu"')
    inference = "shards" if device == "cpu" and config.inference != "central" else "central"
    # Another process cannot import a class from a script or a notebook.
    can_spawn = os.name == "posix" and type(game).__module__ != "__main__"
    if config.num_workers > 1 and not can_spawn:
        raise ConfigError("several workers need Linux or macOS, and a game that is defined in a module")
    cores = max(usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)  # torchrun's ranks share them.
    workers = config.num_workers or (cores if can_spawn else 1)
    return config.model_copy(update={"device": device, "inference": inference, "num_workers": workers})


class Pool:
    """Use `open_pool` to make one."""

    def __init__(self, config: Config, shards: list[Supervisor], server: CentralServer | None, games: int) -> None:
        self._config, self._shards, self._server, self._games_to_order = config, shards, server, games

    @property
    def simulations(self) -> int:
        """How many the shards have run."""
        return sum(shard.simulations for shard in self._shards)

    def tallies(self) -> list[tuple[float, int]]:
        """For each shard, when it last reported, and how many simulations it had run by then."""
        return [(shard.reported_at, shard.simulations) for shard in self._shards]

    @property
    def next_number(self) -> int:
        """A game number above all that were played."""
        return max(shard.setup.first_number for shard in self._shards)

    def order(self, net: Net) -> None:
        """Have the shards play a round with `net`, as soon as they have played those before it."""
        config, workers = self._config, len(self._shards)
        if self._server:
            self._server.evaluator = net.evaluator(config.device)
        games = min(config.games_per_iteration or ENDLESS, self._games_to_order)
        self._games_to_order -= games
        positions = math.inf if config.games_per_iteration else config.positions_per_iteration / workers
        for index, shard in enumerate(self._shards):
            share = len(range(index, games, workers))
            shard.order(Order(None if self._server else net.weights, share, positions))

    async def collect(self) -> list[GameRecord]:
        """The games of the oldest round, shard by shard, so that timing cannot change their order."""
        for shard in self._shards:
            await shard.rounds[0].is_over.wait()
        return [game for shard in self._shards for game in shard.rounds.popleft().games]

    def uncollected(self) -> list[GameRecord]:
        """The finished games of rounds that are still open."""
        return [game for shard in self._shards for each in shard.rounds for game in each.games]

    def finish(self) -> list[GameRecord]:
        """Give up the open rounds, and return the games that they had finished."""
        games = self.uncollected()
        for shard in self._shards:
            shard.rounds.clear()
        return games


@asynccontextmanager
async def open_pool(net: Net, config: Config, first_number: int = 0, games: int = ENDLESS) -> AsyncIterator[Pool]:
    """Shards that will play at most `games`. If one fails for good, its error interrupts the block."""
    is_central = config.inference == "central"
    server = CentralServer(net.evaluator(config.device), config.inference_batch_size) if is_central else None
    shards = [Supervisor(Setup(net.game, config, first_number + i), server) for i in range(config.num_workers)]
    async with server or nullcontext(), in_background(*(shard.run() for shard in shards)):
        yield Pool(config, shards, server, games)
