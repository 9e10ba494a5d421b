"""Tells the kinds of chess file apart, and gives each one's positions as records."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from azasync.errors import NotationError
from azasync.games.chess.files.epd import BOARD, has_romance_letters, parse_epd
from azasync.games.chess.files.pgn_reader import GAME_START, read_games
from azasync.games.chess.files.puzzles import PuzzleTable
from azasync.games.chess.notation import to_position
from azasync.games.game import Game
from azasync.games.records import Record, at_place, line_records
from azasync.support.text import numbered_lines

_HEAD_LINES = 20  # A file shows its kind within so many lines.


def chess_records(game: Game, text: str, path: Path) -> Iterator[Record | NotationError]:
    """The records of a PGN, of the Lichess puzzle CSV, or of FEN or EPD lines."""
    head = list(islice(numbered_lines(text), _HEAD_LINES))
    lines = numbered_lines(text)
    if table := PuzzleTable.find(head):
        rows = (line for line in lines if table.holds_puzzle(*line))
        return line_records(path, rows, partial(table.parse_row, game))
    if _is_pgn(path, [line for _, line in head]):
        return _pgn_records(game, path, lines)
    return line_records(path, lines, partial(parse_epd, game, r_may_be_king=has_romance_letters(text)))


def _is_pgn(path: Path, head: list[str]) -> bool:
    """The first line that shows a kind decides. If none does, the file's name decides."""
    for line in head:
        if GAME_START.match(line):
            return True
        if BOARD.search(line):
            return False
    return ".pgn" in map(str.lower, path.suffixes)


def _pgn_records(game: Game, path: Path, lines: Iterator[tuple[int, str]]) -> Iterator[Record | NotationError]:
    for number, recorded in enumerate(read_games(lines), 1):
        place = f"{path}, game {number} (line {recorded.line})"
        try:
            end = to_position(game, recorded.board())
        except NotationError as error:
            yield at_place(place, error)
            continue
        for ply, position in enumerate(end.history()):
            note = ", before a null move" if position is end and recorded.has_null_move else ""
            yield Record(f"{place}, ply {ply}{note}", position, ends_game=position is end)
