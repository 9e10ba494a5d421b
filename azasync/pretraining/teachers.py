"""Teachers as sources. A teacher plays the games of self-play in the net's place."""

import asyncio
import itertools
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import numpy as np

from azasync.arena.players.uci import EnginePlayer, Judge
from azasync.config import Config
from azasync.games.game import Game
from azasync.games.own.translation import Translation, carry_over
from azasync.games.position import Position
from azasync.nets.net import Net
from azasync.pretraining.source import Source, examples_of_moves
from azasync.selfplay.examples import GameRecord, lambda_returns
from azasync.selfplay.workers.pool import Quota, SelfPlayPool
from azasync.support.machine import in_background

LEAST_RANDOM_PLIES = 8  # An engine has no noise, so without these it would repeat a few games.


class NetTeacher(Source):
    """A net, whose searches give the targets. `config` is its own; `game` is the student net's, with the same rules."""

    def __init__(self, net: Net, game: Game, config: Config, first_number: int) -> None:
        self.next_number = first_number
        self._net = net
        self._game = game
        self._config = config
        self._games = deque[GameRecord]()
        self._translation = Translation(game, net.game)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with SelfPlayPool(self._net, self._config, Quota(self.next_number)).running() as self._pool:
            yield

    async def next_games(self, most: int) -> list[GameRecord]:
        while not self._games:
            self._games += await self._pool.play_round(self._net)
            self.simulations = self._pool.simulations
            self.next_number = self._pool.next_number
        games = [self._games.popleft() for _ in range(min(most, len(self._games)))]
        return games if self._translation.is_needless else [self._for_student(game) for game in games]

    def _for_student(self, record: GameRecord) -> GameRecord:
        """The game in the student's states and actions, which come from playing its moves again."""
        taught, to_students = record.examples, self._translation.action_back
        position = Position.start(self._game)
        if record.start is not None:
            position = carry_over(Position.start(self._net.game, record.start), self._game)
        positions = []
        for action in record.actions:
            positions.append(position)
            position = position.play_on(to_students(position, action))
        searched = [each for each in positions if not each.chances][-taught.size :]
        actions = np.zeros_like(taught.actions)
        for row, column in zip(*np.nonzero(taught.weights), strict=True):
            actions[row, column] = to_students(searched[row], int(taught.actions[row, column]))
        examples = taught._replace(states=np.array([each.state for each in searched]), actions=actions)
        return GameRecord(record.number, examples, record.result)


class EngineTeacher(Source):
    """An outside engine, in a process for each worker. Its moves are the policy targets, and its scores the values."""

    def __init__(self, engine: EnginePlayer, game: Game, config: Config, first_number: int) -> None:
        self.next_number = first_number
        self._engine = engine
        self._start = Position.start(game)
        self._config = config
        self._numbers = itertools.count(first_number)
        self._finished = asyncio.Queue[GameRecord](config.positions_per_iteration // 100 + 1)  # About a round.

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with in_background(*(self._play_games() for _ in range(self._config.num_workers))):
            yield

    async def next_games(self, most: int) -> list[GameRecord]:
        return [await self._finished.get()]

    async def _play_games(self) -> None:
        async with self._engine.judge() as judge:
            for number in self._numbers:
                self.next_number = number + 1
                await self._finished.put(await self._play(judge, number))

    async def _play(self, judge: Judge, number: int) -> GameRecord:
        config = self._config
        rng = np.random.default_rng([config.seed, number])
        random_plies = int(rng.integers(2, max(config.random_plies, LEAST_RANDOM_PLIES) + 1))
        position = self._start.play_randomly(random_plies, rng)
        moves: list[tuple[Position, int]] = []
        values = []
        while position.result is None and len(moves) < config.max_plies:
            action, value = await judge(position, number)
            moves.append((position, action))
            values.append(value)
            position = position.play(action)
        result = position.result
        last = values[-1] if result is None else -result
        targets = lambda_returns(values, last, config.td_lambda, -config.discount)
        first_players_result = None if result is None else int(position.first_players(result))
        return GameRecord(number, examples_of_moves(moves, targets, result == 0, config), first_players_result)
