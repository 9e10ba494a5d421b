"""Cutting a PGN file into chunks of whole games, which several processes can then read at once."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from azasync.errors import AzasyncError
from azasync.games.chess.files.pgn_game import PgnGame
from azasync.games.chess.files.pgn_reader import GAME_START, read_games
from azasync.support.text import numbered_lines, open_text

CHUNK_CHARACTERS = 1 << 16
MAX_CHUNK_CHARACTERS = 1 << 22  # Text in which no game ends for this long is cut anywhere.
_RESULT_ENDINGS = ("1-0", "0-1", "1/2", "½", "*")
_FIRST_TAG = re.compile(r"\W*\[Event\s")


class Chunk(NamedTuple):
    """Some games of a file, as text."""

    text: str
    lines_before: int
    bytes_read: int  # Of the file as it is on disk, up to about the end of this chunk.

    def games(self, keeps_notes: bool = False) -> Iterator[PgnGame]:
        """The games, each with its line in the whole file."""
        lines = ((self.lines_before + number, line) for number, line in numbered_lines(self.text))
        return read_games(lines, keeps_notes)


def read_chunks(path: Path, encoding: str | None = None) -> Iterator[Chunk]:
    """The file, chunk by chunk. Raises `AzasyncError` if it is not text, or at the place where it cannot be read."""
    for chunk in _cut(path, encoding):
        if "\0" in chunk.text and not chunk.lines_before:
            remedy = "save it as UTF-8, or unzip it"
            raise AzasyncError(f"{path} is not UTF-8 text (UTF-16 or a zip file, perhaps): {remedy}")
        yield chunk


def _cut(path: Path, encoding: str | None) -> Iterator[Chunk]:
    """If the file breaks off, the whole games before that place still come, and then the error."""
    lines: list[str] = []
    lines_before = size = 0
    is_tagged = False
    try:
        with open_text(path, keep_stray_bytes=True, encoding=encoding) as file:
            while line := file.readline(MAX_CHUNK_CHARACTERS):
                if size > CHUNK_CHARACTERS and (size >= MAX_CHUNK_CHARACTERS or _starts_game(line, lines, is_tagged)):
                    bytes_read = os.lseek(file.fileno(), 0, os.SEEK_CUR) if path.is_file() else 0  # Not in a pipe.
                    yield (chunk := Chunk("".join(lines), lines_before, bytes_read))
                    lines_before += chunk.text.count("\n")
                    lines, size, is_tagged = [], -len(line), False
                lines.append(line)
                size += len(line)
                is_tagged = is_tagged or "[" in line
    except AzasyncError:
        while lines and not _last_words(lines).endswith(_RESULT_ENDINGS):
            lines.pop()
        if lines:
            yield Chunk("".join(lines), lines_before, path.stat().st_size)
        raise
    if lines:
        yield Chunk("".join(lines), lines_before, path.stat().st_size)


def _starts_game(line: str, before: list[str], is_tagged: bool) -> bool:
    # A comment may cite a result and then a first move. So where games have tags, only a tag starts one.
    if not GAME_START.match(line) or (is_tagged and "[" not in line):
        return False
    return _last_words(before).endswith(_RESULT_ENDINGS) or _starts_tags(line, _last_words(before))


def _last_words(lines: list[str]) -> str:
    return next((line.rstrip() for line in reversed(lines) if line.strip()), "")


def _starts_tags(line: str, last_words: str) -> bool:
    """Whether `line` is the usual first tag of a game, and follows no other tag."""
    return bool(_FIRST_TAG.match(line)) and not last_words.endswith("]")
