"""Cutting a PGN file into pieces of whole games, which several processes can then read at once."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from azasync.errors import AzasyncError
from azasync.games.chess.files.pgn_game import PgnGame
from azasync.games.chess.files.pgn_reader import GAME_START, read_games
from azasync.support.text import numbered_lines, open_text

PIECE_CHARACTERS = 1 << 16
MAX_PIECE_CHARACTERS = 1 << 22  # Text in which no game ends for this long is cut anywhere.
_RESULT_ENDINGS = ("1-0", "0-1", "1/2", "½", "*")
_FIRST_TAG = re.compile(r"\W*\[Event\s")


class Piece(NamedTuple):
    """Some games of a file, as text."""

    text: str
    lines_before: int
    bytes_read: int  # Of the file as it is on disk, up to about the end of this piece.

    def games(self) -> Iterator[PgnGame]:
        """The games, each with its line in the whole file."""
        return read_games((self.lines_before + number, line) for number, line in numbered_lines(self.text))


def read_pieces(path: Path) -> Iterator[Piece]:
    """The file, piece by piece. Raises `AzasyncError` if it is not text, or at the place where it cannot be read."""
    for piece in _cut(path):
        if "\0" in piece.text and not piece.lines_before:
            remedy = "save it as UTF-8, or unzip it"
            raise AzasyncError(f"{path} is not UTF-8 text (UTF-16 or a zip file, perhaps): {remedy}")
        yield piece


def _cut(path: Path) -> Iterator[Piece]:
    lines_before = 0
    next_start = ""
    with open_text(path, keep_stray_bytes=True) as file:
        while text := next_start + file.read(PIECE_CHARACTERS):
            text, next_start = _read_to_next_game(file, text)
            yield Piece(text, lines_before, os.lseek(file.fileno(), 0, os.SEEK_CUR))
            lines_before += text.count("\n")


def _read_to_next_game(file: TextIO, text: str) -> tuple[str, str]:
    """`text` with the rest of its last game, and the first line of the game after that."""
    lines = [text + file.readline(MAX_PIECE_CHARACTERS)]
    size = len(lines[0])
    last_words = lines[0].rstrip()
    has_tags = "[" in text
    while size < MAX_PIECE_CHARACTERS and (line := file.readline(MAX_PIECE_CHARACTERS)):
        # A comment may cite a result and then a first move. So where games have tags, only a tag starts one.
        may_start = GAME_START.match(line) and ("[" in line or not has_tags)
        if (may_start and last_words.endswith(_RESULT_ENDINGS)) or _starts_tags(line, last_words):
            return "".join(lines), line
        lines.append(line)
        size += len(line)
        last_words = line.rstrip() or last_words
    return "".join(lines), ""


def _starts_tags(line: str, last_words: str) -> bool:
    """Whether `line` is the usual first tag of a game, and follows no other tag."""
    return bool(_FIRST_TAG.match(line)) and not last_words.endswith("]")
