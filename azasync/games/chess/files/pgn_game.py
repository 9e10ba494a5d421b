"""One game as a PGN records it, and the check that its moves were played."""

from dataclasses import dataclass, field
from typing import NamedTuple

import chess

from azasync.errors import NotationError
from azasync.games.chess.files.pgn_tokens import Token
from azasync.games.chess.notation import parse_fen
from azasync.games.chess.san import parse_move, starts_another_move
from azasync.games.chess.variants import names_chess960
from azasync.support.text import mark_stray_bytes


class WrittenMove(NamedTuple):
    """A move of the main line, still as text."""

    text: str
    number: int | None  # The move number in front of it.
    is_marked_blacks: bool  # By dots after the number, as in `12...`.
    ends_text: bool  # If so, the file may have been cut inside it.


@dataclass
class PgnGame:
    """A game's tags, result and main line. Only `board` plays the moves, so choosing games by tag is cheap."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)  # With any bytes that were not UTF-8, to be written back.
    moves: list[WrittenMove] = field(default_factory=list)
    result: int | None = None  # For White: 1, 0 or -1. None if it is not known.
    has_null_move: bool = False  # If so, `moves` stops before it.
    problem: str | None = None  # What is wrong with the text, apart from its moves.
    tokens: list[Token] = field(default_factory=list)  # All of its text, if it was read with `keeps_notes`.

    def tag(self, name: str) -> str:
        """The value of a tag, whatever the case of its name, or "" if the game lacks it."""
        return mark_stray_bytes(next((value for key, value in self.tags.items() if key.lower() == name.lower()), ""))

    def board(self) -> chess.Board:
        """The last position, with the main line as its move stack. Raises `NotationError` if the game is bad."""
        is_chess960 = names_chess960(self.tag("Variant"))
        if self.problem:
            raise NotationError(self.problem)
        board = parse_fen(self.tag("FEN") or "startpos", is_chess960 or None)
        shift = self._shift_of_numbers(board)
        for written in self.moves:
            number = board.fullmove_number + shift
            if written.number not in (None, number):
                raise NotationError(f"move {written.number} stands where move {number} is due: moves are lost or added")
            if written.is_marked_blacks and board.turn == chess.WHITE:
                raise NotationError(f"White's move {number} is missing")
            try:
                board.push(_read_move(board, written))
            except NotationError as error:
                raise type(error)(f"at move {number}, {error}") from None
        return board

    def _shift_of_numbers(self, start: chess.Board) -> int:
        """How far the written move numbers run ahead of the FEN's. Studies often start either one again at 1."""
        if not self.tag("FEN"):
            return 0
        for ply, written in enumerate(self.moves[:2]):
            if written.number is not None:
                due = (start.ply() + ply) // 2 + 1
                return written.number - due if written.number <= 1 or start.fullmove_number == 1 else 0
        return 0


def _read_move(board: chess.Board, written: WrittenMove) -> chess.Move:
    move = parse_move(board, written.text)
    if written.ends_text and starts_another_move(board, written.text, move):
        raise NotationError(f"the file ends in {written.text!r}, which may be half a move: if not, add the result or *")
    return move
