"""The trainer's end of one shard: start it, pass on orders, gather games, and replace it if it dies."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from azasync.errors import AzasyncError
from azasync.inference.central import CentralServer, EvalReply, EvalRequest
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.workers.messages import Failure, Order, Report, Setup, StopRound
from azasync.selfplay.workers.process import start_shard
from azasync.support.children import Child
from azasync.support.link import Link, LinkClosedError
from azasync.support.machine import task_group

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
HANG_TICKS = 60  # Counted, not timed, so that a laptop's sleep is not taken for a hang.
MAX_DEATHS = 3  # Without a finished round between them.


class _ShardLostError(Exception):
    """The shard has failed in a way that a new one may not."""


@dataclass
class Round:
    """An order, and the games that have come of it so far."""

    order: Order
    games: list[GameRecord] = field(default_factory=list)
    positions: int = 0
    simulations: int = 0
    begun_at: float = field(default_factory=time.monotonic)
    is_stopped: bool = False
    is_over: asyncio.Event = field(default_factory=asyncio.Event)


class Supervisor:
    """Keeps one shard working for as long as `run` does. `server` answers it if the net runs centrally."""

    def __init__(self, setup: Setup, server: CentralServer | None, on_report: Callable[[], None]) -> None:
        self.setup = setup  # For the next shard: its first number is above those of all finished games.
        self.rounds = deque[Round]()  # Ordered, and not yet collected.
        self.simulations = 0
        self.reported_at = 0.0  # By `time.monotonic`.
        self.speed = 0.0  # Simulations a second in the last round that it played.
        self._on_report = on_report
        self._server = server
        self._shard: Child | None = None
        self._games_owed = 0  # Ordered, and not yet reported.
        self._games_lost = 0  # In flight when a shard died. The next order makes up for them.
        self._deaths = 0
        self._silent_ticks = 0

    def order(self, order: Order) -> None:
        """Ask for a round, to be played after those that were asked for before."""
        self.rounds.append(Round(order))
        self._games_owed += order.games
        self._send(order)

    def stop_round(self, oldest: Round) -> None:
        """End an open-ended round. All those before it must have been stopped."""
        oldest.is_stopped = True
        if self._shard:
            self._shard.link.send(StopRound())

    @property
    def is_playing(self) -> bool:
        """Whether the shard has a round to play."""
        return bool(self.rounds) and not self.rounds[-1].is_over.is_set()

    def halt(self) -> None:
        """End the shard's work at once. The caller must cancel `run` next, or the shard would be replaced."""
        if self._shard:
            self._shard.halt()

    async def run(self) -> None:
        """Keep a shard alive until this is cancelled. Raises `AzasyncError` if that cannot be done."""
        while True:
            try:
                async with start_shard(self.setup) as self._shard, task_group() as tasks:
                    self._repeat_open_orders()
                    tasks.create_task(self._watch_for_silence())
                    await self._listen(self._shard.link, tasks)
            except _ShardLostError as error:
                self._shard = None
                self._deaths += 1
                if self._deaths == MAX_DEATHS:
                    raise AzasyncError(f"a self-play shard keeps failing: {error}") from None
                log.warning("replacing a self-play shard: %s", error)

    def _send(self, order: Order) -> None:
        if self._shard:
            self._shard.link.send(order._replace(games=order.games + self._games_lost))
            self._games_lost = 0

    def _repeat_open_orders(self) -> None:
        rounds = self._open_rounds()
        self._games_lost = self._games_owed - sum(each.order.games for each in rounds)
        for each in rounds:
            self._send(each.order)
            if each.is_stopped:
                self.stop_round(each)

    def _open_rounds(self) -> list[Round]:
        return [each for each in self.rounds if not each.is_over.is_set()]

    async def _watch_for_silence(self) -> None:
        self._silent_ticks = 0
        while self._silent_ticks < HANG_TICKS:
            await asyncio.sleep(TICK_SECONDS)
            self._silent_ticks += 1
        raise _ShardLostError("it stopped answering (does a method of the game never return?)")

    async def _listen(self, link: Link, tasks: asyncio.TaskGroup) -> None:
        replies = asyncio.Queue[asyncio.Future[EvalReply]]()
        tasks.create_task(_send_in_order(replies, link))
        while True:
            try:
                message = await link.receive()
            except LinkClosedError:
                raise _ShardLostError("its process ended (was it killed for lack of memory?)") from None
            self._silent_ticks = 0
            if isinstance(message, EvalRequest):
                assert self._server
                replies.put_nowait(self._server.submit(message, len(message.rows)))
            elif isinstance(message, Failure):
                error_class = AzasyncError if message.is_final else _ShardLostError
                raise error_class(message.message)
            else:
                self._take_report(message)

    def _take_report(self, report: Report) -> None:
        self.simulations += report.simulations
        self.reported_at = time.monotonic()
        self._games_owed -= len(report.games)
        if report.games:
            unused = max(game.number for game in report.games) + self.setup.config.num_workers
            self.setup = self.setup._replace(first_number=max(self.setup.first_number, unused))
        if open_rounds := self._open_rounds():
            current = open_rounds[0]
            current.games += report.games
            current.positions += sum(game.examples.size for game in report.games)
            current.simulations += report.simulations
            if report.ends_round:
                self._close(*open_rounds[:2])
        self._on_report()

    def _close(self, ended: Round, following: Round | None = None) -> None:
        ended.is_over.set()
        self._deaths = 0
        if ended.simulations and (seconds := self.reported_at - ended.begun_at):
            self.speed = ended.simulations / seconds
        if following:
            following.begun_at = self.reported_at


async def _send_in_order(replies: asyncio.Queue[asyncio.Future[EvalReply]], link: Link) -> None:
    """A shard tells replies apart by their order, and of two passes the later can end first."""
    while True:
        reply = await replies.get()
        link.send(await reply)
