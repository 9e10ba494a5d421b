"""Resident games as the loop's `Players`: rounds, the call's quota, and how many games a device takes."""

import itertools
import math

import numpy as np
import torch

from azasync.config import Config
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.nets.net import Net
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.plans import NUMBERS_PER_RANK, plan_game
from azasync.selfplay.resident.games import ResidentGames, table_bytes
from azasync.selfplay.workers.pool import Quota, Waiter

MEMORY_SHARE = 0.5  # Of what is free on the device once replay is there. The rest is for the net and the learner.
MOST_SPARSE_GAMES, MOST_DENSE_GAMES = 16_384, 2_048
GAMES_PER_TABLE = 4  # A table opens for each so many games of the run, so that a new run learns from its first soon.
CHECKED_POSITIONS = 8
TOLERANCE = 0.1  # For the net's outputs, which a device may work out in 16 bits.


class ResidentPlayers:
    """Plays rounds as a `SelfPlayPool` does. Games in flight wait between rounds, and go on with the next net."""

    def __init__(self, game: Game, config: Config, quota: Quota) -> None:
        self.games_handed_over = 0
        self.next_number = quota.first_number
        self.wait_for: Waiter = lambda work: work
        self._game = game
        self._config = config
        self._games_to_order = quota.games
        self._games_to_start = 0
        self._tables = max(min(tables_that_fit(game, config), quota.games), 1)
        self._previous: dict[int, GameRecord] = {}  # By table.
        self._round: list[GameRecord] = []
        self.games = ResidentGames(game, config, self._tables)

    async def play_round(self, net: Net) -> list[GameRecord]:
        """Play until the round has its games or its positions."""
        ordered = min(self._config.games_per_iteration or self._games_to_order, self._games_to_order)
        self._games_to_order -= ordered
        self._games_to_start += ordered
        self.games.use_net(net)
        await self.wait_for(self._fill_round())
        return self.finish()

    async def _fill_round(self) -> None:
        config = self._config
        wanted = math.inf if config.games_per_iteration else config.positions_per_iteration * config.batches_per_step
        while wanted > 0 and (self._games_to_start or self.games.plans):
            self._start_games()
            finished = await self.games.play_move()
            self._previous |= finished
            self._round += finished.values()
            wanted -= sum(game.examples.size for game in finished.values())

    def _start_games(self) -> None:
        open_tables = self._config.concurrent_games + self.next_number % NUMBERS_PER_RANK // GAMES_PER_TABLE
        free = (table for table in range(min(open_tables, self._tables)) if table not in self.games.plans)
        plans = {
            table: plan_game(self._game, self._config, number, self._previous.pop(table, None))
            for number, table in enumerate(itertools.islice(free, self._games_to_start), self.next_number)
        }
        self.next_number += len(plans)
        self._games_to_start -= len(plans)
        self.games.start(plans)

    @property
    def simulations(self) -> int:
        """How many have been run."""
        return self.games.simulations

    def uncollected(self) -> list[GameRecord]:
        """The finished games of a round that is still open."""
        return self._round

    def finish(self) -> list[GameRecord]:
        """Hand over the finished games."""
        games, self._round = self._round, []
        self.games_handed_over += len(games)
        return games

    def halt(self) -> None:
        """Nothing runs between two calls of `play_round`."""


def tables_that_fit(game: Game, config: Config) -> int:
    """How many games to keep in flight. Raises `ConfigError` if the game or the net cannot be resident."""
    one_table = table_bytes(game, config)
    if config.device == "cpu":
        return config.concurrent_games
    free_bytes, _ = torch.cuda.mem_get_info()
    return min(
        int(MEMORY_SHARE * free_bytes / one_table), MOST_DENSE_GAMES if config.kind.is_dense else MOST_SPARSE_GAMES
    )


async def check_device(net: Net, config: Config) -> None:
    """Compile every kernel, and raise `AzasyncError` unless the device's answers on a few positions are the CPU's."""
    game, rng = net.game, np.random.default_rng(0)
    states = np.array([Position.start(game).play_randomly(10 * i, rng).state for i in range(CHECKED_POSITIONS)])
    expected = game.describe(states)
    await net.evaluator().evaluate(expected)

    games = ResidentGames(game, config, CHECKED_POSITIONS)
    games.use_net(net)
    games.start({0: plan_game(game, config, 0)})
    await games.play_move()
    games.evaluate(games.leaves.describe_states(torch.from_numpy(states).to(config.device)))
    rows, moves, logits = (games.leaves.shared[name].read(slice(len(states))) for name in ("rows", "moves", "logits"))
    is_legal = np.arange(game.max_moves) < rows["move_count"][:, None]
    same_rules = np.array_equal(moves[is_legal], expected.moves) and np.array_equal(rows["key"], expected.rows["key"])
    outputs = [(logits[is_legal], expected.logits), (rows["value"], expected.rows["value"])]
    if not (same_rules and games.simulations and all(np.allclose(*pair, TOLERANCE, TOLERANCE) for pair in outputs)):
        problem = f"the answers of {config.device} differ from the CPU's"
        raise AzasyncError(f"{problem}: train with --set self_play=coroutines, and report this with your GPU's name")
