"""AlphaZero's numbering of chess moves: action = 64 * plane + the square moved from.

Planes 0-55 slide 1 to 7 squares in one of 8 directions, 56-63 are the knight's jumps, and 64-72
promote to a knight, bishop or rook, capturing left, pushing or capturing right. A pawn that slides
to the last rank becomes a queen. Castling is the king's slide of two squares or, where king and
rook stand as only Chess960 has them, its slide onto the rook.
"""

import numpy as np

from azasync.games.chess.board import BISHOP, DIRECTIONS, KNIGHT, QUEEN, ROOK, walk
from azasync.support.jit import kernel

NUM_ACTIONS = 73 * 64
FIRST_JUMP, FIRST_UNDERPROMOTION = 56, 64
JUMPS = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))

ACTION = np.zeros((64, 64), np.int16)  # By source and target, for all but underpromotions.
TARGET = np.zeros(NUM_ACTIONS, np.int8)
PROMOTION = np.full(NUM_ACTIONS, QUEEN, np.int8)  # What a pawn becomes if the move promotes it.


@kernel
def underpromotion(source: int, target: int, piece: int) -> int:
    """The action that promotes to a knight, bishop or rook."""
    return 64 * (FIRST_UNDERPROMOTION + 3 * (piece - KNIGHT) + target - source - 7) + source


def _fill_tables() -> None:
    for source in range(64):
        slides = [(7 * i + n, to) for i, step in enumerate(DIRECTIONS) for n, to in enumerate(walk(source, *step))]
        jumps = [(FIRST_JUMP + i, to) for i, step in enumerate(JUMPS) for to in walk(source, *step)[:1]]
        for plane, target in slides + jumps:
            ACTION[source, target], TARGET[64 * plane + source] = 64 * plane + source, target
    choices = [(piece, step) for piece in (KNIGHT, BISHOP, ROOK) for step in (7, 8, 9)]
    for plane, (piece, step) in enumerate(choices, FIRST_UNDERPROMOTION):
        for source in range(48, 56):
            TARGET[64 * plane + source], PROMOTION[64 * plane + source] = source + step, piece


_fill_tables()
