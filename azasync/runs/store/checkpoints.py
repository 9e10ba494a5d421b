"""Saving all that a run is, and finding it again.

Replay goes to disk in chunks that never change, so a save costs only what is new. A checkpoint
names its chunks and is written last: until then the one before it stands.
"""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from azasync.errors import AzasyncError, DamagedFileError, GameError
from azasync.games.registry import StoredGame
from azasync.migrations import migrated_states
from azasync.nets.net import Provenance
from azasync.selfplay.examples import Examples
from azasync.support.storage import Arrays, below, peek_header, read_arrays, remove_partial, write_arrays
from azasync.training.replay import RingBuffer

log = logging.getLogger(__name__)

KEPT = 2  # Checkpoints.
_NUMBER = "[0-9]" * 8


class ReadPosition(BaseModel):
    """How far a run has read in the files of games that it learns from, and its counts up to there."""

    files: str = ""  # Their names and sizes, and the ratings. Format 2 knows the files by these alone.
    digest: str = ""  # Of their content and the ratings. With any other, reading starts again.
    holds_out: bool = True  # False if that would leave no game to learn from.
    has_stopped_gaining: bool = False
    passes: int = 0  # That are complete.
    file: int = 0
    piece: int = 0  # The number of a chunk of that file.
    game: int = 0  # Of that chunk's games.
    number: int = 0  # The games taken in this pass.
    skipped: dict[str, int] = {}  # The games that the first pass has skipped, by reason.


class Manifest(StoredGame):
    """A checkpoint's header."""

    preset: str
    provenance: Provenance  # With the counters and the config.
    chosen: list[str] | None = None  # The settings that the user has set, over all calls.
    rounds: int = 0
    next_game: int = 0  # With the seed and the count of steps, this is all the random state.
    parent: str = ""  # The digest of the net that the run started from, if any.
    is_pretraining: bool = False  # Until self-play begins.
    taught_steps: int = 0  # The steps that pretraining had taken when self-play began.
    bookmark: ReadPosition = Field(default_factory=ReadPosition)
    replay_room: int = 0  # The largest capacity that replay has had. So much stays on disk, whatever it has now.
    chunks: dict[str, int] = Field(default_factory=dict)  # Each chunk of replay and its size. Names sort by age.


@dataclass(frozen=True)
class Checkpoint:
    """A run at one moment."""

    manifest: Manifest
    learner: Arrays
    open_games: Examples | None  # Finished games of a round that was not.
    best: Arrays = field(default_factory=dict)  # In pretraining, the best net so far and what it was measured on.


class CheckpointStore:
    """The folder of one run's checkpoints."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._chunks: dict[str, int] = {}
        self._positions_stored = 0
        self._kept: list[tuple[Path, set[str]]] = []  # Checkpoints that are known to be good, and their chunks.

    def load(self) -> Checkpoint | None:
        """The newest checkpoint that is whole, or None if the run has none. Raises `AzasyncError` if none is whole."""
        paths = self._checkpoints()
        for path in reversed(paths):
            try:
                header, arrays = read_arrays(path, "checkpoint")
            except DamagedFileError as error:
                if path == paths[0]:
                    raise AzasyncError(f"{error}, and no older checkpoint is left; --fresh starts again") from error
                log.warning("%s; using the checkpoint before it", error)
                continue
            manifest = Manifest(**header)
            open_games = below("open", arrays)
            self._kept = [(path, set(manifest.chunks))]
            examples = Examples.stored(open_games) if open_games else None
            return Checkpoint(manifest, below("learner", arrays), examples, below("best", arrays))
        return None

    def fill(self, replay: RingBuffer, checkpoint: Checkpoint) -> None:
        """Put a checkpoint's positions back into an empty replay. Raises `GameError` if they do not fit it."""
        for name, size in sorted(checkpoint.manifest.chunks.items()):
            try:
                _header, arrays = read_arrays(self.folder / name, "replay")
                self._restore(Examples.stored(arrays), replay, checkpoint.manifest.game)
                self._chunks[name] = size
            except (DamagedFileError, FileNotFoundError) as error:
                log.warning("%s; going on without its %d positions", error, size)
        self._positions_stored = replay.added
        if checkpoint.open_games:
            self._restore(checkpoint.open_games, replay, checkpoint.manifest.game)

    def save(self, checkpoint: Checkpoint, replay: RingBuffer) -> None:
        """Write the positions that are new, then the checkpoint, then delete what is no longer needed."""
        number = self._next_number()
        if replay.added > self._positions_stored:
            new = replay.newest(replay.added - self._positions_stored)
            path = self._write("replay", number, {}, new._asdict())
            self._chunks[path.name] = new.size
            self._positions_stored = replay.added
        while sum(list(self._chunks.values())[1:]) >= max(replay.capacity, checkpoint.manifest.replay_room):
            oldest = next(iter(self._chunks))
            del self._chunks[oldest]

        arrays = {f"learner/{name}": array for name, array in checkpoint.learner.items()}
        arrays |= {f"best/{name}": array for name, array in checkpoint.best.items()}
        if checkpoint.open_games:
            arrays |= {f"open/{name}": array for name, array in checkpoint.open_games._asdict().items()}
        path = self._write("checkpoint", number, {**checkpoint.manifest.model_dump(), "chunks": self._chunks}, arrays)
        self._kept = [*self._kept, (path, set(self._chunks))][-KEPT:]
        self._delete_the_rest()

    def files(self) -> list[Path]:
        """Every file that is named like a checkpoint or a chunk."""
        return [*self._named_like("replay"), *self._named_like("checkpoint")]

    def own_files(self) -> list[Path]:
        """Those of `files` that a run wrote under their names, or that are too damaged to tell."""
        return [path for path in self.files() if _is_own(path) or peek_header(path) is None]

    def _restore(self, examples: Examples, replay: RingBuffer, game: str) -> None:
        width = replay.newest(0).states.shape[1]
        examples = examples._replace(states=migrated_states(game, examples.states, width))
        if (stored_width := examples.states.shape[1]) != width:
            change = f"a state had {stored_width} numbers, and now has {width}"
            raise GameError(f"the game has changed since {self.folder} was written ({change}): use --fresh")
        replay.add(examples)

    def _path(self, kind: str, number: int) -> Path:
        return self.folder / f"{kind}-{number:08d}.safetensors"

    def _write(self, kind: str, number: int, header: dict[str, Any], arrays: Arrays) -> Path:
        path = self._path(kind, number)
        write_arrays(path, kind, {**header, "file": path.name}, arrays)
        return path

    def _next_number(self) -> int:
        """A number after those of the run's own checkpoints, under which there is no file yet."""
        numbers = [_number(path) for path in self._named_like("checkpoint") if _is_own(path)]
        number = max([*numbers, *(_number(Path(name)) for name in self._chunks)], default=0) + 1
        while self._path("checkpoint", number).exists() or self._path("replay", number).exists():
            number += 1
        return number

    def _named_like(self, kind: str) -> list[Path]:
        return sorted(self.folder.glob(f"{kind}-{_NUMBER}.safetensors"))

    def _checkpoints(self) -> list[Path]:
        """Those to go on from, the best last. A user's copy comes before the run's own, whatever its number."""
        copies, own = [], []
        for path in self._named_like("checkpoint"):
            header = peek_header(path)
            if header is None or _is_own(path):  # Loading a damaged file is what reports it.
                own.append(path)
            elif header.get("kind") == "checkpoint":
                copies.append(path)
        return copies + own

    def _delete_the_rest(self) -> None:
        needed = {name for path, chunks in self._kept for name in (path.name, *chunks)}
        for path in self.files():
            if path.name not in needed and _is_own(path):
                with suppress(PermissionError):  # Windows, while a reader has it open. The next save tries again.
                    path.unlink()
        for kind in ("checkpoint", "replay"):
            for path in self.folder.glob(f".{kind}-{_NUMBER}.safetensors.partial"):
                remove_partial(path)


def _number(path: Path) -> int:
    return int(path.stem.rpartition("-")[2])


def _is_own(path: Path) -> bool:
    """Whether a run wrote this file under this name. Format 1 does not say, so there its kind must do."""
    header = peek_header(path) or {}
    return header.get("kind") == path.name.partition("-")[0] and header.get("file", path.name) == path.name
