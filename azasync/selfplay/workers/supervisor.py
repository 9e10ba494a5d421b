"""The trainer's end of one shard: start it, pass on orders, gather games, and replace it if it dies."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from azasync.errors import AzasyncError
from azasync.inference.central import CentralServer, EvalRequest
from azasync.inference.link import Link
from azasync.selfplay.game import GameRecord
from azasync.selfplay.workers.shard import Failure, Order, Report, Setup, Shard
from azasync.support.machine import task_group

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
HANG_TICKS = 60  # Counted, not timed, so that a laptop's sleep is not taken for a hang.
MAX_DEATHS = 3  # Without a finished round between them.


class _ShardLostError(Exception):
    pass


@dataclass
class Round:
    """An order, and what has come of it so far."""

    order: Order
    games: list[GameRecord] = field(default_factory=list)
    is_over: asyncio.Event = field(default_factory=asyncio.Event)


class Supervisor:
    """Keeps one shard working for as long as `run` does."""

    def __init__(self, setup: Setup, server: CentralServer | None) -> None:
        self.setup, self.server = setup, server
        self.rounds = deque[Round]()  # Ordered, and not yet collected.
        self.simulations, self.reported_at = 0, 0.0
        self._link: Link | None = None
        self._games_owed = self._games_lost = self._deaths = self._silent_ticks = 0

    def order(self, order: Order) -> None:
        """Ask for a round, to be played after those that were asked for before."""
        self.rounds.append(Round(order))
        self._games_owed += order.games
        self._send(order)

    def _send(self, order: Order) -> None:
        if self._link:
            self._link.send(order._replace(games=order.games + self._games_lost))
            self._games_lost = 0

    async def run(self) -> None:
        """Never returns. Raises an `AzasyncError` if the shard cannot be kept alive."""
        while True:
            try:
                async with _start_shard(self.setup) as link, task_group() as tasks:
                    self._catch_up(link)
                    tasks.create_task(self._watch())
                    await self._listen(link, tasks)
            except _ShardLostError as error:
                self._link, self._deaths = None, self._deaths + 1
                if self._deaths == MAX_DEATHS:
                    raise AzasyncError(f"a self-play shard keeps failing: {error}") from None
                log.warning("replacing a self-play shard: %s", error)

    def _catch_up(self, link: Link) -> None:
        """Repeat the open orders. The first also makes up for games that were lost in flight."""
        self._link, self._silent_ticks = link, 0
        orders = [each.order for each in self.rounds if not each.is_over.is_set()]
        self._games_lost = self._games_owed - sum(order.games for order in orders)
        for order in orders:
            self._send(order)

    async def _watch(self) -> None:
        while self._silent_ticks < HANG_TICKS:
            await asyncio.sleep(TICK_SECONDS)
            self._silent_ticks += 1
        raise _ShardLostError("it stopped answering")

    async def _listen(self, link: Link, tasks: asyncio.TaskGroup) -> None:
        while True:
            try:
                message = await link.receive()
            except EOFError:
                raise _ShardLostError("its process ended") from None
            self._silent_ticks = 0
            if isinstance(message, EvalRequest):
                tasks.create_task(self._answer(link, message))
            elif isinstance(message, Failure):
                raise (AzasyncError if message.is_final else _ShardLostError)(message.message)
            else:
                self._take(message)

    async def _answer(self, link: Link, question: EvalRequest) -> None:
        assert self.server
        link.send(await self.server.submit(question, len(question.rows)))

    def _take(self, report: Report) -> None:
        self.simulations, self.reported_at = self.simulations + report.simulations, time.monotonic()
        self._games_owed -= len(report.games)
        if report.games:
            unused = max(game.number for game in report.games) + self.setup.config.num_workers
            self.setup = self.setup._replace(first_number=max(self.setup.first_number, unused))
        for current in self.rounds:
            if not current.is_over.is_set():
                current.games += report.games
                if report.ends_round:
                    current.is_over.set()
                    self._deaths = 0
                return


@asynccontextmanager
async def _start_shard(setup: Setup) -> AsyncIterator[Link]:
    ours, theirs = socket.socketpair()
    link = await Link.over(ours)
    if setup.config.num_workers == 1:
        far_end = await Link.over(theirs)
        task = asyncio.create_task(Shard(far_end, setup).serve())
        try:
            yield link
        finally:
            task.cancel()
            link.close()
            far_end.close()
            await asyncio.wait([task])
        return
    with theirs:
        process = _spawn(theirs)
    try:
        link.send(setup)
        yield link
    finally:
        process.kill()  # All that is worth keeping has been reported.
        process.wait()
        link.close()


def _spawn(end: socket.socket) -> subprocess.Popen[bytes]:
    """A fresh interpreter. Unlike `multiprocessing`, it does not run the user's script a second time."""
    command = [sys.executable, "-P", "-c", f"from {Shard.__module__} import main; main()"]
    search_path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    return subprocess.Popen(
        [*command, str(end.fileno()), str(os.getpid())],
        env={**os.environ, "PYTHONPATH": search_path, "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""},
        stdin=subprocess.DEVNULL,
        pass_fds=[end.fileno()],
        start_new_session=True,  # Ctrl-C is for the trainer, which saves first.
    )
