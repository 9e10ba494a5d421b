"""A net on a clock. It thinks in a process for each game, so that it holds up no other game's clock."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from azasync.arena.players.player import PATIENCE_SECONDS, Mover, Player, Turn
from azasync.batch import State
from azasync.engine.clock import TREE_MEGABYTES, TimeControl, TimeManager, seconds_for_move
from azasync.engine.searcher import TreeSearcher
from azasync.errors import AzasyncError, EngineError
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net, read_net
from azasync.support.children import linked_child
from azasync.support.link import Link, LinkClosedError
from azasync.support.machine import usable_cores


class _Question(NamedTuple):
    """A turn, as the process is told it."""

    game_number: int
    first_state: State
    first_mover: int
    actions: list[int]
    clock: float
    increment: float


class TimedNetPlayer(Player):
    """A net that spends its time, and keeps its tree from move to move, as the UCI engine does.

    Only one side of a game thinks at a time, so each core has one game. With a GPU, there is one in all.
    """

    def __init__(self, net: Net, clock: TimeControl, name: str = "azasync", device: str = "cpu") -> None:
        self.net = net
        self.name = net.provenance.labelled(name)
        self.device = device
        self.budget = f"clock {clock}"
        self.max_concurrent_games = usable_cores() if device == "cpu" else 1

    async def prepare(self, resources: AsyncExitStack) -> None:
        self._net_file = Path(resources.enter_context(TemporaryDirectory()), "net.safetensors")
        self.net.save(self._net_file)

    @asynccontextmanager
    async def open_mover(self) -> AsyncIterator[Mover]:
        async with linked_child(partial(_serve, self._net_file, self.device)) as (link, _):

            async def move(turn: Turn) -> int:
                start, *later = turn.position.history()
                actions = [position.last_action for position in later]
                clock = turn.clocks[turn.position.mover]
                link.send(_Question(turn.game_number, start.state, start.mover, actions, clock, turn.increment))
                return await self._reply(link, clock + PATIENCE_SECONDS)

            await self._reply(link, None)  # No clock runs until it is ready.
            yield move

    async def _reply(self, link: Link, seconds: float | None) -> Any:
        try:
            async with asyncio.timeout(seconds):
                reply = await link.receive()
        except TimeoutError:
            raise EngineError(f"{self.name} stopped answering") from None
        except LinkClosedError:
            raise EngineError(f"{self.name} failed: its process died") from None
        if isinstance(reply, str):
            raise EngineError(f"{self.name} failed: {reply}")
        return reply


async def _serve(net_file: Path, device: str, link: Link) -> None:
    """The process that thinks for one game at a time. An error goes back as text."""
    try:
        net = read_net(net_file)
        async with InferenceQueue(net.game, net.evaluator(device)) as queue:
            searcher = TreeSearcher(queue, net.play_settings, TREE_MEGABYTES << 20)
            await searcher.warm_up()
            searcher.use_threads(net, device, 1)
            link.send(None)
            await _answer_turns(net, searcher, link)
    except AzasyncError as error:
        link.send(str(error))


async def _answer_turns(net: Net, searcher: TreeSearcher, link: Link) -> None:
    game_number = None
    while True:
        turn: _Question = await link.receive()
        received = time.monotonic()
        is_same_game = turn.game_number == game_number
        if not is_same_game:
            game_number = turn.game_number
            position = Position.start(net.game, turn.first_state, turn.first_mover)
            known_plies = 0
        for action in turn.actions[known_plies:]:
            position = position.play_on(action)
        known_plies = len(turn.actions)

        even_share = seconds_for_move(turn.clock, turn.increment)
        time_manager = TimeManager.on_clock(even_share, turn.clock, searcher.tree.agreement)
        await searcher.set_position(position, reuse=is_same_game)
        await searcher.think(partial(_has_time, time_manager, received), is_on_clock=True)
        link.send(searcher.report(1).moves[0].action)


def _has_time(time_manager: TimeManager, received: float) -> bool:
    return time_manager.has_time(time.monotonic() - received)
