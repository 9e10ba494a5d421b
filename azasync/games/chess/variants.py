"""Refusing Chess960 and other variants, whose games would be misread under the standard rules."""

import re

import chess

from azasync.errors import NotationError

_STANDARD = ("", "standard", "chess", "normal", "classical", "from position")
_CHESS960 = re.compile(r"960|fischer|freestyle|\bfrc?\b")


def check_variant(name: str) -> None:
    """Raise `NotationError` unless a PGN's Variant tag means standard chess."""
    if _CHESS960.search(name.lower()):
        raise NotationError("Chess960 is not supported, and this game's Variant tag names it")
    if name.lower() not in _STANDARD:
        raise NotationError(f"the variant {name[:40]!r} is not standard chess")


def check_castling(board: chess.Board, rights: str) -> None:
    """Raise `NotationError` if `rights`, the castling field of the board's FEN, is from Chess960."""
    if _is_chess960(board, rights):
        raise NotationError(f"Chess960 is not supported, and the castling rights {rights} are from Chess960 here")


def _is_chess960(board: chess.Board, rights: str) -> bool:
    letters = set(rights.lower())
    if letters & set("bcdefg"):  # The file of a rook that is in no corner.
        return True
    if not board.has_chess960_castling_rights():
        return False
    # KQkq is also what people leave in an ordinary FEN after a king or a rook has moved.
    return bool(letters & set("ah")) or (len(rights) == 4 and _is_shuffled_setup(board))


def _is_shuffled_setup(board: chess.Board) -> bool:
    """Whether kings and rooks stand as Chess960 sets them up, and as an ordinary game would hardly leave them."""
    kings = board.kings & chess.BB_BACKRANKS
    rooks = board.castling_rights & board.rooks
    sides_mirror = kings == chess.flip_vertical(kings) and rooks == chess.flip_vertical(rooks)
    if not sides_mirror or rooks.bit_count() != 4:
        return False
    has_full_rank = any(board.occupied & rank == rank for rank in (chess.BB_RANK_1, chess.BB_RANK_8))
    kings_and_rooks_differ = not kings & chess.BB_FILE_E and rooks != chess.BB_CORNERS
    return has_full_rank or kings_and_rooks_differ
