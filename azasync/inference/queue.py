"""The inference queue: what every search awaits."""

import asyncio
from collections.abc import Iterable
from itertools import accumulate, repeat

import numpy as np

from azasync.batch import Answer, Evaluator, Wave, evaluate_batch
from azasync.games.game import Game
from azasync.inference.batcher import Batcher


class InferenceQueue(Batcher[Wave, Answer]):
    """Joins waves, has the game play their moves, and has the net evaluate the positions that result."""

    def __init__(self, game: Game, evaluator: Evaluator, max_rows: int = 1024, max_in_flight: int = 1) -> None:
        super().__init__(self._step_and_evaluate, max_rows, max_in_flight)
        self.game = game
        self.evaluator = evaluator

    def expand(self, wave: Wave) -> asyncio.Future[Answer]:
        """Ask for the positions of a wave [rows, 1 + state width], which must not change until it is answered."""
        return self.submit(wave, len(wave))

    async def _step_and_evaluate(self, waves: list[Wave]) -> Iterable[Answer]:
        batch = self.game.step(np.concatenate(waves))
        await evaluate_batch(self.evaluator, batch, self.game.traits.has_chance)
        first_rows = accumulate(map(len, waves[:-1]), initial=0)
        return zip(repeat(batch), first_rows)


class DirectQueue:
    """In place of a queue, for one search that has a thread to itself: each wave is its own batch."""

    def __init__(self, game: Game, evaluator: Evaluator) -> None:
        self.game = game
        self.evaluator = evaluator

    async def expand(self, wave: Wave) -> Answer:
        """The positions of a wave, evaluated."""
        batch = self.game.step(wave)
        await evaluate_batch(self.evaluator, batch, self.game.traits.has_chance)
        return batch, 0
