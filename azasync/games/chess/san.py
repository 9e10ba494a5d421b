"""Reading one chess move, as programs write it and as people type or print it."""

import re
from contextlib import suppress

import chess

from azasync.errors import NotationError
from azasync.games.records import FileWideError

# Books and word processors have signs of their own. Those from U+DC80 up are the same signs as single bytes,
# which is how a PGN in its standard's Latin-1 holds them.
DASHES = "\u2010\u2011\u2012\u2013\u2014\u2212\udc96\udc97"
NO_BREAK_SPACES = "\xa0\udca0"
#: For `str.translate`: from printed signs to those of the keyboard.
PLAIN_SIGNS = str.maketrans(
    dict(zip("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, strict=True))
    | dict.fromkeys("♙♟\ufe0e\ufe0f", "")
    | dict.fromkeys(DASHES, "-")
    | dict.fromkeys(NO_BREAK_SPACES, " ")
    | dict.fromkeys("\xd7\udcd7", "x")
    | dict.fromkeys("†‡\udc86\udc87", "+")
)
#: For each English piece letter, what other languages of the Latin alphabet write for it.
_FOREIGN_LETTERS = {"Q": "DHV", "R": "TVW", "B": "AFGLS", "N": "CHJPS"}
_LETTER_AND_REST = re.compile(r"([A-Z]|[^\x00-\x7f]{1,2})([a-h]?[1-8]?[a-h][1-8])")
_PROMOTION_AND_LETTER = re.compile(r"([a-h]?[27]?[a-h][18])([A-Z])")


def parse_move(board: chess.Board, text: str) -> chess.Move:
    """A legal move in SAN or UCI, in any usual spelling: `nf3`, `♘f3`, `0-0`, `e2-e4`, `e8=Q`, `e8`, `exd6ep`.

    Raises `NotationError` if the text names no legal move or several, or has another language's piece letter.
    """
    with suppress(ValueError):  # Exact SAN, which is most of what files hold, is read several times as fast.
        if move := board.parse_san(text):
            return move
    typed = _bare(text)
    if _has_foreign_letter(board, typed):
        raise foreign_letter_error(text)
    matches = _matches(board, typed)
    if not matches:
        raise NotationError(f"{text!r} is not a legal move")
    if len(matches) > 1:
        raise NotationError(f"{text!r} could be {' or '.join(sorted(map(board.san, matches)))}")
    return matches[0]


def foreign_letter_error(move: str) -> FileWideError:
    """The error for a move such as the German `Sf3`."""
    return FileWideError(f"{move!r} seems to have a piece letter of another language: use the English K, Q, R, B and N")


def starts_another_move(board: chess.Board, text: str, move: chess.Move) -> bool:
    """Whether `text`, which reads as `move`, is also how another legal move begins, as `O-O` begins `O-O-O`."""
    if text.endswith(("+", "#")):
        return False
    typed = _bare(text)
    others = (other for other in board.legal_moves if other != move)
    return any(spelling.startswith(typed) for other in others for spelling in _spellings(board, other))


def _has_foreign_letter(board: chess.Board, typed: str) -> bool:
    """Whether the move is legal with its letter translated. Spanish `Cxd4` must not pass for the pawn's `cxd4`."""
    if parts := _LETTER_AND_REST.fullmatch(typed):
        letter, rest = parts.groups()
        pieces = _in_english(letter)
        return any(_matches(board, piece + rest) for piece in pieces)
    if parts := _PROMOTION_AND_LETTER.fullmatch(typed):
        pawn_move, letter = parts.groups()
        return any(_matches(board, pawn_move + piece) for piece in _in_english(letter))
    return False


def _in_english(letter: str) -> list[str]:
    """The English piece letters that `letter` may be a translation of."""
    if not letter.isascii():
        return list("KQRBN")
    return [piece for piece, translations in _FOREIGN_LETTERS.items() if letter in translations]


def _matches(board: chess.Board, typed: str) -> list[chess.Move]:
    """The legal moves that have the bare spelling `typed`."""
    squares = re.findall("[a-h][1-8]", typed.lower())  # The last is the target. Castling names none.
    targets = chess.BB_SQUARES[chess.parse_square(squares[-1])] if squares else chess.BB_ALL
    moves = [move for move in board.legal_moves if chess.BB_SQUARES[move.to_square] & targets]
    spellings = {move: _spellings(board, move) for move in moves}
    # Case decides only where it must: `bc4` is the pawn's capture and `Bc4` the bishop's move.
    exact = [move for move in moves if typed in spellings[move]]
    return exact or [move for move in moves if typed.lower() in map(str.lower, spellings[move])]


def _spellings(board: chess.Board, move: chess.Move) -> set[str]:
    """Each bare way to write a legal move."""
    spellings = {_bare(board.san(move)), _bare(board.lan(move)), move.uci()}
    piece = board.piece_type_at(move.from_square)
    if piece and piece != chess.PAWN:
        letter = chess.piece_symbol(piece).upper()
        source = chess.square_name(move.from_square)
        target = chess.square_name(move.to_square)
        spellings |= {letter + hint + target for hint in ("", *source)}  # No hint, the file or the rank.
    if move.promotion == chess.QUEEN:
        spellings |= {spelling[:-1] for spelling in spellings}
    return spellings


def _bare(text: str) -> str:
    """A move without the signs that do not tell it from other moves."""
    plain = text.translate(PLAIN_SIGNS).replace("0", "O")
    return re.sub(r"e\.?p\.?|[-xX:=/()+#!?\s]", "", plain)
