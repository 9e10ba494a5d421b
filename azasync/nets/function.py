"""A plain Python function in the place of a net."""

import numpy as np

from azasync.batch import Batch, EvalFn
from azasync.errors import AzasyncError
from azasync.games.game import Game


class FunctionEvaluator:
    """Calls `eval_fn(state) -> (priors, value)`, with a prior for each of the game's actions."""

    def __init__(self, game: Game, eval_fn: EvalFn) -> None:
        self._game, self._eval_fn = game, eval_fn

    async def evaluate(self, batch: Batch) -> None:
        for state, row in zip(batch.states, batch.rows, strict=True):
            if row.move_count:
                priors, row.value = self._eval_fn(state.copy())
                priors = np.asarray(priors, np.float64)
                is_sound = priors.shape == (self._game.num_actions,) and np.all(np.isfinite(priors) & (priors >= 0))
                if not (is_sound and -1 <= row.value <= 1):
                    size = self._game.num_actions
                    raise AzasyncError(f"eval_fn must return {size} priors, none negative, and a value from -1 to 1")
                own = slice(row.first_move, row.first_move + row.move_count)
                batch.logits[own] = np.log(priors[batch.moves[own]] + 1e-30)
