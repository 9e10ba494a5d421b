"""A stand-in for a shard's core, for tests and benchmarks: it replays stored games at a set rate, with little CPU."""

import asyncio
import pickle
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from azasync.batch import wave_of
from azasync.search.tree import Tree
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.game import SelfPlay
from azasync.selfplay.workers import process
from azasync.support.link import Link

CATCH_UP_SECONDS = 0.01  # A late wake-up of this much is made up for. A longer wait is a pause between rounds.


@contextmanager
def stand_in_shards(games: Sequence[GameRecord], rates: Sequence[float]) -> Iterator[None]:
    """Have the shards that start inside the block replay `games`, each at its rate in positions a second."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "games.pickle")
        path.write_bytes(pickle.dumps((games, rates)))
        with patch.object(process, "serve", partial(serve, path)):
            yield


async def serve(path: Path, link: Link) -> None:
    """A shard's process, in which only the playing of a game is replaced."""
    games, rates = pickle.loads(path.read_bytes())
    core = asyncio.Lock()
    due = 0.0

    async def replay(self: SelfPlay, number: int, _tree: Tree, _previous: GameRecord | None = None) -> GameRecord:
        nonlocal due
        turn, shard = divmod(number, len(rates))
        record = games[(turn + shard * len(games) // len(rates)) % len(games)]
        async with core:
            await self.expand(wave_of(self.game.initial_state()))  # This waits while the shard has no round to play.
            due = max(due, time.monotonic() - CATCH_UP_SECONDS) + record.examples.size / rates[shard]
            await asyncio.sleep(due - time.monotonic())
        self._past_simulations += record.examples.size * self.config.num_simulations
        return record._replace(number=number)

    SelfPlay.play = replay
    await process.serve(link)
