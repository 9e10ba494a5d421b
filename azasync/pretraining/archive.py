"""Files of recorded games as a source. They are streamed, and read in several processes."""

import asyncio
import hashlib
import logging
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from azasync.config import Config
from azasync.errors import AzasyncError
from azasync.games.chess.files.pgn_chunks import Chunk, read_chunks
from azasync.games.game import Game
from azasync.pretraining.recorded_games import Ratings, Reading, read_chunk
from azasync.pretraining.source import Source
from azasync.runs.store.checkpoints import ReadPosition
from azasync.selfplay.examples import GameRecord
from azasync.support.children import start_helpers
from azasync.support.text import mark_stray_bytes, printable

log = logging.getLogger(__name__)

CHUNKS_AHEAD = 2  # For each worker.
PROBLEMS_SHOWN = 3
SAMPLES, SAMPLE_BYTES = 256, 1 << 20
ALMOST_ALL = 0.999  # A decompressor reads ahead, so the count of bytes reaches the end before the games do.


class _Place(NamedTuple):
    """Which chunk. Places compare in the order in which they are read."""

    passes: int
    file: int
    chunk: int


class _Job(NamedTuple):
    """A chunk that is being read."""

    place: _Place
    bytes_read: int  # In all files and passes, up to its end.
    reading: asyncio.Future[Reading]


def check_files(paths: Sequence[Path], game: Game, config: Config) -> None:
    """Raise `AzasyncError` unless each file starts with games."""
    for path in paths:
        if path.exists() and not path.is_file():
            raise AzasyncError(f"{path} is not a file: name the PGN files themselves")
        first = next(read_chunks(path), None)
        reading = read_chunk(first, game, config, Ratings()) if first else Reading()
        if len(reading.problems) == len(reading.games) + reading.skipped.total():
            cause = reading.problems[0] if reading.problems else "it holds no game"
            raise AzasyncError(f"{path} is not a PGN that can be read: {cause}")


def _digest_of(path: Path) -> str:
    """A hash of a file's size and bytes. Of one that is large, evenly spaced samples must do."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in range(0, size, max(SAMPLE_BYTES, size // SAMPLES)):
            file.seek(offset)
            digest.update(file.read(SAMPLE_BYTES))
    return digest.hexdigest()


class Archive(Source):
    """Reads the files `passes` times over, or else to the end of this pass.

    It starts where `bookmark` stands, and moves its own copy of that as it gives games.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        ratings: Ratings,
        passes: int | None,
        game: Game,
        config: Config,
        bookmark: ReadPosition,
        next_number: int = 0,
    ) -> None:
        self.next_number = next_number
        self.names = [mark_stray_bytes(path.name) for path in paths]
        self._paths = paths
        self._sizes = [path.stat().st_size for path in paths]
        self._config = config
        self._how_to_read = game, config, ratings
        files = repr([*zip(self.names, self._sizes, strict=True), ratings.least, ratings.most])
        digest = hashlib.sha256(repr([*map(_digest_of, paths), ratings]).encode()).hexdigest()
        #: Whether the run has learnt from these files before.
        self.is_continued = bookmark.digest == digest if bookmark.digest else bookmark.files == files
        self.bookmark = (bookmark if self.is_continued else ReadPosition(files=files)).model_copy(
            update={"digest": digest}
        )
        self.holds_out = self.bookmark.holds_out
        self._passes = passes or self.bookmark.passes + (not self.bookmark.has_stopped_gaining)
        self._jobs = deque[_Job]()
        self._chunks = self._every_chunk()
        self._bytes_skipped = self._bytes_given = 0
        self._problems_shown = 0
        self._has_warned = False  # Of a file that is cut short.

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        workers = self._config.num_workers
        async with start_helpers(workers if workers > 1 else 0) as helpers:
            self._work_out = helpers.call if workers > 1 else asyncio.to_thread
            try:
                yield
            finally:
                for job in self._jobs:
                    job.reading.cancel()
                await asyncio.gather(*(job.reading for job in self._jobs), return_exceptions=True)

    async def next_games(self, most: int) -> list[GameRecord]:
        games: list[GameRecord] = []
        while not games:
            await self._read_ahead()
            if not self._jobs:
                self._move_to(max(_Place(self._passes, 0, 0), self._place))
                break
            games = self._take(await asyncio.shield(self._jobs[0].reading), most)
        return games

    def add_pass(self) -> None:
        """Go through the files once more, after `next_games` has run out. `share_used` starts again."""
        self._passes = self.bookmark.passes + 1
        self._chunks = self._every_chunk()
        self._bytes_given = 0

    def hold_out_nothing(self) -> None:
        """Start again, and give the learner all games."""
        self.holds_out = self.bookmark.holds_out = False
        self.bookmark.passes, self.bookmark.skipped = 0, {}
        self._chunks = self._every_chunk()

    @property
    def share_used(self) -> float:
        left = self._passes * sum(self._sizes) - self._bytes_skipped
        share = max(self._bytes_given - self._bytes_skipped, 0) / max(left, 1)
        return min(share, ALMOST_ALL)

    @property
    def _place(self) -> _Place:
        return _Place(self.bookmark.passes, self.bookmark.file, self.bookmark.piece)

    def _every_chunk(self) -> Iterator[tuple[_Place, int, Chunk]]:
        """The chunks from the start of the bookmark's file on, each with its place and the bytes up to its end."""
        start = self._place
        for passes in range(start.passes, self._passes):
            for file in range(start.file if passes == start.passes else 0, len(self._paths)):
                bytes_before = passes * sum(self._sizes) + sum(self._sizes[:file])
                if (passes, file) == start[:2]:
                    self._bytes_skipped = bytes_before
                try:
                    for index, chunk in enumerate(read_chunks(self._paths[file])):
                        yield _Place(passes, file, index), bytes_before + chunk.bytes_read, chunk
                except AzasyncError as error:  # People download only the start of a large archive.
                    if passes == start.passes and not self._has_warned:
                        log.warning("%s; going on with the games before that", printable(str(error)))
        self._has_warned = True

    async def _read_ahead(self) -> None:
        while len(self._jobs) < CHUNKS_AHEAD * self._config.num_workers and (found := next(self._chunks, None)):
            place, bytes_read, chunk = found
            if place >= self._place:
                reading = asyncio.create_task(self._work_out(read_chunk, chunk, *self._how_to_read))
                self._jobs.append(_Job(place, bytes_read, reading))
            else:  # An earlier call has had it.
                self._bytes_skipped = bytes_read
                await asyncio.sleep(0)

    def _take(self, reading: Reading, most: int) -> list[GameRecord]:
        """Give games of the oldest job's chunk, and move the bookmark past them."""
        job, bookmark = self._jobs[0], self.bookmark
        self._move_to(job.place)
        taken = reading.games[bookmark.game : bookmark.game + most]
        games = [game._replace(number=bookmark.number + index) for index, game in enumerate(taken)]
        bookmark.game += len(games)
        bookmark.number += len(games)
        if bookmark.game == len(reading.games):
            self._count_skipped(reading, job.place)
            self._move_to(job.place._replace(chunk=job.place.chunk + 1))
            self._bytes_given = self._jobs.popleft().bytes_read
        return games

    def _move_to(self, place: _Place) -> None:
        bookmark = self.bookmark
        if place.passes != bookmark.passes:
            bookmark.number = 0
        if place != self._place:
            bookmark.passes, bookmark.file, bookmark.piece = place
            bookmark.game = 0

    def _count_skipped(self, reading: Reading, place: _Place) -> None:
        if place.passes == 0:
            self.bookmark.skipped = dict(Counter(self.bookmark.skipped) + reading.skipped)
            for problem in reading.problems[: PROBLEMS_SHOWN - self._problems_shown]:
                self._problems_shown += 1
                log.warning("%s", printable(f"a game is skipped: {self._paths[place.file]}, {problem}"))
