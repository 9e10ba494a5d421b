"""The folder that holds a run."""

import itertools
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from azasync.errors import AzasyncError
from azasync.nets.finding import NET_FILE
from azasync.nets.net import Net

log = logging.getLogger(__name__)

SNAPSHOT_GROWTH = 1.4  # Each snapshot is this much older than the last, so a week of training leaves about 30.


class RunFolder:
    """`checkpoint_dir`, if given, is where its checkpoints go instead."""

    def __init__(self, path: Path, checkpoint_dir: str = "") -> None:
        self.path = path
        self.net, self.log = path / NET_FILE, path / "log.jsonl"
        self.checkpoints = Path(checkpoint_dir, path.resolve().name) if checkpoint_dir else path / "checkpoints"

    def of_rank(self, rank: int) -> "RunFolder":
        """In a job on many machines, each rank but the first keeps its replay in a folder of its own."""
        if rank == 0:
            return self
        folder = RunFolder(self.path / f"rank-{rank}")
        if self.checkpoints.parent != self.path:
            folder.checkpoints = self.checkpoints.with_name(f"{self.checkpoints.name}-rank-{rank}")
        return folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other trainers out. The system holds the lock, so it goes when the process does."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise AzasyncError(f"another trainer is working in {self.path}: stop it, or use --run") from None
        with lock:
            yield

    def set_aside(self) -> None:
        """Move the run, and nothing else that is in its folder, to a new folder beside it."""
        ours = [self.net, self.log, self.path / "nets", self.path / "checkpoints", *self.path.glob("events.out.*")]
        if found := [path for path in ours if path.exists()]:
            aside = _unused_beside(self.path)
            aside.mkdir()
            for path in found:
                path.rename(aside / path.name)
            log.info("The old run is now in %s", aside)
        if self.checkpoints.exists():
            self.checkpoints.rename(_unused_beside(self.checkpoints))

    def snapshots(self) -> list[Path]:
        """The nets that were kept along the way, oldest first. Each is named for its seconds of training."""
        return sorted((self.path / "nets").glob(f"{'[0-9]' * 8}.safetensors"))

    def store(self, net: Net) -> None:
        """Write the run's net, and keep it as a snapshot if it is time for one."""
        net.save(self.net)
        kept, seconds = self.snapshots(), int(net.provenance.seconds)
        if not kept or seconds > SNAPSHOT_GROWTH * int(kept[-1].stem):
            net.save(self.path / "nets" / f"{seconds:08d}.safetensors")


def _unused_beside(path: Path) -> Path:
    path = path.resolve()
    candidates = (path.with_name(f"{path.name}.old{number}") for number in itertools.count(1))
    return next(candidate for candidate in candidates if not candidate.exists())
