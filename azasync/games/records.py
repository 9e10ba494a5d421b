"""Files of positions: a position a line, which for chess is FEN or EPD, or PGN."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from azasync.errors import NotationError
from azasync.games.chess import Chess
from azasync.games.chess.notation import QUOTES, parse_fen, parse_move, to_action
from azasync.games.chess.pgn_reader import is_pgn, read_games
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.support.text import read_text

MAX_FILE_BYTES = 64 << 20
MAX_LINE = 10_000  # Characters.
_EPD = re.compile(r"((?:\S+\s+){3}[^\s;]+(?:\s+\d+(?=[\s;]|$)){0,2})(.*)")
_OPERATION = re.compile(r'(?:"[^"]*"|[^;])+')


@dataclass(frozen=True)
class Record:
    """A position from a file, and what the file says of it."""

    place: str
    position: Position
    name: str = ""
    best: tuple[int, ...] = ()  # Any of these moves solves it.
    avoid: tuple[int, ...] = ()
    ends_game: bool = True  # False for all positions of a PGN game but its last.

    def is_solved_by(self, action: int | None) -> bool | None:
        """None if the file gives no solution."""
        if not (self.best or self.avoid):
            return None
        return action not in self.avoid and (action in self.best or not self.best)


def read_records(game: Game, path: Path) -> Iterator[Record | NotationError]:
    """Every position in the file. A bad record comes as an error that gives its place, and the rest go on."""
    text = read_text(path, MAX_FILE_BYTES)
    if isinstance(game, Chess) and (path.suffix.lower() == ".pgn" or is_pgn(text)):
        yield from _pgn_records(game, path, text)
        return
    for number, line in enumerate(text.split("\n"), 1):
        line, place = line.lstrip("\ufeff").strip(), f"{path}, line {number}"
        if line and not line.startswith("#"):
            try:
                yield parse_record(game, line, place)
            except NotationError as error:
                yield NotationError(f"{place}: {error}")


def parse_record(game: Game, text: str, place: str = "") -> Record:
    """One position, which for chess may be followed by EPD operations."""
    if len(text) > MAX_LINE:
        raise NotationError(f"a position is at most {MAX_LINE:,} characters long")
    if text and text[0] in QUOTES:
        text = text.strip(QUOTES)
    fields = _EPD.fullmatch(text) if isinstance(game, Chess) else None
    if not isinstance(game, Chess) or not fields or "moves" in text.partition('"')[0].split():
        return Record(place, game.parse_position(text))
    board, operations = parse_fen(fields[1]), _operations(fields[2])
    counters = operations.get("hmvc", board.halfmove_clock), operations.get("fmvn", board.fullmove_number)
    board = parse_fen("{} {} {}".format(board.epd(), *counters))
    position = game.position_of(board)
    best, avoid = (
        tuple(to_action(position.state, parse_move(board, move)) for move in operations.get(key, "").split())
        for key in ("bm", "am")
    )
    return Record(place, position, operations.get("id", ""), best, avoid)


def _operations(text: str) -> dict[str, str]:
    operations = {}
    for operation in _OPERATION.findall(text):
        if re.search(r"/\S+/\S+/\S+/\S+/", operation.partition('"')[0]):
            raise NotationError("there are two positions on this line")
        if words := operation.split(maxsplit=1):
            operations[words[0].lower()] = "".join(words[1:]).strip().strip(QUOTES).replace(",", " ")
    return operations


def _pgn_records(game: Chess, path: Path, text: str) -> Iterator[Record | NotationError]:
    for number, (line, board, problem) in enumerate(read_games(text), 1):
        place = f"{path}, game {number} (line {line})"
        if problem:
            yield NotationError(f"{place}: {problem}")
            continue
        history = game.position_of(board).history()
        for ply, position in enumerate(history):
            yield Record(f"{place}, ply {ply}", position, ends_game=position is history[-1])
