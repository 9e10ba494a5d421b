"""Other positions than the usual one for self-play to start from. They come from the rules and from chance alone."""

import chess
import numpy as np

#: How many pieces an ending has beside its kings. Each entry is as likely as any other.
ENDING_SIZES = (1, 2, 2, 2, 2, 3, 3, 3, 4, 5)
KINDS = "PPNBRQppnbrq"  # A board has more pawns than anything else.


def random_ending(rng: np.random.Generator) -> chess.Board:
    """A legal position with few pieces, in which White is to move and the game goes on."""
    while True:
        symbols = ["K", "k", *rng.choice(list(KINDS), rng.choice(ENDING_SIZES))]
        board = chess.Board.empty()
        for square, symbol in zip(rng.choice(64, len(symbols), replace=False).tolist(), symbols, strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(symbol))
        if board.is_valid() and not board.is_game_over():
            return board


def shuffled_start(rng: np.random.Generator) -> chess.Board:
    """A start in which each side has a back rank of Chess960, and its own one."""
    white, black = (chess.Board.from_chess960_pos(number).board_fen() for number in rng.integers(960, size=2).tolist())
    ranks = [*black.split("/")[:4], *white.split("/")[4:]]
    return chess.Board(f"{'/'.join(ranks)} w KQkq - 0 1", chess960=True)
