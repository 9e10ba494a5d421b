"""An experiment's folder, and the check that the runs in it were made by the design as it now stands."""

import hashlib
import inspect
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import pydantic
from torch import nn

from azasync.config import Config
from azasync.errors import AzasyncError, ConfigError
from azasync.experiments.design import Design, folder_of
from azasync.games.registry import game_class
from azasync.migrations import migrated
from azasync.nets.kinds import CUSTOM
from azasync.runs.store.folder import RunFolder
from azasync.support.classes import import_class
from azasync.support.storage import write_atomically

MARK = "experiment.json"  # By arm: the game, the budget, and checksums of the user's own code.
_Marks = pydantic.TypeAdapter(dict[str, dict[str, Any]])


def run_folder(folder: Path, arm: str, seed: int) -> RunFolder:
    """Where one run of the experiment lives."""
    return RunFolder(folder / folder_of(arm) / f"seed-{seed}")


@contextmanager
def claimed(folder: Path, design: Design, configs: dict[str, Config]) -> Iterator[None]:
    """Lock the folder. Raises `AzasyncError` if it holds anything but runs of this experiment, as it now stands."""
    mark = folder / MARK
    if not mark.exists() and any(not path.name.startswith(".") for path in folder.glob("*")):
        raise ConfigError(f"{folder} holds files that are no experiment's: give another folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise AzasyncError(f"another experiment is working in {folder}") from None
    with lock:
        marks = _read_marks(mark)
        common = design.model_dump(mode="json", include={"game", "minutes", "games", "iterations"})
        for arm, config in configs.items():
            wanted, name = common | _code_checksums(design.game, config), folder_of(arm)
            stored = marks.get(name, {}) if (folder / name).exists() else {}
            changed = [key for key in wanted if stored.get(key, wanted[key]) != wanted[key]]
            for seed in range(design.seeds):
                changed += changed_settings(run_folder(folder, arm, seed), config)
            if changed:
                problem = f"{folder / name} has other settings or another budget ({changed[0]} has changed)"
                raise ConfigError(f"{problem}: rename the arm, or give another folder")
            marks[name] = wanted
        write_atomically(mark, json.dumps(marks, indent=1).encode())
        yield


def changed_settings(run: RunFolder, config: Config) -> list[str]:
    """The keys in which `config` differs from what the run began with, which its log holds."""
    first = next((entry["config"] for entry in run.entries() if entry["event"] == "start"), None)
    began_with = migrated(first, Config) if first else {}
    wanted = config.model_dump(mode="json", exclude={"seed"})
    return [key for key, value in wanted.items() if json.dumps(began_with.get(key, value)) != json.dumps(value)]


def _read_marks(mark: Path) -> dict[str, dict[str, Any]]:
    try:
        return _Marks.validate_json(mark.read_bytes()) if mark.exists() else {}
    except pydantic.ValidationError:
        raise AzasyncError(f"{mark} is damaged, so the budget of its runs is unknown: give another folder") from None


def _code_checksums(game: str, config: Config) -> dict[str, str]:
    """Of the files that define a game or a net of the user's own."""
    classes: dict[str, type] = {"the game's source": game_class(game)}
    if config.kind is CUSTOM:
        classes["the net's source"] = import_class(config.net, nn.Module, "torch.nn.Module")
    own = {what: kind for what, kind in classes.items() if not kind.__module__.startswith("azasync.")}
    return {what: file_checksum(Path(inspect.getfile(kind))) for what, kind in own.items()}


def file_checksum(path: Path) -> str:
    """A hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
