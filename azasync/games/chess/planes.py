"""The ResNet's view of a chess position: 20 planes of 8x8, with the mover's first rank as row 0.

| 0-5 | the mover's pawns, knights, bishops, rooks, queens and king |
| 6-11 | the opponent's |
| 12 | the en passant square |
| 13-16 | all ones if the mover may castle short, or long; the same for the opponent |
| 17 | all ones if the mover is Black |
| 18, 19 | the fifty-move clock and the game's length, from 0 to 1 |
"""

import chess
import numpy as np

from azasync.batch import Array
from azasync.games.chess.board import CASTLING, CLOCK, EN_PASSANT, KING, PLY, THEM, US
from azasync.games.chess.rules import FIFTY_MOVES

LONG_GAME = 400  # Plies.
CASTLING_ROOKS = np.array([chess.H1, chess.A1, chess.H8, chess.A8])


def encode_planes(states: Array) -> Array:
    """The planes of each state: [positions, 20, 8, 8]."""
    pieces = states[:, : KING + 1]
    boards = np.hstack([pieces & states[:, [US]], pieces & states[:, [THEM]], states[:, [EN_PASSANT]]])
    octets = np.ascontiguousarray(boards, "<i8").view(np.uint8)
    planes = np.empty((len(states), 20, 64), np.float32)
    planes[:, :13] = np.unpackbits(octets, axis=1, bitorder="little").reshape(-1, 13, 64)
    planes[:, 13:17] = (states[:, [CASTLING]] >> CASTLING_ROOKS & 1)[..., None]
    planes[:, 17] = states[:, [PLY]] % 2
    planes[:, 18] = np.minimum(states[:, [CLOCK]] / FIFTY_MOVES, 1)
    planes[:, 19] = np.minimum(states[:, [PLY]] / LONG_GAME, 1)
    return planes.reshape(-1, 20, 8, 8)
