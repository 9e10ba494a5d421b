"""What the page shows: a game, and perhaps a run's folder, which another process may be writing."""

import functools
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from azasync.batch import Evaluator
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.games.registry import StoredGame
from azasync.nets.devices import pick_device
from azasync.nets.finding import BUNDLED, BUNDLED_FOLDER
from azasync.nets.function import FunctionEvaluator
from azasync.nets.net import Net, read_net
from azasync.reports.history import Round, rounds_among
from azasync.runs.store.folder import RunFolder
from azasync.runs.store.samples import Sample, read_samples
from azasync.runs.store.state import State, read_state
from azasync.support.storage import peek_header

NEWEST = "newest"  # The name of the run's present net.
NO_NET = "none"  # Stands for equal priors and a value of 0.


@dataclass(frozen=True)
class FileVersion:
    """A file as it is at one moment. What was read from it is good until its version changes."""

    path: Path
    modified: float = 0.0
    size: int = -1  # Of a file that is not there.

    @classmethod
    def of(cls, path: Path) -> "FileVersion":
        """The present version."""
        try:
            status = path.stat()
        except OSError:
            return cls(path)
        return cls(path, status.st_mtime, status.st_size)


@dataclass(frozen=True)
class SavedNet:
    """One of the run's nets."""

    name: str
    seconds: float  # Of training.
    file: FileVersion


class Trainer(NamedTuple):
    """A call of `train` that has yet to load."""

    since: float  # By `time.time`.
    is_fresh: bool


class Log(NamedTuple):
    """What a run's log says."""

    rounds: list[Round]
    began: str | None  # The time of its first entry, which tells it from an earlier run in the folder.
    has_stopped: bool


class Source:
    """Reads each file again only when it has changed. Without `folder`, there is only the bundled net.

    If a `trainer` is on its way, the run is "starting" until that has taken the folder.
    """

    def __init__(
        self, game: Game, folder: RunFolder | None, device: str = "auto", trainer: Trainer | None = None
    ) -> None:
        self.game = game
        self.path = folder.path if folder else None
        self.device = device
        self._folder = folder
        self._trainer = trainer
        self.read = functools.lru_cache(4)(self._read_net)
        self._has_had_net = bool(folder and folder.net.exists())
        self._is_of_other_game = functools.lru_cache(1)(self._check_game)
        self._log = functools.lru_cache(1)(self._read_log)
        self._samples = functools.lru_cache(1)(lambda file: read_samples(file.path))

    @property
    def folder(self) -> RunFolder | None:
        """The run's, unless what it holds is about to be set aside, or is now a run of another game."""
        is_replaced = self._awaits_trainer() and self._trainer and self._trainer.is_fresh
        return None if is_replaced or self._holds_other_game() else self._folder

    def successor(self) -> "Source | None":
        """The source for the run of another game that has taken the folder over, if that game can be loaded."""
        if self._folder and not self._awaits_trainer() and self._holds_other_game():
            with suppress(AzasyncError, OSError):
                return Source(read_net(self._folder.net).game, self._folder, self.device)
        return None

    def saved_nets(self) -> list[SavedNet]:
        """The run's snapshots and then its present net, oldest first."""
        if not self.folder:
            return []
        nets = [SavedNet(path.stem, int(path.stem), FileVersion.of(path)) for path in self.folder.snapshots()]
        with suppress(AzasyncError):  # The run may not have saved yet.
            file = FileVersion.of(self.folder.net)
            seconds = self.read(file).provenance.seconds
            nets.append(SavedNet(NEWEST, seconds, file))
        return nets

    def net_files(self) -> dict[str, FileVersion]:
        """Every net that one can choose, by name."""
        files = {net.name: net.file for net in self.saved_nets()}
        bundled = BUNDLED_FOLDER / f"{self.game.name}.safetensors"
        if bundled.is_file():
            files[BUNDLED] = FileVersion.of(bundled)
        return files

    def net(self, name: str) -> Net:
        """One of `net_files`. Raises `AzasyncError` if it is not there, or is damaged."""
        files = self.net_files()
        if name not in files:
            raise AzasyncError("there is no such net yet: choose another, or wait until the run has saved one")
        return self.read(files[name])

    def game_of(self, name: str) -> Game:
        """The game as a net plays it, whose states may hold more than those of `game`. Raises as `net` does."""
        return self.game if name == NO_NET else self.net(name).game

    def device_for(self, net: Net) -> str:
        """Where to run a net. Raises `ConfigError` if the device that the user asked for is not there."""
        return pick_device(self.device, net.architecture)

    def evaluator(self, name: str) -> Evaluator:
        """A new evaluator for a net, or for `NO_NET`. Threads cannot share one. Raises as `net` does."""
        if name == NO_NET:
            return FunctionEvaluator(self.game, lambda _state: ([1] * self.game.num_actions, 0.0))
        net = self.net(name)
        return net.evaluator(self.device_for(net))

    def rounds(self) -> list[Round]:
        """The rounds in the run's log."""
        return self._log(FileVersion.of(self.folder.log)).rounds if self.folder else []

    def samples(self) -> list[Sample]:
        """The run's sample of games, oldest first."""
        return self._samples(FileVersion.of(self.folder.games)) if self.folder else []

    def began(self) -> str | None:
        """When the run began."""
        return self._log(FileVersion.of(self.folder.log)).began if self.folder else None

    def state(self) -> State | Literal["gone"] | None:
        """How the run stands. None without a run, and "gone" once it has been moved or replaced."""
        if not self._folder:
            return None
        if self._awaits_trainer():
            return "starting"
        log = self._log(FileVersion.of(self._folder.log))
        by_log: State = "finished" if log.has_stopped or not log.began else "interrupted"  # For a run of format 1 or 2.
        has_net = self._folder.net.exists()
        self._has_had_net |= has_net
        if self._holds_other_game():
            return "gone"
        return read_state(self._folder.state) or (by_log if has_net else "gone" if self._has_had_net else "starting")

    def is_training(self) -> bool:
        """Whether a trainer is at work. Trying its lock would tell too, but could shut a trainer out."""
        return self.state() in ("starting", "training")

    def _holds_other_game(self) -> bool:
        return bool(self._folder and self._is_of_other_game(FileVersion.of(self._folder.net)))

    def _check_game(self, file: FileVersion) -> bool:
        header = peek_header(file.path) or {}
        return "game" in header and bool(StoredGame.model_validate(header).mismatch(self.game))

    def _awaits_trainer(self) -> bool:
        return bool(
            self._trainer and self._folder and FileVersion.of(self._folder.state).modified < self._trainer.since
        )

    def _read_net(self, file: FileVersion) -> Net:
        try:
            return read_net(file.path, self.game)
        except OSError as error:
            raise AzasyncError(f"cannot read {file.path}: {error.strerror}") from error

    def _read_log(self, _file: FileVersion) -> Log:
        entries = list(self._folder.entries()) if self._folder else []
        if not entries:
            return Log([], None, False)
        return Log(rounds_among(entries), str(entries[0].get("timestamp")), entries[-1]["event"] == "stop")
