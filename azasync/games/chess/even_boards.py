"""Boards on which both sides have the same pieces, for measuring what one piece is worth to a net."""

import chess
import numpy as np


def trade_pieces(board: chess.Board, traded_share: float, rng: np.random.Generator) -> None:
    """Take pieces off at random, and leave both sides with as many of each kind."""
    board.castling_rights = chess.BB_EMPTY
    board.ep_square = None
    for kind in range(chess.PAWN, chess.KING):
        sides = [list(board.pieces(kind, colour)) for colour in chess.COLORS]
        kept = rng.binomial(min(map(len, sides)), 1 - traded_share)
        for squares in sides:
            for square in rng.permutation(squares)[kept:]:
                board.remove_piece_at(int(square))


def is_calm(board: chess.Board) -> bool:
    """Whether the position is possible, with no king in check and the game not over."""
    return board.is_valid() and not board.is_check() and not board.is_game_over()
