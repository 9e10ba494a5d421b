"""Text from users, and for them."""

import os
import re
from pathlib import Path

from azasync.errors import AzasyncError

PACKED_SUFFIXES = (".gz", ".zst", ".bz2", ".xz")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")  # Text has none. Escape and DOS's Ctrl-Z pass.
_SAMPLE = 4096  # Characters that are enough to tell text from other data.


def read_text(path: Path, max_bytes: int) -> str:
    """The file as UTF-8. Stray bytes, as in a Latin-1 name or comment, become U+FFFD."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(max_bytes + 1)
    except OSError as error:
        raise AzasyncError(f"cannot read {path}: {error.strerror}") from error
    if len(text) > max_bytes:
        raise AzasyncError(f"{path} is larger than the limit of {max_bytes >> 10:,} KB")
    if "\0" in text:
        raise AzasyncError(f"{path} is not UTF-8 text (UTF-16, perhaps): save it as UTF-8")
    return text


def is_plain_text_file(path: Path) -> bool:
    """Whether UTF-8 can be added to the file, which need not exist yet, without spoiling it."""
    if path.suffix.lower() in (*PACKED_SUFFIXES, ".zip"):
        return False
    if not (path.is_file() and os.access(path, os.R_OK)):
        return True
    with path.open(encoding="utf-8", errors="replace") as file:
        return not _CONTROL_CHARACTER.search(file.read(_SAMPLE))


def duration(seconds: float) -> str:
    """A length of time as people say it."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 win" or "1,000 wins"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """Text from a file or a user, on one line and with nothing that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
