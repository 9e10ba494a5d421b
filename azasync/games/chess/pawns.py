"""Values from -1 to 1 as hundredths of a pawn. `engine/pawn_scale.py` finds the scale of a net."""

import math
from dataclasses import dataclass

import numpy as np

from azasync.batch import State
from azasync.games.chess.board import THEM, US

LICHESS_SLOPE = 0.00368208  # Of the logistic curve by which Lichess turns centipawns into a winning chance.
ANCHORS = (0, 100, 325, 500, 900)  # The centipawns of nothing, a pawn, a minor piece, a rook and a queen.
SUREST = 0.9999  # A value of 1 has infinite log-odds.


def value_of(centipawns: float) -> float:
    """The expected result, by Lichess's curve. `LICHESS.centipawns` is its inverse."""
    return math.tanh(LICHESS_SLOPE * centipawns / 2)


@dataclass(frozen=True)
class PawnScale:
    """The same lead is worth more as the board empties, so there is a row for each of some numbers of pieces."""

    pieces: tuple[float, ...]  # Ascending.
    leads: tuple[tuple[float, ...], ...]  # For each, atanh of the value at each of the `ANCHORS`.

    def centipawns(self, value: float, state: State) -> int:
        """A value of a position, or of a move in it."""
        pieces = (int(state[US] | state[THEM]) % 2**64).bit_count()
        leads = [float(np.interp(pieces, self.pieces, column)) for column in zip(*self.leads, strict=True)]
        lead = math.atanh(min(abs(value), SUREST))
        size = np.interp(lead, leads, ANCHORS) * max(lead / leads[-1], 1)
        return round(math.copysign(size, value))


LICHESS = PawnScale((32,), (tuple(LICHESS_SLOPE * anchor / 2 for anchor in ANCHORS),))
