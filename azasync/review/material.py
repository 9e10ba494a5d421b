"""What a line of chess wins and loses. The worth of the pieces here only chooses the words of a review."""

from collections.abc import Sequence
from typing import NamedTuple

import chess

from azasync.games.chess.notation import to_board, to_move
from azasync.games.position import Position

WORTH = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
MOST_PLIES = 6  # Material is counted this far into a line, and then to the end of any exchange.


class Gains(NamedTuple):
    """What one side gains in a line."""

    pieces: list[int]  # The kinds that it captures, in order. A piece that was promoted in the line is still a pawn.
    promotions: list[tuple[str, int]]  # Each move that promotes a piece which survives, and that piece's kind.

    @property
    def worth(self) -> int:
        """In pawns."""
        promoted = sum(WORTH[kind] - WORTH[chess.PAWN] for _, kind in self.promotions)
        return sum(WORTH[kind] for kind in self.pieces) + promoted


def gains_in(position: Position, line: Sequence[int]) -> tuple[Gains, Gains]:
    """The gains of the mover and of the opponent, without even trades."""
    board = to_board(position.state)
    captured: tuple[list[int], list[int]] = [], []
    promoted: dict[chess.Square, tuple[int, str, int]] = {}  # By where the piece stands: its side, move and kind.
    for ply, move in enumerate(_counted_moves(position, line)):
        if board.is_capture(move) and not board.is_castling(move):
            was_pawn = promoted.pop(move.to_square, None) or board.is_en_passant(move)
            captured[ply % 2].append(chess.PAWN if was_pawn else board.piece_type_at(move.to_square) or chess.PAWN)
        if move.promotion:
            promoted[move.to_square] = ply % 2, board.san(move), move.promotion
        elif move.from_square in promoted:
            promoted[move.to_square] = promoted.pop(move.from_square)
        board.push(move)
    own, others = (
        Gains(pieces, [(name, kind) for owner, name, kind in promoted.values() if owner == side])
        for side, pieces in enumerate(without_pairs(*captured))
    )
    return own, others


def without_pairs(first: list[int], second: list[int]) -> tuple[list[int], list[int]]:
    """Both lists without the pieces that match one of equal worth in the other.

    The latest are matched first. So a piece that is dropped keeps its name when another is traded later.
    """
    first, second = first[::-1], second[::-1]
    for kind in list(first):
        if match := next((other for other in second if WORTH[other] == WORTH[kind]), None):
            first.remove(kind)
            second.remove(match)
    return first[::-1], second[::-1]


def _counted_moves(position: Position, line: Sequence[int]) -> list[chess.Move]:
    """The start of the line, up to where no capture follows."""
    board, are_captures = to_board(position.state), []
    moves: list[chess.Move] = []
    for action in line:
        move = to_move(position.state, action)
        is_capture = board.is_capture(move) and not board.is_castling(move)
        if len(moves) >= MOST_PLIES and not is_capture:
            return moves
        moves.append(move)
        are_captures.append(is_capture)
        board.push(move)
        position = position.play_on(action)
    # A line can break off in the middle of a trade. Its last move then does not count.
    may_be_answered = len(moves) > 2 and not are_captures[-2] and board.is_attacked_by(board.turn, moves[-1].to_square)
    return moves[:-1] if may_be_answered else moves
