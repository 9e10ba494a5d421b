"""A shard: many games of self-play on one event loop. It plays the rounds that it is ordered to."""

import asyncio
import math
from contextlib import suppress

from azasync.config import Config
from azasync.games.game import Game
from azasync.inference.central import BATCHES_IN_FLIGHT, EvalReply, RemoteEvaluator
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.selfplay.workers.messages import Failure, Order, Report, Setup, StopRound
from azasync.support.link import Link, LinkClosedError
from azasync.support.machine import task_group

REPORT_SECONDS = 0.5
REPORTS_PER_SHARE = 8  # In an open-ended round, whose end the trainer decides from these reports.
PLAYERS_AT_ONCE = 16  # So many start in one turn of the loop. All at once would hold up reports, and a stop.
GUMBEL_WAVE = 3  # About how many positions a Gumbel search asks for at a time.


class Shard:
    """Plays rounds with up to `concurrent_games` players, each a coroutine that plays game after game.

    Between rounds the queue is paused, so games in flight wait where they are for the next net.
    """

    def __init__(self, link: Link, setup: Setup) -> None:
        self._link = link
        self._game = setup.game
        self._config = setup.config
        self._next_number = setup.first_number
        self._remote = RemoteEvaluator(link.send)
        self._queue = _queue_for(setup.game, setup.config, self._remote)
        self._self_play = SelfPlay(setup.game, setup.config, self._queue.expand)
        self._orders = asyncio.Queue[Order]()
        self._round_over = asyncio.Event()
        self._players = 0
        self._games_to_start = 0
        self._order = Order(None, 0, 0)  # Of the round that is being played.
        self._positions_wanted = 0.0  # Until that round is over or, if it is open-ended, until the next report.
        self._rounds_begun = 0
        self._rounds_stopped = 0
        self._unreported_games: list[GameRecord] = []
        self._reported_simulations = 0

    async def serve(self) -> None:
        """Work until the other end of the link goes away. An error is sent there, not raised."""
        try:
            async with self._queue, task_group() as tasks:
                tasks.create_task(self._listen())
                tasks.create_task(self._play_rounds(tasks))
                tasks.create_task(self._report_regularly())
        except LinkClosedError:
            pass
        except Exception as error:
            await send_failure(self._link, Failure.of(error))

    async def _listen(self) -> None:
        while True:
            message = await self._link.receive()
            if isinstance(message, EvalReply):
                self._remote.deliver(message)
            elif isinstance(message, StopRound):
                self._rounds_stopped += 1
                if self._rounds_stopped == self._rounds_begun:
                    self._end_round()
            else:
                self._orders.put_nowait(message)

    async def _play_rounds(self, tasks: asyncio.TaskGroup) -> None:
        self._queue.pause()
        while True:
            order = self._order = await self._orders.get()
            self._rounds_begun += 1
            if order.net:
                self._queue.evaluator = Net(self._game, *order.net).evaluator()
            self._games_to_start += order.games
            self._positions_wanted = order.positions / REPORTS_PER_SHARE if order.is_open_ended else order.positions
            await self._start_players(tasks)
            if self._players and self._rounds_stopped < self._rounds_begun:
                self._round_over.clear()
                self._queue.resume()
                await self._round_over.wait()
            self._report(ends_round=True)

    async def _start_players(self, tasks: asyncio.TaskGroup) -> None:
        free_places = self._config.concurrent_games - self._players
        for _ in range(min(free_places, self._games_to_start)):
            self._players += 1
            tasks.create_task(self._play_games())
            if self._players % PLAYERS_AT_ONCE == 0:
                await asyncio.sleep(0)

    async def _play_games(self) -> None:
        """One player."""
        tree = new_tree(self._game, self._config)
        record = None
        while self._games_to_start:
            self._games_to_start -= 1
            number = self._next_number
            self._next_number += self._config.num_workers
            record = await self._self_play.play(number, tree, record)
            self._count(record)
        self._players -= 1
        if not self._players:
            self._end_round()

    def _count(self, record: GameRecord) -> None:
        self._unreported_games.append(record)
        self._positions_wanted -= record.examples.size
        if self._positions_wanted > 0:
            return
        if self._order.is_open_ended:
            self._positions_wanted = self._order.positions / REPORTS_PER_SHARE
            self._report(ends_round=False)
        else:
            self._end_round()

    def _end_round(self) -> None:
        self._queue.pause()
        self._round_over.set()

    async def _report_regularly(self) -> None:
        while True:
            await asyncio.sleep(REPORT_SECONDS)
            self._report(ends_round=False)

    def _report(self, ends_round: bool) -> None:
        games = []
        # With a central net, a batch that was away can still end a game between rounds. That game must wait.
        if ends_round or not self._round_over.is_set():
            games = self._unreported_games
            self._unreported_games = []
        simulations = self._self_play.simulations
        self._link.send(Report(games, simulations - self._reported_simulations, ends_round))
        self._reported_simulations = simulations


async def send_failure(link: Link, failure: Failure) -> None:
    """Send `failure`, and wait for the trainer to hang up, which shows that it has been read."""
    link.send(failure)
    with suppress(LinkClosedError):
        while True:
            await link.receive()


def _queue_for(game: Game, config: Config, remote: RemoteEvaluator) -> InferenceQueue:
    if config.inference == "shards":
        return InferenceQueue(game, remote, config.inference_batch_size)
    # Two lanes, each with about half of the games: one half searches while the device evaluates the other.
    games = config.concurrent_games
    if config.games_per_iteration:
        games = min(games, math.ceil(config.games_per_iteration / config.num_workers))
    rows = games * (GUMBEL_WAVE if config.search == "gumbel" else 1)
    return InferenceQueue(
        game, remote, min(config.inference_batch_size, math.ceil(rows / BATCHES_IN_FLIGHT)), BATCHES_IN_FLIGHT
    )
