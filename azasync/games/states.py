"""Taking in a state that a user has built."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from azasync.batch import State
from azasync.errors import NotationError

if TYPE_CHECKING:
    from azasync.games.game import Game


def as_state(game: Game, numbers: object) -> State:
    """`numbers` as a row of int64. Raises `NotationError` unless they are whole, and as many as in `game`'s states."""
    width = len(game.initial_state())
    with suppress(TypeError, ValueError, OverflowError), np.errstate(invalid="ignore"):
        given = np.asarray(numbers)
        state = given.astype(np.int64)
        is_whole = given.dtype.kind in "biu" or np.array_equal(state, given)
        if is_whole and state.shape == (width,):
            return state
    raise NotationError(f"a state of {game.name} is a row of {width} integers")
