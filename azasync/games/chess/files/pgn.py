"""Writing chess games as PGN. `pgn_reader` reads them."""

import datetime
import os
from collections.abc import Mapping
from pathlib import Path

import chess.pgn

from azasync.errors import ConfigError
from azasync.games.chess.notation import to_game_board
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.support.storage import append_whole
from azasync.support.text import ASCII, NOT_UTF_8, encoding_of, is_plain_text_file, printable

RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1", None: "*"}  # By White's result.


def game_text(end: Position, tags: Mapping[str, str]) -> str:
    """The PGN of the game that led to `end`, with a final line break.

    `Date` is today unless `tags` gives it. `Result` is read from the board unless `tags` gives it.
    """
    game = chess.pgn.Game.from_board(to_game_board(end))
    game.headers["Date"] = f"{datetime.date.today():%Y.%m.%d}"
    for name, value in tags.items():
        game.headers[name] = printable(value)
    return game.accept(chess.pgn.StringExporter()) + "\n"


def check_pgn_file(path: Path, game: Game) -> None:
    """Raise `ConfigError` if games could not be added to `path`. Call it before playing, so that none is lost."""
    if game.name != "chess":
        raise ConfigError(f"PGN is for chess, not for {game.name}")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ConfigError(f"cannot write games to {path}: give another file with --pgn")
    if not is_plain_text_file(path):
        raise ConfigError(
            f"cannot add games to {path}, since it is not plain UTF-8 text (compressed or UTF-16, perhaps):"
            " give another file with --pgn"
        )


def append_game(
    path: Path,
    end: Position,
    white: str,
    black: str,
    event: str,
    number: int,
    result: str,
    more_tags: Mapping[str, str] = {},
) -> None:
    """Add the game that led to `end` to a PGN file. `more_tags` are such as TimeControl and Termination.

    Raises `ConfigError` as `check_pgn_file` does, and `AzasyncError` if the write fails.
    """
    check_pgn_file(path, end.game)
    tags = {"Event": event, "Round": str(number), "White": white, "Black": black, "Result": result, **more_tags}
    text = game_text(end, tags)
    if not text.isascii() and _encoding_of_file(path) == NOT_UTF_8:  # A player's name is not worth losing the game for.
        text = text.encode("ascii", "replace").decode()
    append_text(path, text)


def append_text(path: Path, text: str) -> None:
    """Add one game's text to a file, whole or not at all. Bytes that were not UTF-8 go back as they came.

    Raises `ConfigError` if the file would then be in two encodings.
    """
    content = text.encode(errors="surrogateescape")
    if (new := encoding_of([content])) != ASCII and (old := _encoding_of_file(path)) not in (ASCII, new):
        raise ConfigError(f"cannot add a game in {new} to {path}, which is in {old}: give another file with --pgn")
    append_whole(path, (b"\n" if path.is_file() and path.stat().st_size else b"") + content)


def _encoding_of_file(path: Path) -> str:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return ASCII
    with path.open("rb") as file:
        return encoding_of(file)
