"""The one file format: safetensors, with a JSON header, a format version and a checksum."""

import hashlib
import itertools
import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from azasync.errors import AzasyncError, DamagedFileError

FORMAT_VERSION = 3
MAX_FILE_BYTES = 4 << 30
_MAX_HEADER_BYTES = 1 << 20
READER_SECONDS = 10.0  # How long a file's reader is waited for, on Windows.
_WINDOWS_IN_USE = (5, 32)  # ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION.

Arrays = dict[str, NDArray[Any]]


def write_arrays(path: Path, kind: str, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Store `arrays` and `header` as a file of the given kind, such as "net". Raises `AzasyncError` if that fails."""
    if sum(array.nbytes for array in arrays.values()) > MAX_FILE_BYTES - _MAX_HEADER_BYTES:
        raise AzasyncError(f"cannot write {path}: a {kind} file may have at most {MAX_FILE_BYTES >> 30} GB")
    # safetensors scrambles an array that is not contiguous.
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    text = json.dumps({**header, "kind": kind, "format": FORMAT_VERSION}, sort_keys=True)
    # One entry, because safetensors writes several in a random order.
    metadata = {"azasync": f"{_checksum(text, arrays)} {text}"}
    with _replacing(path) as new:
        new.touch()
        usual_mode = new.stat().st_mode
        try:  # Unlike `save`, this makes no copy of the arrays, and lets other threads run: a stop needs them.
            safetensors.numpy.save_file(arrays, new, metadata)
        except safetensors.SafetensorError as error:
            raise AzasyncError(f"cannot write {path}: {error}") from error
        new.chmod(usual_mode)


def read_arrays(path: Path, kind: str) -> tuple[dict[str, Any], Arrays]:
    """The header and arrays of a file of the given kind, once its checksum has been verified.

    Raises `DamagedFileError`, or `AzasyncError` for a file that is too large, too new or of another kind.
    """
    if path.stat().st_size > MAX_FILE_BYTES:
        raise AzasyncError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GB for a {kind} file")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            checksum, text = (file.metadata() or {})["azasync"].split(" ", 1)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise DamagedFileError(f"{path} is damaged, or is not an azasync {kind} file") from error
    if checksum != _checksum(text, arrays):
        raise DamagedFileError(f"{path} is damaged: its checksum does not match")
    header = json.loads(text)
    if (version := header.pop("format")) > FORMAT_VERSION:
        raise AzasyncError(f"{path} has format {version}, newer than this azasync reads: upgrade azasync")
    if (found := header.pop("kind")) != kind:
        raise AzasyncError(f"{path} is a {found} file, not a {kind} file")
    return header, arrays


def peek_header(path: Path) -> dict[str, Any] | None:
    """A file's header with its `kind`, unverified and without reading the arrays. None if it is unreadable."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            _checksum_text, text = (file.metadata() or {})["azasync"].split(" ", 1)
        return dict(json.loads(text))
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError, OSError):
        return None


def user_path(path: str | Path) -> Path:
    """A path as a user means it: a leading `~` is the home folder, unless the path exists as it is written."""
    return Path(path if os.path.exists(path) else os.path.expanduser(path))


def below(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays named "prefix/name", by their names."""
    return {name[len(prefix) + 1 :]: array for name, array in arrays.items() if name.startswith(f"{prefix}/")}


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Name `path` if a write fails: the system's error for a full disk names no file."""
    try:
        yield
    except OSError as error:
        raise AzasyncError(f"cannot write {path}: {error.strerror}") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` so that a crash or a full disk leaves either the old file or the new one."""
    with _replacing(path) as new:
        new.write_bytes(content)


def append_whole(path: Path, content: bytes) -> None:
    """Add all of `content` to a file, or else none of it and raise `AzasyncError`."""
    with writing_to(path), path.open("ab", buffering=0) as file:
        size = path.stat().st_size
        try:
            while content:
                content = content[file.write(content) :]
        except BaseException:
            if path.is_file():
                file.truncate(size)
            raise


def keep_aside(path: Path) -> Path:
    """Rename a file that is in the way, as in `net.kept1.safetensors`, and return its new path."""
    names = (path.with_stem(f"{path.stem}.kept{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))


def replace_file(new: Path, path: Path) -> None:
    """Move `new` into the place of `path`, or raise `OSError`. Windows must first wait for the file's readers."""
    deadline = time.monotonic() + READER_SECONDS
    while True:
        try:
            new.replace(path)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _WINDOWS_IN_USE or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def remove_partial(partial: Path) -> None:
    """Remove what a write that was cut short has left: the file or folder ".NAME.partial"."""
    if partial.is_dir():
        shutil.rmtree(partial)
    else:
        partial.unlink(missing_ok=True)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A path to write to, whose file takes the place of `path` once the block has ended and the disk has it."""
    partial = path.with_name(f".{path.name}.partial")  # A folder, since safetensors makes files beside its target.
    new = partial / "new"
    with writing_to(path):
        try:
            remove_partial(partial)
            partial.mkdir(parents=True)
            yield new
            with new.open("r+b") as file:
                os.fsync(file.fileno())
            replace_file(new, path)
        finally:
            remove_partial(partial)


def _checksum(text: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()
