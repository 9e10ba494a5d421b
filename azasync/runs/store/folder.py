"""The folder that holds a run. Nothing in it is removed or replaced unless the run itself wrote it."""

import itertools
import json
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from azasync.errors import AzasyncError
from azasync.nets.finding import NET_FILE
from azasync.nets.net import Net
from azasync.runs.store.checkpoint_dir import ID_FILE, CheckpointDir
from azasync.runs.store.checkpoints import CheckpointStore
from azasync.runs.store.own_files import is_own_events, is_own_log, is_own_picture, is_own_sample, is_own_snapshot
from azasync.support.storage import keep_aside, peek_header, replace_file, user_path

log = logging.getLogger(__name__)

SNAPSHOT_GROWTH = 1.4  # Each snapshot is this much older than the last, so a week of training leaves about 30.


class RunFolder:
    """The paths of a run, and the writing of its nets.

    `checkpoint_dir`, if given, is where its checkpoints go instead. Each `rank` but the first of a job on many
    machines keeps its replay in a folder of its own, inside the run's.
    """

    def __init__(self, path: Path, checkpoint_dir: str = "", rank: int = 0) -> None:
        self._root = user_path(path)
        self._checkpoint_dir = checkpoint_dir
        self._rank = rank
        self.path = self._root / f"rank-{rank}" if rank else self._root
        self.net = self.path / NET_FILE
        self.log = self.path / "log.jsonl"
        self.games = self.path / "games.jsonl"
        self.state = self.path / ".state"
        self.checkpoints = self.path / "checkpoints"  # Until `claim_checkpoints` knows better.
        self._own_net: tuple[int, ...] | None = None  # The stamp of the net's file, if the run wrote that file.

    def of_rank(self, rank: int) -> "RunFolder":
        """The folder of one rank of this run."""
        return RunFolder(self._root, self._checkpoint_dir, rank)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other trainers out, or raise `AzasyncError`. The system's lock goes when the process does."""
        self._check_names_are_free()
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise AzasyncError(f"another trainer is working in {self.path}: stop it, or use --run") from None
        with lock:
            yield

    def claim_checkpoints(self) -> Path:
        """Settle which folder holds this run's checkpoints, and return it."""
        if shared := self._shared_dir():
            self.checkpoints = shared.claim(self._has_trained())
        return self.checkpoints

    def set_aside(self) -> None:
        """Move the run, and nothing else that is in its folder, to a new folder beside it."""
        root = self._root.resolve()
        for number in itertools.count(1):
            aside = RunFolder(root.with_name(f"{root.name}.old{number}"), rank=self._rank)
            if not aside.path.exists():
                break
        self._move_to(aside)
        for path in sorted(self.path.glob("rank-*")):
            if (rank := path.name.removeprefix("rank-")).isdecimal() and path.is_dir() and int(rank):
                self.of_rank(int(rank))._move_to(aside.of_rank(int(rank)))
                (path / ".lock").unlink(missing_ok=True)
                (path / ".state").unlink(missing_ok=True)
                (path / ID_FILE).unlink(missing_ok=True)
                if not any(path.iterdir()):
                    path.rmdir()
        if aside.path.exists():
            log.info("The old run is now in %s", aside.path)

    def snapshots(self) -> list[Path]:
        """The nets that were kept along the way, oldest first. Each is named for its seconds of training."""
        return sorted((self.path / "nets").glob(f"{'[0-9]' * 8}.safetensors"))

    def entries(self) -> Iterator[dict[str, Any]]:
        """Every entry of the log that is whole: a killed run can leave half a line."""
        for line in self.log.read_bytes().splitlines() if self.log.is_file() else []:
            with suppress(ValueError, TypeError, KeyError):
                entry = json.loads(line)
                if entry["event"] and math.isfinite(entry["seconds"]):
                    yield entry

    def mark_net_as_own(self) -> None:
        """Note that the net's file, as it now is, was written by this run, which may therefore replace it."""
        self._own_net = _stamp(self.net)

    def store(self, net: Net) -> None:
        """Write the run's net, and keep it as a snapshot if it is time for one."""
        staged = self.path / f".{NET_FILE}.next"  # Writing takes time, in which someone may copy a net in.
        net.save(staged)
        stamp = _stamp(staged)
        if self.net.exists() and _stamp(self.net) != self._own_net:
            kept = keep_aside(self.net)
            log.warning("%s is not the net of the last checkpoint, so it is kept as %s", self.net, kept.name)
        replace_file(staged, self.net)
        self._own_net = stamp
        snapshots = self.snapshots()
        seconds = int(net.provenance.seconds)
        if not snapshots or seconds > SNAPSHOT_GROWTH * int(snapshots[-1].stem):  # So its name is never taken.
            net.save(self.path / "nets" / f"{seconds:08d}.safetensors")

    def _check_names_are_free(self) -> None:
        """Raise `AzasyncError` if a file that a run would write to is the user's."""
        has_history = is_own_log(self.log) or CheckpointStore(self.path / "checkpoints").files()
        owners: dict[Path, Callable[[Path], object]] = {
            self.log: is_own_log,
            self.games: is_own_sample,
            self.net: lambda net: has_history or peek_header(net),  # A run's own may be damaged.
        }
        for path, is_own in owners.items():
            if (path.is_file() or path.is_dir()) and not is_own(path):
                raise AzasyncError(
                    f"{path} is not a file of azasync's, and a run needs its name: move it, or use --run"
                )

    def _move_to(self, aside: "RunFolder") -> None:
        files = [self.net, self.log, self.games, *filter(is_own_snapshot, self.snapshots())]
        files += filter(is_own_picture, [self.path / "report.png"])
        files += filter(is_own_events, self.path.glob("events.out.*"))
        if shared := self._shared_dir():
            shared.set_aside(aside.path, aside._checkpoint_name(), self._has_trained())
        else:
            files.append(self.path / ID_FILE)
        for path in filter(Path.exists, files + CheckpointStore(self.path / "checkpoints").own_files()):
            target = aside.path / path.relative_to(self.path)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
        for name in ("nets", "checkpoints"):
            with suppress(OSError):  # It stays if the user has files in it.
                (self.path / name).rmdir()

    def _has_trained(self) -> bool:
        return self.net.exists() or self.log.exists()

    def _checkpoint_name(self) -> str:
        return self._root.resolve().name + (f"-rank-{self._rank}" if self._rank else "")

    def _shared_dir(self) -> CheckpointDir | None:
        if not self._checkpoint_dir or (self._rank and Path(self._checkpoint_dir) == self._root):
            return None
        name = self._checkpoint_name()
        return CheckpointDir(user_path(Path(self._checkpoint_dir, name)).parent, self.path, name)


def _stamp(path: Path) -> tuple[int, ...]:
    """Numbers that change when a file is written to or replaced."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
