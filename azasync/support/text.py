"""Text from users, and for them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path
from typing import TextIO

from xopen import xopen

from azasync.errors import AzasyncError, ConfigError

PACKED_SUFFIXES = (".gz", ".zst", ".bz2", ".xz")
ASCII, NOT_UTF_8 = "ASCII", "an encoding other than UTF-8"
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")  # Text has none. Escape and DOS's Ctrl-Z pass.
_FOLDERS = re.compile(r"^((?:[^=/\\]*=)*).*[/\\]", re.DOTALL)  # After any `--flag=` or `key=`.
_SAMPLE = 4096  # Characters that are enough to tell text from other data.


@contextmanager
def open_text(path: Path, keep_stray_bytes: bool = False, encoding: str | None = None) -> Iterator[TextIO]:
    """Open a file for reading, as UTF-8 unless told otherwise, and unpack it if it is gzip, zstd, bzip2 or xz.

    A byte that is not UTF-8, such as 0xBD, becomes U+FFFD or, with `keep_stray_bytes`, the lone surrogate U+DCBD.
    Any failure inside the block is taken for the file's and raised as `AzasyncError`, so do nothing there but read.
    """
    errors = "surrogateescape" if keep_stray_bytes else "replace"
    try:
        with xopen(path, "rt", threads=0, encoding=encoding or "utf-8-sig", errors=errors) as file:
            yield file
    except Exception as error:  # Each decompressor has classes of its own.
        system_reason = error.strerror if isinstance(error, OSError) else None
        reason = system_reason or f"the archive is cut short or damaged ({error})"
        raise AzasyncError(f"cannot read {path}: {reason}") from error


def read_text(path: Path, max_bytes: int, keep_stray_bytes: bool = False) -> str:
    """All of a file, as `open_text` gives it.

    Raises `AzasyncError` if it cannot be read, is not text, or is longer than `max_bytes` when unpacked.
    """
    with open_text(path, keep_stray_bytes) as file:
        text = file.read(max_bytes + 1)
    if len(text) > max_bytes:
        limit = f"{max_bytes >> 20} MB" if max_bytes >> 20 else f"{max_bytes >> 10} KB"
        raise AzasyncError(f"{path} is larger than the limit of {limit} of text")
    if "\0" in text:
        raise AzasyncError(f"{path} is not UTF-8 text (UTF-16 or a zip file, perhaps): save it as UTF-8, or unzip it")
    return text


def mark_stray_bytes(text: str) -> str:
    """The text with U+FFFD in place of each byte that was not UTF-8, so that it can be shown and stored."""
    return re.sub("[\udc80-\udcff]", "\ufffd", text)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not empty, with its line break, after its number from 1."""
    number, counted_to = 1, 0
    for line in re.finditer(r".+\n?", text):
        number += text.count("\n", counted_to, line.start())
        counted_to = line.start()
        yield number, line[0]


def is_plain_text_file(path: Path) -> bool:
    """Whether ASCII text can be added to the file, which need not exist yet, without spoiling it."""
    if path.suffix.lower() in (*PACKED_SUFFIXES, ".zip"):
        return False
    if not (path.is_file() and os.access(path, os.R_OK)):
        return True
    with path.open(encoding="utf-8", errors="replace") as file:
        return not _CONTROL_CHARACTER.search(file.read(_SAMPLE))


def encoding_of(lines: Iterable[bytes]) -> str:
    """Whether text is in `ASCII`, in "UTF-8" or `NOT_UTF_8`. ASCII text can be joined with either of the others."""
    found = ASCII
    for line in filterfalse(bytes.isascii, lines):
        try:
            line.decode()
        except UnicodeDecodeError:
            return NOT_UTF_8
        found = "UTF-8"
    return found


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


def first_line(error: Exception) -> str:
    """What a library's error says before its advice and its stack."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def parse_assignments(
    assignments: Iterable[str] | None, form: str = "a setting is written KEY=VALUE"
) -> dict[str, str]:
    """Read `KEY=VALUE` pairs, whose values stay text. Raises `ConfigError`, which starts with `form`."""
    pairs = [assignment.partition("=") for assignment in assignments or ()]
    for key, equals, value in pairs:
        if not (equals and key.strip()):
            raise ConfigError(f"{form}, not {(key + equals + value)[:40]!r}")
    return {key.strip(): value.strip().strip("\"'") for key, _, value in pairs}


def without_folders(command: str) -> str:
    """A command line in which each path is cut down to its last name."""
    if not re.search(r"[/\\]", command):
        return command
    return shlex.join(_FOLDERS.sub(r"\1", word.rstrip("/\\")) for word in shlex.split(command))
