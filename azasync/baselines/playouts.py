"""Playing a game out at random, which is all that a search without a net knows of a position."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

import numpy as np

from azasync.batch import DRAW, NO_ACTION, ROW, Batch, State, Wave, copy_into, wave_of
from azasync.errors import GameError
from azasync.games.compiled import CompiledGame
from azasync.games.game import Game
from azasync.support.jit import direct
from azasync.support.recompile import Recompiler

MAX_PLIES = 1_000  # A longer playout is a draw. Playouts do not look for repeated positions.

#: From a state to the result, for its mover, of one game of random moves.
Playout = Callable[[State, Random], int]


def playout_for(game: Game) -> Playout:
    """The quickest way to play `game` out. It passes on whatever the game raises."""
    return _CompiledPlayout(game) if isinstance(game, CompiledGame) else partial(play_out, game)


def play_out(game: Game, state: State, rng: Random) -> int:
    """A `Playout` for any game. Raises `GameError` if a position has neither a result nor a move."""
    sign = 1
    for _ in range(MAX_PLIES):
        if (result := game.terminal_value(state)) is not None:
            return sign * result
        legal = game.legal_actions(state)
        if not len(legal):
            problem = f"{type(game).__name__}.legal_actions gave 0 actions in a game that is not over"
            raise GameError(f"{problem}, in the state {state.tolist()}")
        state = game.apply(state, legal[int(rng.random() * len(legal))])
        sign = -sign
    return DRAW


class _CompiledPlayout:
    """The same as one kernel, into arrays that are used again."""

    def __init__(self, game: CompiledGame) -> None:
        self._play_out = direct(Recompiler().entry(_play_out, step=game.kernels.step))
        self._wave = wave_of(game.initial_state())
        moves = np.empty(game.max_moves, np.int16)
        self._batch = Batch(self._wave[:, 1:].copy(), np.zeros(1, ROW), moves, np.empty(0, np.float32))

    def __call__(self, state: State, rng: Random) -> int:
        self._wave[0, 0] = NO_ACTION
        self._wave[0, 1:] = state
        return int(self._play_out(self._wave, self._batch, rng.getrandbits(31)))


step: Any = None  # Stands for the game's kernel.


def _play_out(wave: Wave, batch: Batch, seed: int) -> int:
    sign = 1
    for _ in range(MAX_PLIES):
        move_count = step(wave, batch)
        if move_count <= 0:
            return sign * int(batch.rows[0].outcome)
        seed = (seed * 1_103_515_245 + 12_345) % 2**31  # Its high bits are random enough.
        wave[0, 0] = batch.moves[seed * move_count >> 31]
        copy_into(wave[0, 1:], batch.states[0])
        sign = -sign
    return DRAW
