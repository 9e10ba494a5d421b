"""Playing a game out at random, which is all that a search without a net knows of a position."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

import numpy as np

from azasync.batch import NO_ACTION, ROW, Batch, State, Wave, copy_into, wave_of
from azasync.errors import GameError
from azasync.games.compiled import CompiledGame
from azasync.games.game import Game
from azasync.games.own.one_by_one import chances_in, keeps_turn
from azasync.support.jit import direct
from azasync.support.recompile import Recompiler

MAX_PLIES = 1_000  # Then a playout ends with what it has gained. Playouts do not look for repeated positions.

#: From a state to what its mover gains from there, in one game of random moves.
Playout = Callable[[State, Random], float]


def playout_for(game: Game) -> Playout:
    """The quickest way to play `game` out. It passes on whatever the game raises."""
    return _CompiledPlayout(game) if isinstance(game, CompiledGame) else partial(play_out, game)


def play_out(game: Game, state: State, rng: Random) -> float:
    """A `Playout` for any game. Raises `GameError` if a position has neither a result nor a move."""
    sign, gain = 1, 0.0
    for _ in range(MAX_PLIES):
        if (result := game.terminal_value(state)) is not None:
            return gain + sign * result
        if game.is_chance_turn(state):
            chances = chances_in(game, state)
            action = rng.choices(list(chances), list(chances.values()))[0]
        elif len(legal := game.legal_actions(state)):
            action = legal[int(rng.random() * len(legal))]
        else:
            problem = f"{type(game).__name__}.legal_actions gave 0 actions in a game that is not over"
            raise GameError(f"{problem}, in the state {state.tolist()}")
        child = game.apply_or_sample(state, action)
        gain += sign * game.move_reward(state, action)
        state, sign = child, sign if keeps_turn(game, state, child) else -sign
    return gain


class _CompiledPlayout:
    """The same as one kernel, into arrays that are used again."""

    def __init__(self, game: CompiledGame) -> None:
        self._play_out = direct(Recompiler().entry(_play_out, step=game.kernels.step))
        self._wave = wave_of(game.initial_state())
        moves = np.empty(game.max_moves, np.int16)
        self._batch = Batch(self._wave[:, 1:].copy(), np.zeros(1, ROW), moves, np.empty(len(moves), np.float32))
        self._traits = game.traits

    def __call__(self, state: State, rng: Random) -> float:
        self._wave[0, 0] = NO_ACTION
        self._wave[0, 1:] = state
        value, has_ended = self._play_out(self._wave, self._batch, rng.getrandbits(31))
        return float(self._traits.score_of(value) if has_ended else value * self._traits.score_per_value)


step: Any = None  # Stands for the game's kernel.


def _play_out(wave: Wave, batch: Batch, seed: int) -> tuple[float, bool]:
    """The sum of the rewards and the result, as a value, and whether the game has ended."""
    row = batch.rows[0]
    sign, value = 1, 0.0
    move_count = step(wave, batch)
    for _ in range(MAX_PLIES):
        if move_count <= 0:
            return value + sign * int(row.outcome), True
        seed = (seed * 1_103_515_245 + 12_345) % 2**31  # Its high bits are random enough.
        move = seed * move_count >> 31
        if row.is_chance:
            move, left = 0, seed / 2**31 - np.exp(batch.logits[0])
            while left > 0 and move < move_count - 1:
                move += 1
                left -= np.exp(batch.logits[move])
        wave[0, 0] = batch.moves[move]
        copy_into(wave[0, 1:], batch.states[0])
        move_count = step(wave, batch)
        value += sign * row.reward
        sign = sign if row.keeps_turn else -sign
    return value, False
