"""A plain Python function in the place of a net."""

from contextlib import suppress

import numpy as np

from azasync.batch import Array, Batch, EvalFn
from azasync.errors import AzasyncError
from azasync.games.game import Game


class FunctionEvaluator:
    """An evaluator that calls `eval_fn(state) -> (priors, value)`, with a prior for each of the game's actions."""

    def __init__(self, game: Game, eval_fn: EvalFn) -> None:
        self._game = game
        self._eval_fn = eval_fn

    async def evaluate(self, batch: Batch) -> None:
        """Raises `AzasyncError` if the function returns anything else."""
        for state, row in zip(batch.states, batch.rows, strict=True):
            if row.move_count:
                priors, row.value = self._checked(self._eval_fn(state.copy()))
                own = slice(row.first_move, row.first_move + row.move_count)
                batch.logits[own] = np.log(priors[batch.moves[own]] + 1e-30)

    def _checked(self, answer: tuple[object, float]) -> tuple[Array, float]:
        size = self._game.num_actions
        with suppress(TypeError, ValueError):
            given_priors, given_value = answer
            priors = np.asarray(given_priors, np.float64)
            value = np.asarray(given_value, np.float32).item()
            if priors.shape == (size,) and np.all(np.isfinite(priors) & (priors >= 0)) and -1 <= value <= 1:
                return priors, value
        raise AzasyncError(f"eval_fn must return {size} priors, none negative, and a value from -1 to 1")
