"""A shard: one event loop of self-play games, which plays the rounds that it is told to.

With several workers each shard is a process, which starts in `main`.
"""

import asyncio
import os
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import NamedTuple

from azasync.config import Config
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.inference.central import EvalReply, RemoteEvaluator
from azasync.inference.link import Link
from azasync.inference.queue import InferenceQueue
from azasync.nets.devices import use_threads
from azasync.nets.net import Net
from azasync.selfplay.game import GameRecord, SelfPlay
from azasync.support.machine import run, task_group
from azasync.support.storage import Arrays

REPORT_SECONDS = 0.5


class Setup(NamedTuple):
    """What a shard is told once."""

    game: Game
    config: Config
    first_number: int  # It numbers its games from here, in steps of `config.num_workers`.


class Order(NamedTuple):
    """One round. It ends with `positions` new positions, or when no game is left to play."""

    weights: Arrays | None  # None when the net runs centrally.
    games: int  # How many more games may be started.
    positions: float


class Report(NamedTuple):
    """What has happened since the last report. It also shows that the shard is alive."""

    games: list[GameRecord]
    simulations: int
    ends_round: bool


class Failure(NamedTuple):
    """A shard's last words."""

    message: str
    is_final: bool  # Whether a new shard would only fail in the same way.


class Shard:
    """Between rounds the queue is paused, so games in flight wait where they are for the next net."""

    def __init__(self, link: Link, setup: Setup) -> None:
        self.link, self.game, self.config, self.next_number = link, *setup
        self.remote = RemoteEvaluator(link.send)
        self.queue = _queue_for(self.game, self.config, self.remote)
        self.self_play = SelfPlay(self.game, self.config, self.queue.expand)
        self.orders, self.round_over = asyncio.Queue[Order](), asyncio.Event()
        self.finished: list[GameRecord] = []
        self.games_to_start = self.players = self.simulations_reported = 0
        self.positions_wanted = 0.0

    async def serve(self) -> None:
        """Work until the other end of the link goes away."""
        try:
            async with self.queue, task_group() as self.tasks:
                for job in (self._listen(), self._play_rounds(), self._report_regularly()):
                    self.tasks.create_task(job)
        except EOFError:
            pass
        except Exception as error:
            self.link.send(Failure(_summarise(error), isinstance(error, AzasyncError)))
            with suppress(EOFError):
                while True:  # The parent hangs up once it has read that.
                    await self.link.receive()

    async def _listen(self) -> None:
        while True:
            message = await self.link.receive()
            if isinstance(message, EvalReply):
                self.remote.deliver(message)
            else:
                self.orders.put_nowait(message)

    async def _play_rounds(self) -> None:
        while True:
            order = await self.orders.get()
            if order.weights is not None:
                self.queue.evaluator = Net(self.game, self.config.architecture, order.weights).evaluator()
            self.games_to_start += order.games
            self.positions_wanted = order.positions
            for _ in range(min(self.config.concurrent_games - self.players, self.games_to_start)):
                self.players += 1
                self.tasks.create_task(self._play_games())
            if self.players:
                self.round_over.clear()
                self.queue.resume()
                await self.round_over.wait()
            self._report(ends_round=True)

    async def _play_games(self) -> None:
        tree = self.self_play.new_tree()
        while self.games_to_start:
            number, self.next_number = self.next_number, self.next_number + self.config.num_workers
            self.games_to_start -= 1
            record = await self.self_play.play(number, tree)
            self.finished.append(record)
            self.positions_wanted -= record.examples.size
            if self.positions_wanted <= 0:
                self._end_round()
        self.players -= 1
        if not self.players:
            self._end_round()

    def _end_round(self) -> None:
        self.queue.pause()
        self.round_over.set()

    async def _report_regularly(self) -> None:
        while True:
            await asyncio.sleep(REPORT_SECONDS)
            self._report(ends_round=False)

    def _report(self, ends_round: bool) -> None:
        # With a central net, a batch that was away can still end a game after its round has ended.
        count = len(self.finished) if ends_round or not self.round_over.is_set() else 0
        simulations = self.self_play.simulations
        self.link.send(Report(self.finished[:count], simulations - self.simulations_reported, ends_round))
        self.finished, self.simulations_reported = self.finished[count:], simulations


def _queue_for(game: Game, config: Config, remote: RemoteEvaluator) -> InferenceQueue:
    if config.inference == "shards":
        return InferenceQueue(game, remote, config.inference_batch_size)
    # Two lanes, each with about half of the games: one half searches while the device judges the other.
    games = min(config.concurrent_games, -(-config.games_per_iteration // config.num_workers) or sys.maxsize)
    rows = games * (3 if config.search == "gumbel" else 1)
    return InferenceQueue(game, remote, min(config.inference_batch_size, (rows + 1) // 2), lanes=2)


def _summarise(error: BaseException) -> str:
    if isinstance(error, AzasyncError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{error!r} in {place.name} ({place.filename}, line {place.lineno})"


def _follow_parent(parent: int) -> None:
    """A shard that is stuck in a game's code must still not outlive the trainer."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


async def _serve_over(end: socket.socket) -> None:
    link = await Link.over(end)
    with suppress(EOFError):
        setup: Setup = await link.receive()
        if not setup.config.kind.compiled and setup.config.inference == "shards":
            use_threads(1)
        await Shard(link, setup).serve()


def main() -> None:
    """The arguments are the link's file descriptor and the trainer's process number."""
    descriptor, parent = map(int, sys.argv[1:])
    threading.Thread(target=_follow_parent, args=[parent], daemon=True).start()
    run(_serve_over(socket.socket(fileno=descriptor)))
