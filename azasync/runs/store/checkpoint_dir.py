"""A `checkpoint_dir`, which many runs may share. Each has a folder in it, and that folder names its run.

A run is known by a random id in its own folder, so that it finds its checkpoints after it was moved or renamed.
"""

import itertools
import logging
import shutil
import uuid
from pathlib import Path

import filelock
import pydantic

from azasync.errors import DamagedFileError
from azasync.runs.store.checkpoints import CheckpointStore
from azasync.support.storage import write_atomically

log = logging.getLogger(__name__)

ID_FILE = "run-id"  # In the run's folder.
OWNER_FILE = "owner.json"  # In the folder of its checkpoints.


class Owner(pydantic.BaseModel):
    """The run that a folder of checkpoints belongs to."""

    id: str
    run: Path  # Where it was last seen.


class CheckpointDir:
    """One run's view of a `checkpoint_dir`. Its folder there is called `name`, unless another run has that one."""

    def __init__(self, base: Path, run: Path, name: str) -> None:
        self.base = base
        self.run = run.resolve()
        self.name = name

    def claim(self, has_trained: bool) -> Path:
        """Find or make the run's folder of checkpoints. `has_trained` is whether the run's own folder shows work."""
        self.base.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.base / ".checkpoints.lock"):
            run_id = _id_of(self.run)
            folder = self._own_folder(has_trained)
            if folder is None:
                folder = self._free_folder(self.name)
                if source := self._folder_to_copy():
                    log.warning("going on from a copy of the checkpoints in %s; --fresh starts again", source)
                    _copy_checkpoints(source, folder)
                    run_id = None
                elif folder.name != self.name:
                    log.warning("%s belongs to another run, so this one uses %s", self.base / self.name, folder)
            _bind(self.run, folder, run_id or uuid.uuid4().hex)
        return folder

    def find(self) -> Path | None:
        """The run's folder of checkpoints, if it has one. Unlike `claim`, this writes nothing."""
        return self._own_folder(has_trained=True) or self._folder_to_copy()

    def set_aside(self, aside: Path, name: str, has_trained: bool) -> None:
        """Hand the run's checkpoints to the run folder `aside`, as its folder `name`, and give the run a new id."""
        if folder := self._own_folder(has_trained):
            target = self._free_folder(name)
            _bind(aside.resolve(), target, _id_of(self.run) or uuid.uuid4().hex)
            (folder / OWNER_FILE).unlink(missing_ok=True)
            for path in CheckpointStore(folder).own_files():
                path.rename(target / path.name)
        elif _id_of(self.run):  # Its checkpoints may be in some other `checkpoint_dir`.
            aside.mkdir(parents=True, exist_ok=True)
            (self.run / ID_FILE).replace(aside / ID_FILE)
        write_atomically(self.run / ID_FILE, uuid.uuid4().hex.encode())

    def _own_folder(self, has_trained: bool) -> Path | None:
        run_id = _id_of(self.run)
        for folder, owner in self._owners().items():
            if run_id is None:  # The run's folder may have been lost with its machine.
                is_ours = owner.run == self.run
            else:  # If the owner is still where it was, this run is a copy of it.
                is_ours = owner.id == run_id and (owner.run == self.run or _id_of(owner.run) != run_id)
            if is_ours:
                return folder
        has_others = CheckpointStore(self.run / "checkpoints").files()
        return self._folder_without_owner() if has_trained and not has_others else None

    def _folder_to_copy(self) -> Path | None:
        """Checkpoints that this run may go on from, but that another run may need too."""
        run_id = _id_of(self.run)
        if run_id is None:
            return None if CheckpointStore(self.run / "checkpoints").files() else self._folder_without_owner()
        return next((folder for folder, owner in self._owners().items() if owner.id == run_id), None)

    def _folder_without_owner(self) -> Path | None:
        """Checkpoints of format 1 name no run. All that ties them to this one is their folder's name."""
        folder = self.base / self.name
        return folder if CheckpointStore(folder).files() and not (folder / OWNER_FILE).exists() else None

    def _free_folder(self, name: str) -> Path:
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        folders = (self.base / each for each in names)
        return next(each for each in folders if not ((each / OWNER_FILE).exists() or CheckpointStore(each).files()))

    def _owners(self) -> dict[Path, Owner]:
        owners = {}
        for path in sorted(self.base.glob(f"*/{OWNER_FILE}")):
            try:
                owners[path.parent] = Owner.model_validate_json(path.read_bytes())
            except pydantic.ValidationError as error:
                if path.parent.name == self.name:
                    raise DamagedFileError(f"{path} is damaged: delete it if the folder is this run's") from error
        return owners


def _id_of(run: Path) -> str | None:
    path = run / ID_FILE
    return path.read_text(errors="replace").strip() if path.is_file() else None


def _bind(run: Path, folder: Path, run_id: str) -> None:
    write_atomically(folder / OWNER_FILE, Owner(id=run_id, run=run).model_dump_json().encode())
    write_atomically(run / ID_FILE, run_id.encode())


def _copy_checkpoints(source: Path, target: Path) -> None:
    """The copies get their names only at the end, so that half of them cannot be taken for a run's checkpoints."""
    target.mkdir(exist_ok=True)
    files = CheckpointStore(source).files()
    copies = [shutil.copyfile(path, target / f".{path.name}.partial") for path in files]
    for path, copy in zip(files, copies, strict=True):
        copy.rename(target / path.name)
