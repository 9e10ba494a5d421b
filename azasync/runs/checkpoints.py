"""Saving all that a run is, and finding it again.

Replay goes to disk in chunks that never change, so a save costs only what is new. A checkpoint
names its chunks and is written last: until then the one before it stands.
"""

import logging
from dataclasses import dataclass
from pathlib import Path

import pydantic

from azasync.errors import AzasyncError, DamagedFileError
from azasync.nets.net import Provenance
from azasync.selfplay.examples import Examples
from azasync.support.storage import Arrays, below, read_arrays, write_arrays
from azasync.training.replay import Ring

log = logging.getLogger(__name__)

KEPT = 2  # Checkpoints.


class Manifest(pydantic.BaseModel):
    """A checkpoint's header."""

    game: str
    preset: str
    provenance: Provenance  # With the counters and the config.
    rounds: int = 0
    next_game: int = 0  # With the seed and the count of steps, this is all the random state.
    chunks: dict[str, int] = {}  # Each chunk of replay and its size. Their names sort by age.


@dataclass(frozen=True)
class Checkpoint:
    """A run at one moment."""

    manifest: Manifest
    learner: Arrays
    open_games: Examples | None  # Finished games of a round that was not.


class CheckpointStore:
    """The folder of one run's checkpoints."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._chunks: dict[str, int] = {}
        self._positions_stored = 0
        self._kept: list[tuple[Path, set[str]]] = []  # Checkpoints that are known to be good, and their chunks.

    def load(self) -> Checkpoint | None:
        """The newest checkpoint that is whole, or None if the run has none at all."""
        paths = self._paths()
        for path in reversed(paths):
            try:
                header, arrays = read_arrays(path, "checkpoint")
            except DamagedFileError as error:
                if path == paths[0]:
                    raise AzasyncError(f"{error}, and no older checkpoint is left; --fresh starts again") from error
                log.warning("%s; using the checkpoint before it", error)
                continue
            manifest, open_games = Manifest(**header), below("open", arrays)
            self._kept = [(path, set(manifest.chunks))]
            return Checkpoint(manifest, below("learner", arrays), Examples(**open_games) if open_games else None)
        return None

    def fill(self, replay: Ring, checkpoint: Checkpoint) -> None:
        """Put a checkpoint's positions back into an empty replay."""
        for name, size in sorted(checkpoint.manifest.chunks.items()):
            try:
                replay.add(Examples(**read_arrays(self.folder / name, "replay")[1]))
                self._chunks[name] = size
            except (DamagedFileError, FileNotFoundError) as error:
                log.warning("%s; going on without its %d positions", error, size)
        self._positions_stored = replay.added
        if checkpoint.open_games:
            replay.add(checkpoint.open_games)

    def save(self, checkpoint: Checkpoint, replay: Ring) -> None:
        """Write the positions that are new, then the checkpoint, then delete what is no longer needed."""
        number = max((int(path.stem.rpartition("-")[2]) for path in self._paths()), default=0) + 1
        if replay.added > self._positions_stored:
            new, name = replay.newest(replay.added - self._positions_stored), f"replay-{number:08d}.safetensors"
            write_arrays(self.folder / name, "replay", {}, new._asdict())
            self._chunks[name], self._positions_stored = new.size, replay.added
        while sum(list(self._chunks.values())[1:]) >= replay.capacity:
            del self._chunks[next(iter(self._chunks))]

        arrays = {f"learner/{name}": array for name, array in checkpoint.learner.items()}
        if checkpoint.open_games:
            arrays |= {f"open/{name}": array for name, array in checkpoint.open_games._asdict().items()}
        path = self.folder / f"checkpoint-{number:08d}.safetensors"
        write_arrays(path, "checkpoint", {**checkpoint.manifest.model_dump(), "chunks": self._chunks}, arrays)
        self._kept = [*self._kept, (path, set(self._chunks))][-KEPT:]
        self._delete_the_rest()

    def _paths(self) -> list[Path]:
        return sorted(self.folder.glob(f"checkpoint-{'[0-9]' * 8}.safetensors"))

    def _delete_the_rest(self) -> None:
        needed = {name for path, chunks in self._kept for name in (path.name, *chunks)}
        for pattern in ("checkpoint-*.safetensors", "replay-*.safetensors", ".*.partial"):
            for path in self.folder.glob(pattern):
                if path.name not in needed:
                    path.unlink()
