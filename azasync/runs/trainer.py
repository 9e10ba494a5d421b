"""The round loop: play, add to replay, learn, publish, and again."""

import asyncio
import math
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from azasync.errors import AzasyncError
from azasync.nets.devices import use_threads
from azasync.nets.net import Net
from azasync.runs.evaluation import evaluate_progress
from azasync.runs.monitor import Monitor
from azasync.runs.run import Run
from azasync.selfplay.examples import augment
from azasync.selfplay.game import GameRecord
from azasync.selfplay.workers.pool import ENDLESS, Pool, open_pool
from azasync.support.machine import in_background, usable_cores
from azasync.training.replay import window_size

POLL_SECONDS = 0.1
LAST_CHANCE_REUSE = 4  # Bounds the learning of a call that ends before it has learnt anything.
_LEARNER_STREAM = 1  # Keeps the learner's random numbers apart from the games'.


class _StoppedError(Exception):
    """The time is up, or the user has asked to stop. On many machines, all ranks raise it together."""


class Trainer:
    """One call of `train`."""

    def __init__(self, run: Run, monitor: Monitor, stop: asyncio.Event) -> None:
        self.run, self.config, self.ranks, self.monitor, self.stop = run, run.config, run.ranks, monitor, stop
        self._symmetries = run.game.symmetries()
        self._counted = run.games, run.positions  # When the ranks last compared.
        self._budget_used = 0.0  # At the start of this round, so that no clock can make ranks differ.

    async def train(self) -> Net:
        """Work until the budget is spent or `stop` is set. The run is saved, however this ends."""
        run, config, ranks = self.run, self.config, self.ranks
        # The learner has the cores to itself only when the shards wait for it.
        shares_cores = config.overlap and config.inference == "shards"
        use_threads(1 if not config.kind.is_dense or shares_cores else min(config.num_workers, usable_cores()))
        run.save()
        games = len(range(ranks.rank, int(min(self.monitor.budget.games, ENDLESS)), ranks.size))
        async with open_pool(run.publish(), config, run.next_game, games) as pool:
            try:
                async with in_background(self.monitor.watch(pool)):
                    with suppress(_StoppedError):
                        await self._play_and_learn(pool)
                    self._add(pool.finish())
                    await self._learn_if_never_did()
            except BaseException:
                with suppress(AzasyncError):  # Weights that have diverged refuse to be saved.
                    run.save(pool.uncollected())
                raise
        self.monitor.end_round(pool, is_last=True)
        run.save()
        return run.publish()

    async def _play_and_learn(self, pool: Pool) -> None:
        """AlphaZero."""
        run, config, ordered, played = self.run, self.config, 0, 0
        while self._budget_used < 1:
            # With overlap, the round after this one is ordered too, so that the shards never wait.
            while ordered < min(played + 1 + config.overlap, self.monitor.budget.iterations):
                pool.order(run.publish())
                ordered += 1
            await self._together(self._collect(pool))
            new_positions, has_enough = await self.sync_counters(max(config.min_buffer_size, 1))
            if has_enough:
                await self._learn(self._steps_for(new_positions))
            run.rounds, played = run.rounds + 1, played + 1
            self.monitor.end_round(pool)
            if config.eval_interval and run.rounds % config.eval_interval == 0:
                await self._together(self._evaluate())
            self._budget_used = await self._mean(self.monitor.budget_used)

    async def _collect(self, pool: Pool) -> None:
        self._add(await pool.collect())

    def _add(self, games: Sequence[GameRecord]) -> None:
        self.monitor.tally.add(games=games)
        self.run.add(games)

    def _steps_for(self, new_positions: float) -> int:
        config = self.config
        return config.training_steps_per_iteration or math.ceil(new_positions * config.sample_reuse / config.batch_size)

    async def _learn(self, steps: int, overtime: bool = False) -> None:
        run, config, ranks = self.run, self.config, self.ranks
        window = window_size(run.positions // ranks.size, config.window_share)
        for _ in range(steps):
            rng = np.random.default_rng([config.seed, run.learner.steps, _LEARNER_STREAM + ranks.rank])
            examples = run.replay.sample(config.batch_size, window, rng)
            augment(examples, self._symmetries, rng)
            self.monitor.tally.add(losses=[run.learner.find_gradients(examples)])
            must_stop = await ranks.average(
                run.learner.tensors_to_average(), self.stop.is_set() if overtime else self._is_over()
            )
            run.learner.apply_gradients(self._budget_used)
            if must_stop:
                raise _StoppedError
            await asyncio.sleep(0)  # Shards and the monitor get their turn between steps.

    async def _learn_if_never_did(self) -> None:
        """A short call should still leave a net that has learnt from its games."""
        run, before = self.run, self.monitor.before
        _, has_positions = await self.sync_counters(1)
        if has_positions and run.learner.steps == before.steps and not await self._mean(self.stop.is_set()):
            new_positions = (run.positions - before.positions) / self.ranks.size
            most = math.ceil(LAST_CHANCE_REUSE * new_positions / self.config.batch_size)
            self._budget_used = 0.0
            with suppress(_StoppedError):
                await self._learn(min(self._steps_for(new_positions), most), overtime=True)

    async def _evaluate(self) -> None:
        if self.ranks.rank == 0 and (figures := await evaluate_progress(self.run.publish(), self.config)):
            self.monitor.record("evaluation", figures)

    # Staying in step with the other ranks. Alone, these come down to plain reads and a plain `await`.

    def _is_over(self) -> bool:
        return self.stop.is_set() or self.monitor.is_time_up

    async def _mean(self, number: float) -> float:
        return (await self.ranks.total(number))[0] / self.ranks.size

    async def _together(self, work: Coroutine[Any, Any, None]) -> None:
        """Wait until every rank's `work` is done, or any rank must stop."""
        task = asyncio.create_task(work)
        try:
            while True:
                await asyncio.wait([task], timeout=POLL_SECONDS)
                unfinished, stopping = await self.ranks.total(not task.done(), self._is_over())
                if stopping:
                    raise _StoppedError
                if not unfinished:
                    return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def sync_counters(self, needed: int) -> tuple[float, bool]:
        """Count the other ranks' games too. Returns new positions a rank, and whether each replay has `needed`."""
        run, (games, positions) = self.run, self._counted
        news = run.games - games, run.positions - positions, len(run.replay) < needed
        new_games, new_positions, lacking = await self.ranks.total(*news)
        self._counted = run.games, run.positions = games + int(new_games), positions + int(new_positions)
        return new_positions / self.ranks.size, not lacking
