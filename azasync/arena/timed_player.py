"""A net on a clock. At each table it thinks in a process of its own, so that it holds up no other table's clock."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory
from typing import Any

from azasync.arena.players import PATIENCE_SECONDS, Mover, Player, Turn
from azasync.engine.clock import TimeControl
from azasync.engine.searcher import Searcher
from azasync.errors import EngineError
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net
from azasync.support.machine import usable_cores

PROCESS_MODULE = "azasync.arena.timed_process"


class TimedNetPlayer(Player):
    """A net that spends its time, and keeps its tree from move to move, as the UCI engine does.

    Only one side of a table thinks at a time, so there is one table for each core, or one in all on a GPU.
    """

    def __init__(self, net: Net, clock: TimeControl, name: str = "azasync", device: str = "cpu") -> None:
        self.net = net
        self.name = net.provenance.labelled(name)
        self.device = device
        self.budget = f"clock {clock}"
        self.max_tables = usable_cores() if device == "cpu" else 1

    async def prepare(self, resources: AsyncExitStack) -> None:
        self._net_file = Path(resources.enter_context(TemporaryDirectory()), "net.safetensors")
        self.net.save(self._net_file)
        # Kernels that are not yet cached are compiled once, here, and not by every process.
        async with InferenceQueue(self.net.game, self.net.evaluator(self.device)) as queue:
            await Searcher.sized_for(1, queue, self.net.play_settings).warm_up(Position.start(self.net.game))

    @asynccontextmanager
    async def seat(self) -> AsyncIterator[Mover]:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", PROCESS_MODULE, self._net_file, self.device),
            stdin=PIPE,
            stdout=PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},  # So that it finds a user's own game.
            start_new_session=True,  # Ctrl-C is for the match, which then ends the process.
        )

        async def move(turn: Turn) -> int:
            assert process.stdin
            request = _request_for(turn)
            process.stdin.write(json.dumps(request).encode() + b"\n")
            reply = await self._read_reply(process, request["clock"] + PATIENCE_SECONDS)
            return int(reply["action"])

        try:
            await self._read_reply(process, None)  # No clock runs until it is ready.
            yield move
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate(b"")

    async def _read_reply(self, process: asyncio.subprocess.Process, seconds: float | None) -> dict[str, Any]:
        assert process.stdout
        try:
            async with asyncio.timeout(seconds):
                line = await process.stdout.readline()
        except TimeoutError:
            raise EngineError(f"{self.name} stopped answering") from None
        reply = json.loads(line) if line else {"error": "its process died"}
        if "error" in reply:
            raise EngineError(f"{self.name} failed: {reply['error']}")
        return reply


def _request_for(turn: Turn) -> dict[str, Any]:
    """A turn as `timed_process` reads it."""
    start, *later = turn.position.history()
    return {
        "game_number": turn.game_number,
        "state": start.state.tolist(),
        "mover": start.mover,
        "actions": [position.last_action for position in later],
        "clock": turn.clocks[turn.position.mover],
        "increment": turn.increment,
    }
