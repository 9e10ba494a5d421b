"""The Lichess puzzle CSV. A row's first move is the opponent's, and the solution starts with the second."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import chess

from azasync.errors import NotationError
from azasync.games.chess.files.epd import BOARD
from azasync.games.chess.notation import parse_fen, to_action, to_position
from azasync.games.chess.san import parse_move
from azasync.games.game import Game
from azasync.games.records import MAX_LINE, Record
from azasync.support.text import mark_stray_bytes

_DELIMITERS = ",;\t|"
_FIRST_COLUMNS = ["puzzleid", "fen", "moves"]  # Of a file without its header.
_TELLING_COLUMNS = {"puzzleid", "rating", "themes"}  # Other tables have FEN and Moves too, with another meaning.
_UCI_MOVES = re.compile(r"(?:[a-h][1-8][a-h][1-8][qrbn]?\s*){2,}")


@dataclass(frozen=True)
class PuzzleTable:
    """How one file lays out its puzzles."""

    delimiter: str
    columns: list[str]
    header_line: int  # 0 if there is no header.

    @classmethod
    def find(cls, first_lines: Iterable[tuple[int, str]]) -> Self | None:
        """The layout that a file's first numbered lines show, or None if they are not from a file of puzzles."""
        for number, line in first_lines:
            for delimiter in _DELIMITERS:
                cells = _cells(line[:MAX_LINE], delimiter)
                names = _as_names(cells)
                if {"fen", "moves"} <= set(names) and _TELLING_COLUMNS & set(names):
                    return cls(delimiter, names, number)
                if len(cells) >= 3 and BOARD.search(cells[1]) and _UCI_MOVES.fullmatch(cells[2]):
                    return cls(delimiter, _FIRST_COLUMNS, 0)
        return None

    def holds_puzzle(self, number: int, line: str) -> bool:
        """False for the header, a title above it, and the header again where files were joined."""
        cells = _cells(line[:MAX_LINE], self.delimiter)
        return number > self.header_line and any(cells) and "fen" not in _as_names(cells)

    def parse_row(self, game: Game, line: str, place: str) -> Record:
        """The position after the opponent's move, and the move that solves it. Raises `NotationError` if it is bad."""
        row = dict(zip(self.columns, _cells(line, self.delimiter), strict=False))
        moves = row.get("moves", "").split()
        if not row.get("fen") or len(moves) < 2:
            raise NotationError("a puzzle needs a FEN and at least two moves: the opponent's, and the answer")
        board = parse_fen(row["fen"])
        board.push(parse_move(board, moves[0]))
        position = to_position(game, board)
        best = tuple(to_action(position.state, move) for move in _solutions(board, parse_move(board, moves[1])))
        return Record(place, position, mark_stray_bytes(row.get("puzzleid", "")), best)


def _cells(line: str, delimiter: str) -> list[str]:
    row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _as_names(cells: list[str]) -> list[str]:
    """A header's cells, so that `PuzzleId` and `puzzle_id` are the same."""
    return [re.sub("[^a-z]", "", cell.lower()) for cell in cells]


def _solutions(board: chess.Board, answer: chess.Move) -> list[chess.Move]:
    """The answer or, if it mates, every mate, as Lichess has it."""
    if not _mates(board, answer):
        return [answer]
    return [move for move in board.legal_moves if _mates(board, move)]


def _mates(board: chess.Board, move: chess.Move) -> bool:
    return board.san(move).endswith("#")
