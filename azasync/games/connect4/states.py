"""Checking a Connect 4 state that comes from outside, before a kernel reads it."""

from azasync.batch import State
from azasync.errors import NotationError
from azasync.games.connect4.rules import BOARD, BOTTOM_ROW


def check_state(state: State) -> None:
    """Raise `NotationError` unless the discs of `state`, of shape [2], could lie in the grid."""
    mine, theirs = state.tolist()
    occupied = mine | theirs
    if occupied & ~BOARD:
        raise NotationError("impossible position: a disc is outside the grid")
    if mine & theirs:
        raise NotationError("impossible position: two discs are in one cell")
    if (occupied + BOTTOM_ROW) & occupied:  # The addition carries through a column's discs, up to its first gap.
        raise NotationError("impossible position: a disc has an empty cell below it")
