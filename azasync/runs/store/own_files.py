"""Telling a run's files from a user's that have the same names."""

import json
import re
from itertools import islice
from pathlib import Path

from azasync.support.ownership import PICTURE_SEALS, is_sealed
from azasync.support.storage import peek_header

_LINES_READ = 5
_LONGEST_LINE = 1 << 20


def is_own_log(path: Path) -> bool:
    """Whether `log.jsonl` is a journal."""
    return _has_lines_with(path, {"event", "timestamp", "seconds", "positions"})


def is_own_sample(path: Path) -> bool:
    """Whether `games.jsonl` is a sample of self-play."""
    return _has_lines_with(path, {"number", "seconds", "result", "actions"})


def is_own_picture(path: Path) -> bool:
    """Whether a picture is just as `save_figure` wrote it."""
    return is_sealed(path, PICTURE_SEALS[path.suffix.lower()])


def is_own_events(path: Path) -> bool:
    """Whether a TensorBoard file is a journal's. Other programs put their host's name after the time."""
    return bool(re.fullmatch(r"events\.out\.tfevents\.\d+\.\d{3}", path.name))


def is_own_snapshot(path: Path) -> bool:
    """Whether a file in `nets/` is a net that is named for its own seconds of training."""
    header = peek_header(path) or {}
    return header.get("kind") == "net" and int(header["provenance"]["seconds"]) == int(path.stem)


def _has_lines_with(path: Path, keys: set[str]) -> bool:
    """Whether one of a file's first lines is a JSON object with these keys. An empty file has nothing to lose."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        lines = list(islice(iter(lambda: file.readline(_LONGEST_LINE), b""), _LINES_READ))
    return not lines or any(keys <= _keys_of(line) for line in lines)


def _keys_of(line: bytes) -> set[str]:
    try:
        entry = json.loads(line)
    except ValueError:
        return set()
    return set(entry) if isinstance(entry, dict) else set()
