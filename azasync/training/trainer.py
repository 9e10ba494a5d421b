"""The round loop: play, add to replay, learn, publish, and again."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from azasync.nets.devices import use_threads
from azasync.nets.net import Net
from azasync.training.budget import Budget
from azasync.training.evaluation import evaluate_progress
from azasync.training.examples import augment
from azasync.training.journal import Journal, Tally
from azasync.training.pool import ENDLESS, Pool, open_pool
from azasync.training.replay import window_size
from azasync.training.run import Run
from azasync.training.selfplay import GameRecord

CHECKPOINT_SECONDS = 30.0
TICK_SECONDS = 0.25
LAST_CHANCE_REUSE = 4  # Bounds the learning of a call that ends before its first round has.
_LEARNER_STREAM = 1  # Keeps the learner's random numbers apart from the games'.


@dataclass(frozen=True)
class Progress:
    """How a run stands. The counters cover all its calls."""

    budget_used: float  # Of this call, from 0 to 1.
    seconds: float
    games: int
    positions: int
    steps: int
    rounds: int
    figures: dict[str, float]  # The latest of each in the journal: losses, speeds and results.


class Trainer:
    """One call of `train`."""

    def __init__(self, run: Run, budget: Budget, journal: Journal, on_progress: Callable[[Progress], None]) -> None:
        self.run, self.config, self.budget, self.journal = run, run.config, budget, journal
        self._on_progress, self._symmetries = on_progress, run.game.symmetries()
        self._before = self._progress(0.0, {})
        self._figures: dict[str, float] = {}
        self._tally = Tally(run.seconds, 0)

    async def train(self, stop: asyncio.Event) -> Net:
        """Work until the budget is spent or `stop` is set. The run is saved, even when this is cancelled."""
        run, config = self.run, self.config
        # The learner has the cores to itself only when the shards wait for it.
        use_threads(1 if config.net == "sparse" or config.overlap else config.num_workers)
        run.save()
        self.journal.write("start", {**self._counters(), "config": config.model_dump()}, {})
        self._started = time.monotonic()
        async with open_pool(run.publish(), config, run.next_game, int(min(self.budget.games, ENDLESS))) as pool:
            rounds = asyncio.create_task(self._play_and_learn(pool))
            try:
                await self._watch_over(rounds, pool, stop)
            except asyncio.CancelledError:
                self._save(pool)
                raise
            finally:
                rounds.cancel()
        self._add(pool.uncollected())
        if run.learner.steps == self._before.steps and len(run.replay) and not stop.is_set():
            most = math.ceil(LAST_CHANCE_REUSE * len(run.replay) / config.batch_size)
            await self._learn(min(self._steps_for(run.positions - self._before.positions), most))
        self._note_progress(pool)
        self._write_entry(pool)
        run.save()
        return run.publish()

    async def _play_and_learn(self, pool: Pool) -> None:
        """AlphaZero."""
        run, config = self.run, self.config
        ordered = 0
        while self._budget_used() < 1:
            # With overlap, the round after this one is ordered too, so that the shards never wait.
            while ordered < min(run.rounds - self._before.rounds + 1 + config.overlap, self.budget.iterations):
                pool.order(run.publish())
                ordered += 1
            new_positions = self._add(await pool.collect())
            if len(run.replay) >= max(config.min_buffer_size, 1):
                await self._learn(self._steps_for(new_positions))
            run.rounds += 1
            if run.seconds - self._tally.since > max(1.0, run.seconds / 1000):  # A long run logs less often.
                self._write_entry(pool)
            if config.eval_interval and run.rounds % config.eval_interval == 0:
                await self._evaluate()

    def _add(self, games: Sequence[GameRecord]) -> int:
        self._budget_before_round = self._budget_used()
        self._tally.add(games=games)
        return self.run.add(games)

    def _steps_for(self, new_positions: int) -> int:
        config = self.config
        return config.training_steps_per_iteration or math.ceil(new_positions * config.sample_reuse / config.batch_size)

    async def _learn(self, steps: int) -> None:
        run, config = self.run, self.config
        for _ in range(steps):
            rng = np.random.default_rng([config.seed, run.learner.steps, _LEARNER_STREAM])
            examples = run.replay.sample(config.batch_size, window_size(run.positions, config.window_share), rng)
            augment(examples, self._symmetries, rng)
            self._tally.add(losses=[run.learner.step(examples, self._budget_before_round)])
            await asyncio.sleep(0)  # Shards and the clock are attended to between steps.

    async def _evaluate(self) -> None:
        if figures := await evaluate_progress(self.run.publish(), self.config):
            self.journal.write("evaluation", self._counters(), figures)
            self._figures |= figures

    async def _watch_over(self, rounds: asyncio.Task[None], pool: Pool, stop: asyncio.Event) -> None:
        """Keep the clock, the display and the checkpoints going, whatever the rounds are doing."""
        saved = self.run.seconds
        while not stop.is_set() and self.run.seconds - self._before.seconds < 60 * self.budget.minutes:
            await asyncio.wait([rounds], timeout=TICK_SECONDS)
            self._note_progress(pool)
            if rounds.done():
                return rounds.result()
            # A young run saves more often, which gives `report` the start of its curve.
            if self.run.seconds - saved > min(CHECKPOINT_SECONDS, max(5.0, saved / 2)):
                self._save(pool)
                saved = self.run.seconds

    def _save(self, pool: Pool) -> None:
        self.run.next_game = pool.next_number
        self.run.save(pool.uncollected())

    def _note_progress(self, pool: Pool) -> None:
        self.run.seconds = self._before.seconds + time.monotonic() - self._started
        self.run.next_game = pool.next_number
        self._on_progress(self._progress(min(self._budget_used(), 1.0), self._figures))

    def _write_entry(self, pool: Pool) -> None:
        means = self._tally.means(self.run.seconds, pool.simulations)
        self.journal.write("round", self._counters(), means)
        self._figures |= means
        self._tally = Tally(self.run.seconds, pool.simulations)

    def _budget_used(self) -> float:
        run, before = self.run, self._before
        return self.budget.used(run.games - before.games, run.seconds - before.seconds, run.rounds - before.rounds)

    def _progress(self, budget_used: float, figures: dict[str, float]) -> Progress:
        run = self.run
        return Progress(budget_used, run.seconds, run.games, run.positions, run.learner.steps, run.rounds, figures)

    def _counters(self) -> dict[str, float]:
        run = self.run
        counters = {"games": run.games, "positions": run.positions, "steps": run.learner.steps, "rounds": run.rounds}
        return {"seconds": round(run.seconds, 2), **counters}
