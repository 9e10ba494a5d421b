"""Files of positions. They have a position a line, unless the game has `FileFormats` of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from azasync.errors import NotationError
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.support.text import numbered_lines, read_text

MAX_FILE_BYTES = 64 << 20
MAX_LINE = 10_000  # Characters.
MAX_BAD_START = 1_000  # A file that starts with this many bad records is of another kind.


@dataclass(frozen=True)
class Record:
    """A position from a file, and what the file says of it."""

    place: str
    position: Position
    name: str = ""
    best: tuple[int, ...] = ()  # Any of these moves solves it.
    avoid: tuple[int, ...] = ()
    ends_game: bool = True  # False for all positions of a recorded game but its last.
    mate: int | None = None  # Moves to the win that solves it, if no move is given. Negative for a loss.

    def is_solved_by(self, action: int | None, mate: int | None = None) -> bool | None:
        """Whether a search's move, and the distance of the mate that it proved, are right. None without a solution."""
        if self.best or self.avoid:
            return action not in self.avoid and (action in self.best or not self.best)
        if self.mate:
            return mate is not None and (0 < mate <= self.mate or self.mate <= mate < 0)
        return None


class FileWideError(NotationError):
    """A fault that a file will repeat in many records, such as its language. It is worth telling once."""


class FileFormats(ABC):
    """A second base class for a game whose files hold more than a position a line."""

    @abstractmethod
    def parse_record(self, text: str, place: str) -> Record:
        """The record on one line. Raises `NotationError` if it is bad."""

    @abstractmethod
    def parse_file(self, text: str, path: Path) -> Iterator[Record | NotationError]:
        """Each record in a file's text or, for a bad one, an error that gives its place."""


def read_records(game: Game, path: Path) -> Iterator[Record | NotationError]:
    """Every position in a file. A bad record comes as an error that gives its place, and the rest go on.

    A file with no good record gives a single error. Raises `AzasyncError` as `read_text` does.
    """
    text = read_text(path, MAX_FILE_BYTES, keep_stray_bytes=True)
    if isinstance(game, FileFormats):
        records = game.parse_file(text, path)
    else:
        records = line_records(path, numbered_lines(text), lambda line, place: parse_record(game, line, place))
    errors: list[NotationError] = []  # Held back until a good record shows that the file is of the right kind.
    for record in records:
        if isinstance(record, Record):
            yield from errors
            yield record
            yield from records
            return
        errors.append(record)
        if len(errors) == MAX_BAD_START:
            break
    if len(errors) > 1:
        which = f"first {len(errors):,}" if len(errors) == MAX_BAD_START else f"{len(errors):,}"
        yield NotationError(f"{errors[0]}; none of the file's {which} records can be read as {game.name}")
    else:
        yield from errors


def parse_record(game: Game, text: str, place: str = "") -> Record:
    """One position, and whatever the game lets follow it on its line. Raises `NotationError` if it is bad."""
    _check_length(text)
    if isinstance(game, FileFormats):
        return game.parse_record(text, place)
    return Record(place, game.parse_position(text.strip("`“”‘’")))  # noqa: RUF001


def line_records(
    path: Path, lines: Iterable[tuple[int, str]], parse: Callable[[str, str], Record]
) -> Iterator[Record | NotationError]:
    """`parse(line, place)` for each numbered line that is not a comment or a spreadsheet's empty row."""
    for number, raw_line in lines:
        line = raw_line.lstrip("\ufeff").replace("\x1a", "").strip()  # A byte-order mark, and the Ctrl-Z of DOS.
        if line.startswith("#") or not line.strip(",;\t").strip():
            continue
        place = f"{path}, line {number}"
        try:
            _check_length(line)
            yield parse(line, place)
        except NotationError as error:
            yield at_place(place, error)


def at_place(place: str, error: NotationError) -> NotationError:
    """The same kind of error, with `place` in front of its message."""
    return type(error)(f"{place}: {error}")


def _check_length(text: str) -> None:
    if len(text) > MAX_LINE:
        raise NotationError(f"a position is at most {MAX_LINE:,} characters long")
