"""A plain Python function in the place of a net, and a net in the place of a function."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from azasync.batch import Array, Batch, EvalFn, Evaluator, State, evaluate_batch
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.net import Net, Provenance
from azasync.search.settings import SearchSettings
from azasync.support.machine import run

EVAL_FN_SIMULATIONS = 100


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


class FunctionNet(Net):
    """An `eval_fn` where a net is needed. It has no weights, and gets the paper's search, one leaf at a time."""

    _eval_fn: EvalFn

    def __init__(self, game: Game, eval_fn: EvalFn) -> None:
        provenance = Provenance(config={"num_simulations": EVAL_FN_SIMULATIONS})
        super().__init__(game, Architecture(), {}, provenance, SearchSettings(max_wave=1))
        object.__setattr__(self, "game", game)  # Whichever variant it is, since a function has no encoding.
        object.__setattr__(self, "_eval_fn", eval_fn)

    def evaluator(self, device: str = "cpu") -> Evaluator:
        return FunctionEvaluator(self.game, self._eval_fn)

    def save(self, path: str | Path) -> None:
        raise AzasyncError("an eval_fn cannot play on a clock, for which a player needs a process: give simulations")


def function_of(net: Net) -> EvalFn:
    """The net as an `eval_fn`, on the CPU. It must not be asked about a game that is over."""
    evaluator = net.evaluator()

    def eval_fn(state: State) -> tuple[Array, float]:
        batch = net.game.describe(np.asarray(state)[None])
        run(evaluate_batch(evaluator, batch, net.game.traits.has_chance))
        priors = np.zeros(net.game.num_actions)
        if batch.row(0).is_chance:
            return priors, batch.row(0).value
        priors[batch.moves] = np.exp(batch.logits.astype(np.float64) - batch.logits.max())
        return priors / priors.sum(), batch.row(0).value

    return eval_fn
