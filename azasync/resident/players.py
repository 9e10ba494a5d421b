"""Resident games as the loop's `Players`: rounds, the call's quota, and how many games a device takes."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import numpy as np
import torch

from azasync.config import Config
from azasync.errors import AzasyncError
from azasync.games.fast import FastGame
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.games.traits import CLASSIC
from azasync.nets.net import Net
from azasync.resident.arrays import download
from azasync.resident.games import ResidentGames, slot_bytes
from azasync.resident.planner import Planner, open_planner
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.plans import NUMBERS_PER_RANK, Plan, plan_game
from azasync.selfplay.targets import record_of
from azasync.selfplay.workers.pool import Quota, Waiter, just_wait

MEMORY_SHARE = 0.5  # Of what is free on the device once replay is there. The rest is for the net and the learner.
MOST_SPARSE_GAMES, MOST_DENSE_GAMES = 16_384, 2_048
FIRST_SHARE = 1 / 8  # Of a GPU's slots are open at the start, so that a new run soon has games to learn from.
GAMES_PER_SLOT = 2  # One more slot opens for every so many games that the run has played.
MOVES_AT_ONCE = 2  # With a sparse net on a GPU. They keep it busy while the host takes a round's gradient steps.
CHECKED_POSITIONS = 8  # At the start of a run.
CHECKED_GAMES = 2  # Of those that end together.
TOLERANCE = 0.1  # For the net's outputs, which a device may work out in 16 bits.


class ResidentPlayers:
    """Plays rounds as a `SelfPlayPool` does. Games carry over between rounds, and go on with the next net.

    The device searches the next moves while the host turns finished games into examples and plans new ones.
    """

    def __init__(
        self, game: Game, config: Config, quota: Quota, wait_for: Waiter = just_wait, planner: Planner | None = None
    ) -> None:
        self.games_handed_over = 0
        self._wait_for = wait_for
        self.games = ResidentGames(game, config, max(min(slots_that_fit(game, config), quota.games), 1))
        self._config = config
        self._planner = planner or Planner(game, config, quota.first_number)
        self._games_to_order = quota.games
        self._games_to_plan = 0
        self._opened_slots = 0
        self._free_slots: dict[int, GameRecord | None] = {}  # Each with the last game that was played in it.
        self._planned: dict[int, Plan] = {}  # By slot. They start with the next move.
        self._next_net: Net | None = None
        self._round: list[GameRecord] = []

    async def play_round(self, net: Net) -> list[GameRecord]:
        """Play until the round has its games or its positions."""
        ordered = min(self._config.games_per_iteration or self._games_to_order, self._games_to_order)
        self._games_to_order -= ordered
        self._games_to_plan += ordered
        self._next_net = net
        await self._wait_for(self._fill_round())
        return self.finish()

    async def _fill_round(self) -> None:
        config = self._config
        wanted = config.positions_per_iteration * config.batches_per_step
        positions = 0
        while positions < (math.inf if config.games_per_iteration else wanted):
            await self._plan_games()
            if not self.games.is_moving and not self._queue_moves():
                return
            ended_games = await self.games.collect()
            self._queue_moves()
            records = {slot: record_of(*game, config, CLASSIC) for slot, game in ended_games().items()}
            self._check_rules(list(records.values())[:CHECKED_GAMES])
            self._free_slots |= records
            self._round += records.values()
            positions += sum(record.examples.size for record in records.values())

    def _check_rules(self, records: list[GameRecord]) -> None:
        """A GPU can neither check an index nor raise. So the CPU tries every move in a sample of a user's games."""
        game = self.games.leaves.game
        if records and isinstance(game, FastGame):
            batch = game.describe(np.concatenate([record.examples.states for record in records]))
            game.planes(game.step(np.column_stack([batch.moves, batch.states[batch.move_owners()]])).states)

    def _queue_moves(self) -> bool:
        """Start the planned games, and queue moves. False if there is no game to move in."""
        if self._next_net:
            self.games.use_net(self._next_net)
        self.games.start(self._planned)
        self._next_net, self._planned = None, {}
        if self.games.plans:
            is_fast = self._config.device == "cuda" and self._config.kind.reads_features
            self.games.queue_moves(MOVES_AT_ONCE if is_fast else 1)
        return self.games.is_moving

    async def _plan_games(self) -> None:
        first = max(self._config.concurrent_games, int(FIRST_SHARE * self.games.count))
        due = min(first + self.next_number % NUMBERS_PER_RANK // GAMES_PER_SLOT, self.games.count)
        self._free_slots |= dict.fromkeys(range(self._opened_slots, due))
        self._opened_slots = due
        slots = sorted(self._free_slots)[: self._games_to_plan]
        plans = await self._planner.take([self._free_slots[slot] for slot in slots])
        for slot, plan in zip(slots, plans, strict=True):
            del self._free_slots[slot]
            self._planned[slot] = plan
        self._games_to_plan -= len(plans)

    @property
    def next_number(self) -> int:
        """A game number above all that were played."""
        return self._planner.next_number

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
        """The device stops by itself, once the queued moves are made."""


@asynccontextmanager
async def open_players(
    game: Game, config: Config, quota: Quota, wait_for: Waiter = just_wait
) -> AsyncIterator[ResidentPlayers]:
    """Resident players, for as long as the block lasts."""
    async with open_planner(game, config, quota.first_number) as planner:
        players = ResidentPlayers(game, config, quota, wait_for, planner)
        try:
            yield players
        finally:
            if config.device == "cuda":
                torch.cuda.synchronize()  # Moves that are still queued must not outlive their memory.


def slots_that_fit(game: Game, config: Config) -> int:
    """How many games to keep in flight. Raises `ConfigError` if the game or the net cannot be resident."""
    one_slot = slot_bytes(game, config)
    if config.device == "cpu":
        return config.concurrent_games
    free_bytes, _ = torch.cuda.mem_get_info()
    usual = MOST_DENSE_GAMES if config.kind.is_dense else MOST_SPARSE_GAMES
    return min(int(MEMORY_SHARE * free_bytes / one_slot), max(usual, config.concurrent_games))


async def check_device(net: Net, config: Config) -> None:
    """Compile self-play's kernels. Raises `AzasyncError` unless the device answers a few positions as the CPU does."""
    game, rng = net.game, np.random.default_rng(0)
    states = np.array([Position.start(game).play_randomly(10 * i, rng).state for i in range(CHECKED_POSITIONS)])
    expected = game.describe(states)
    await net.evaluator().evaluate(expected)

    games = ResidentGames(game, config, CHECKED_POSITIONS)
    games.use_net(net)
    games.start({0: plan_game(game, config, 0)})
    games.queue_moves(1)
    await games.collect()
    with games.on_stream():
        leaves = games.leaves
        leaves.describe_states(torch.from_numpy(states).to(config.device))
        games.evaluator.evaluate(len(states))
        rows, moves, logits = download(config.device, [leaves.rows, leaves.moves, leaves.logits], slice(len(states)))()
    is_legal = np.arange(game.max_moves) < rows["move_count"][:, None]
    same_rules = np.array_equal(moves[is_legal], expected.moves) and np.array_equal(rows["key"], expected.rows["key"])
    outputs = [(logits[is_legal], expected.logits), (rows["value"], expected.rows["value"])]
    if not (same_rules and games.simulations and all(np.allclose(*pair, TOLERANCE, TOLERANCE) for pair in outputs)):
        problem = f"the answers of {config.device} differ from the CPU's"
        raise AzasyncError(f"{problem}: train with --set self_play=coroutines, and report this with your GPU's name")
