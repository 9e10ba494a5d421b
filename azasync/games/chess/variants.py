"""Telling Chess960 from ordinary chess, and refusing other variants, whose games would be misread."""

import functools
import logging
import re

import chess

from azasync.errors import NotationError

log = logging.getLogger(__name__)

_STANDARD = ("", "standard", "chess", "normal", "classical", "from position")
_CHESS960 = re.compile(r"960|fischer|freestyle|\bfrc?\b")


def names_chess960(variant: str) -> bool:
    """Whether a PGN's Variant tag means Chess960. Raises `NotationError` if it means neither that nor chess."""
    if _CHESS960.search(variant.lower()):
        return True
    if variant.lower() not in _STANDARD:
        raise NotationError(f"the variant {variant[:40]!r} is neither standard chess nor Chess960")
    return False


def means_chess960(board: chess.Board, rights: str) -> bool:
    """Whether `rights`, the castling field of the board's FEN, are those of Chess960.

    People also leave KQkq in an ordinary FEN after a king or a rook has moved. So those letters mean Chess960 only
    if each of them holds there, and both sides' kings and rooks stand on the same files, as that game sets them up.
    In double Chess960 they do not, and that is told by a side whose king cannot have moved.
    """
    if not board.has_chess960_castling_rights():
        return False
    if set(rights.lower()) & set(chess.FILE_NAMES):
        return True
    shuffled = board.copy()
    shuffled.chess960 = True
    if set(shuffled.castling_xfen()) != set(rights):
        return False
    rooks = shuffled.clean_castling_rights()
    kings = board.kings & sum(rank for rank in (chess.BB_RANK_1, chess.BB_RANK_8) if rooks & rank)
    king_files, rook_files = ({chess.square_file(each) for each in chess.SquareSet(set_)} for set_ in (kings, rooks))
    wings = {letter.lower() for letter in rights}
    if (len(king_files) == 1 and len(rook_files) == len(wings)) or _has_shuffled_back_rank(board):
        return True
    _warn_of_lost_rights()
    return False


def _has_shuffled_back_rank(board: chess.Board) -> bool:
    """Whether a side's king or a rook is not in its usual place, behind pawns that have never let it move."""
    homes = (chess.WHITE, chess.BB_RANK_1, chess.BB_RANK_2), (chess.BLACK, chess.BB_RANK_8, chess.BB_RANK_7)
    for colour, back_rank, pawn_rank in homes:
        own = board.occupied_co[colour]
        is_unmoved = own & back_rank == back_rank and own & board.pawns == pawn_rank
        is_usual = own & board.kings & chess.BB_FILE_E and own & board.rooks == back_rank & chess.BB_CORNERS
        if is_unmoved and not is_usual:
            return True
    return False


@functools.cache
def _warn_of_lost_rights() -> None:
    log.warning(
        "a FEN has castling rights that ordinary chess does not allow, so they are dropped. "
        "For double Chess960, name the rooks' files, as in HBfa"
    )
