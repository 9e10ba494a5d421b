"""EPD: a line with a FEN and then operations, such as `bm Qg6; id "WAC.001";`."""

import re

import chess

from azasync.errors import NotationError
from azasync.games.chess.notation import QUOTES, parse_fen, to_action, to_position
from azasync.games.chess.san import foreign_letter_error, parse_move
from azasync.games.game import Game
from azasync.games.records import Record
from azasync.support.text import mark_stray_bytes

BOARD = re.compile(r"(?:/[1-8pnbrqkPNBRQK]{1,8}){7}")  # All of a FEN's ranks but the first.
_FEN_AND_OPERATIONS = re.compile(r"((?:\S+\s+){3}[^\s;]+(?:\s+\d+(?=[\s;]|$)){0,2})(.*)")
_OPERATION = re.compile(r'(?:"[^"]*"|[^;])+')
_MATE_COUNT = re.compile(r"[#M]?([-+]?\d{1,4})")
_ROMANCE_SOLUTION = re.compile(r" [ab]m +[ACDFT]x?[a-h]")


def parse_epd(game: Game, text: str, place: str, r_may_be_king: bool = False) -> Record:
    """The record of an EPD line, or of any text that `game.parse_position` reads.

    With `r_may_be_king`, a rook's move that the king could also make is refused: see `has_romance_letters`.
    Raises `NotationError` if the position or a solution is bad.
    """
    if text and text[0] in QUOTES:
        text = text.strip(QUOTES).replace('""', '"')  # A spreadsheet doubles the quotes inside a quoted cell.
    fields = _FEN_AND_OPERATIONS.fullmatch(text)
    has_move_list = "moves" in text.partition('"')[0].split()
    if not fields or has_move_list:
        return Record(place, game.parse_position(text))

    board = parse_fen(fields[1])
    operations = _operations(fields[2])
    clock = operations.get("hmvc", board.halfmove_clock)
    move_number = operations.get("fmvn", board.fullmove_number)
    board = parse_fen(f"{board.epd()} {clock} {move_number}", board.chess960)
    position = to_position(game, board)

    def actions(opcode: str) -> tuple[int, ...]:
        words = operations.get(opcode, "").replace(",", " ").split()
        moves = [word for word in words if not _is_mate_count(word) and word not in ("ep", "e.p.")]
        if r_may_be_king:
            _check_rook_moves(board, moves)
        return tuple(to_action(position.state, parse_move(board, move)) for move in moves)

    name = mark_stray_bytes(operations.get("id", ""))
    return Record(place, position, name, actions("bm"), actions("am"), mate=_mate_count(operations))


def has_romance_letters(text: str) -> bool:
    """Whether a file gives solutions in Spanish, French, Italian or Portuguese, in all of which R is the king."""
    return bool(_ROMANCE_SOLUTION.search(text))


def _operations(text: str) -> dict[str, str]:
    """The operands by their opcode."""
    operations = {}
    for operation in _OPERATION.findall(text):
        if BOARD.search(operation.partition('"')[0]):
            raise NotationError("there are two positions on this line")
        if words := operation.split(maxsplit=1):
            operands = "".join(words[1:]).strip().strip(QUOTES)
            operations[words[0].lower()] = operands
    return operations


def _is_mate_count(word: str) -> bool:
    return word[0] in "#M" and bool(_MATE_COUNT.fullmatch(word))


def _mate_count(operations: dict[str, str]) -> int | None:
    """The moves to mate that `bm #2` or `dm 2` gives."""
    words = [*filter(_is_mate_count, operations.get("bm", "").replace(",", " ").split()), operations.get("dm", "")]
    count = _MATE_COUNT.fullmatch(words[0])
    return int(count[1]) if count else None


def _check_rook_moves(board: chess.Board, moves: list[str]) -> None:
    king_moves = board.generate_legal_moves(from_mask=board.kings)
    king_targets = [chess.square_name(move.to_square) for move in king_moves]
    for move in moves:
        if move.startswith("R") and move.lstrip("Rx")[:2] in king_targets:
            raise foreign_letter_error(move)
