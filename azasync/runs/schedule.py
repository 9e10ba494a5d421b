"""The schedule of one call of `train`: its budget, the gradient steps that games earn, and its evaluations."""

import math
from collections.abc import Sequence

from azasync.runs.evaluation import evaluate_progress
from azasync.runs.monitor import GameSource, Monitor
from azasync.runs.progress import Listener
from azasync.runs.run import Run
from azasync.selfplay.examples import GameRecord

LAST_CHANCE_REUSE = 4  # Bounds the learning of a call that ends before it has learnt anything.


class RunSchedule:
    """The loop's `Schedule`. All ranks reach the same decisions, because each is made from sums over the ranks."""

    def __init__(self, run: Run, monitor: Monitor, pool: GameSource, on_round: Listener = lambda _: None) -> None:
        self._on_round = on_round
        self.run = run
        self.monitor = monitor
        self.pool = pool
        self.budget_used = monitor.budget.used()  # At the start of this round, so that no clock can make ranks differ.

    @property
    def is_over(self) -> bool:
        """Whether the budget is spent."""
        return self.budget_used >= 1

    async def steps_for(self, games: Sequence[GameRecord]) -> int:
        """Count a round's games, and return how many gradient steps they earn. None until replay holds enough."""
        new_positions = await self._count(games)
        has_enough = await self._every_replay_holds(self.run.config.min_buffer_size)
        return self._steps_earned(new_positions) if has_enough else 0

    async def finish_round(self) -> None:
        """Record the round, and play an evaluation match if one is due."""
        run = self.run
        run.rounds += 1
        run.widen_if_due()
        self.monitor.end_round(self.pool)
        if run.config.eval_interval and run.rounds % run.config.eval_interval == 0:
            await run.lockstep.wait_for(self._evaluate())
        self.budget_used = await run.ranks.mean(self.monitor.budget_used)
        self._on_round(self.monitor.progress(min(self.budget_used, 1.0)))

    async def last_steps_for(self, games: Sequence[GameRecord]) -> int:
        """Count the games of the rounds that were cut short. They earn steps only if the call has taken none."""
        run = self.run
        await self._count(games)
        if not await self._every_replay_holds(1) or run.learner.steps > self.monitor.before.steps:
            return 0
        new_positions = (run.positions - self.monitor.before.positions) / run.ranks.size
        most = math.ceil(LAST_CHANCE_REUSE * new_positions / run.config.positions_per_step)
        return min(self._steps_earned(new_positions), most)

    async def _count(self, games: Sequence[GameRecord]) -> float:
        """Add every rank's games to the counters, and return the mean number of new positions that a rank has."""
        self.monitor.count_games(games)
        self.run.count(games)
        await self.run.sync_counters()
        return await self.run.ranks.mean(sum(game.examples.size for game in games))

    async def _every_replay_holds(self, examples: int) -> bool:
        is_short = len(self.run.replay) < max(examples, 1)
        return not await self.run.ranks.mean(is_short)

    def _steps_earned(self, new_positions: float) -> int:
        config = self.run.config
        samples = new_positions * config.sample_reuse
        return config.training_steps_per_iteration or math.ceil(samples / config.positions_per_step)

    async def _evaluate(self) -> None:
        if self.run.ranks.rank == 0 and (figures := await evaluate_progress(self.run.publish(), self.run.config)):
            self.monitor.record("evaluation", figures)
