"""One call of `pretrain`: the loop of `train`, with a source's games in the place of self-play."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from azasync.errors import AzasyncError, ConfigError
from azasync.nets.devices import use_threads
from azasync.nets.net import Net
from azasync.runs.curriculum import Curriculum
from azasync.runs.machine.warm_up import warm_up
from azasync.runs.monitor import Monitor, Progress
from azasync.runs.run import Run
from azasync.runs.session import Request
from azasync.runs.settings import settings_for
from azasync.runs.store.journal import open_journal
from azasync.selfplay.examples import GameRecord
from azasync.support.machine import in_background, usable_cores
from azasync.support.text import counted, printable
from azasync.teaching.held_out import HeldOut
from azasync.teaching.lessons import Lessons
from azasync.training.lockstep import StoppedError
from azasync.training.loop import train

log = logging.getLogger(__name__)

MEASURING_SHARE = 0.03  # Of the time, at most, goes into the held-out positions.
MEASURING_SECONDS = 2.0  # The least time between two measurements.


async def pretrain_run(
    request: Request, curriculum: Curriculum, stop: asyncio.Event, on_progress: Callable[[Progress], None]
) -> Net:
    """Start or continue a run, and learn until the budget is spent, the games run out or `stop` is set.

    Raises `AzasyncError` for bad settings, a source that cannot be used, and a run that has begun self-play.
    """
    if request.ranks.size > 1:
        raise ConfigError("pretrain runs on one machine: start it without torchrun")
    folder = request.folder
    _, config = settings_for(request.game, request.recipe)
    subject = await curriculum.check(request.game, config)
    with folder.locked():
        if request.fresh:
            folder.set_aside()
        run = Run(request.game, request.recipe, folder, request.command, request.ranks, request.parent, pretrains=True)
        _introduce(run, subject)
        await warm_up(run.game, run.config)
        source = await curriculum.source_for(run)
        budget = request.budget if curriculum.has_end else request.budget.or_else(run.config)
        lessons = Lessons(source, HeldOut(run.game), run.config.positions_per_iteration, budget.games)
        with open_journal(folder) as journal:
            monitor = Monitor(run, budget, journal, on_progress, lambda: source.share_used)
            await _learn_and_save(run, lessons, monitor, stop)
        _conclude(run, lessons, monitor)
        return run.publish()


class LessonSchedule:
    """The loop's `Schedule`, in pretraining."""

    def __init__(self, run: Run, lessons: Lessons, monitor: Monitor) -> None:
        self._run = run
        self._lessons = lessons
        self._monitor = monitor
        self._next_measurement = 0.0
        self.budget_used = 0.0

    @property
    def is_over(self) -> bool:
        """Whether the budget is spent, or the games have run out."""
        return self.budget_used >= 1 or self._lessons.has_run_out

    async def steps_for(self, games: Sequence[GameRecord]) -> int:
        """Count a round's games, and return how many gradient steps they earn."""
        config = self._run.config
        self._monitor.tally.add(games=games)
        self._run.count(games)
        return math.ceil(sum(game.examples.size for game in games) * config.pretrain_reuse / config.positions_per_step)

    async def finish_round(self) -> None:
        """Record the round, and measure the net on the held-out games if that is due."""
        self._run.rounds += 1
        self._monitor.end_round(self._lessons)
        self.budget_used = self._monitor.budget_used
        if time.monotonic() >= self._next_measurement:
            await self.measure()

    async def measure(self) -> None:
        """Record how well the published net does on the held-out games."""
        started = time.monotonic()
        evaluator = self._run.publish().evaluator(self._run.config.device)
        if figures := await self._lessons.held_out.measure(evaluator):
            self._monitor.record("held_out", figures)
        ended = time.monotonic()
        self._next_measurement = ended + max(MEASURING_SECONDS, (ended - started) / MEASURING_SHARE)


async def _learn_and_save(run: Run, lessons: Lessons, monitor: Monitor, stop: asyncio.Event) -> None:
    """Run the loop. The run is saved, however this ends, together with its place in the games."""
    use_threads(min(run.config.num_workers, usable_cores()) if run.config.kind.is_dense else 1)
    run.save()
    run.learner.on_step = monitor.count_step
    run.lockstep.wants_to_stop = lambda: stop.is_set() or monitor.is_time_up
    lessons.wait_for = run.lockstep.wait_for
    schedule = LessonSchedule(run, lessons, monitor)
    with monitor.saving_at_end(lessons):
        async with lessons.source.opened(), in_background(monitor.watch(lessons)):
            with suppress(StoppedError):
                await train(lessons, run.replay, run.learner, schedule)
        if not stop.is_set():
            await schedule.measure()


def _introduce(run: Run, subject: str) -> None:
    design = run.config.architecture.describe()
    log.info("Pretraining %s: %s on %s, from %s", run.game.name, design, run.config.device, printable(subject))
    run.introduce()


def _conclude(run: Run, lessons: Lessons, monitor: Monitor) -> None:
    """Say what was skipped and how well the net does. Raises `AzasyncError` if it has had nothing to learn from."""
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in run.bookmark.skipped.items())
    if lessons.has_run_out and not run.games:
        raise AzasyncError(f"no game could be learnt from: {skipped}")
    if skipped:
        log.info("Games skipped: %s", skipped)
    if figures := monitor.progress(1.0).held_out:
        positions = counted(int(figures["held_out_positions"]), "held-out position")
        accuracy, error = figures["move_accuracy"], figures["value_error"]
        log.info("On %s: %.1f%% of moves are right, and the value is off by %.3f", positions, 100 * accuracy, error)
    if lessons.has_run_out:
        log.info("All games have been read. To go through them once more: --passes %d", run.bookmark.passes + 1)
