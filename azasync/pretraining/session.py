"""One call of `pretrain`: the loop of `train`, with a source's games in the place of self-play."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from azasync.errors import AzasyncError, ConfigError
from azasync.nets.devices import use_threads
from azasync.nets.net import Net
from azasync.pretraining.archive import Archive
from azasync.pretraining.early_stopping import EarlyStopping
from azasync.pretraining.held_out import measure
from azasync.pretraining.requests import FromFiles, SourceRequest
from azasync.pretraining.rounds import SourceRounds
from azasync.ranks.lockstep import Lockstep
from azasync.runs.machine.warm_up import warm_up
from azasync.runs.monitor import Monitor
from azasync.runs.progress import Progress
from azasync.runs.run import Run
from azasync.runs.session import Request
from azasync.runs.settings import settings_for
from azasync.runs.store.checkpoints import ReadPosition
from azasync.runs.store.journal import open_journal
from azasync.runs.store.state import keeping_state
from azasync.selfplay.examples import GameRecord
from azasync.support.machine import in_background, usable_cores
from azasync.support.text import counted, printable
from azasync.training.loop import train

log = logging.getLogger(__name__)

MEASURING_SHARE = 0.03  # Of the time, at most, goes into the held-out positions.
MEASURING_SECONDS = 2.0  # The least time between two measurements.


async def pretrain_run(
    request: Request, source_request: SourceRequest, stop: asyncio.Event, on_progress: Callable[[Progress], None]
) -> Net:
    """Start or continue a run, and learn until the budget is spent, the games run out or `stop` is set.

    Raises `AzasyncError` for bad settings, a source that cannot be used, and a run that has begun self-play.
    """
    if request.ranks.size > 1:
        raise ConfigError("pretrain runs on one machine: start it without torchrun")
    # No games are played on the device, so the cores are there to read games and to run a teacher.
    recipe = replace(request.recipe, changes={**request.recipe.changes, "self_play": "coroutines"})
    folder = request.folder
    _, config = settings_for(request.game, recipe)
    subject = await source_request.check(request.game, config)
    with folder.locked(), keeping_state(folder.state, stop.is_set) as begin:
        if request.fresh:
            folder.set_aside()
        lockstep = Lockstep(request.ranks, stop.is_set)
        run = Run(request.game, recipe, folder, request.command, lockstep, request.parent, pretrains=True)
        _introduce(run, subject)
        await warm_up(run.game, run.config)
        source = await source_request.source_for(run)
        budget = request.budget if source_request.has_end else request.budget.or_else(run.config)
        credit = partial(source_request.credit, run, source)
        rounds = SourceRounds(source, run.config.positions_per_iteration, budget.games, lockstep.wait_for, credit)
        is_open_ended = isinstance(source_request, FromFiles) and source_request.passes is None
        if not (is_open_ended and isinstance(source, Archive) and source.is_continued):
            run.best = {}  # It was the best for other games, or this call is told how long to go on.
        begin()
        with open_journal(folder) as journal:
            monitor = Monitor(run, budget, journal, on_progress, lambda: source.share_used)
            await _learn_and_save(run, rounds, PretrainingSchedule(run, rounds, monitor, is_open_ended), monitor, stop)
    _conclude(rounds, monitor, stop)
    return run.publish()


class PretrainingSchedule:
    """The loop's `Schedule`, in pretraining."""

    def __init__(self, run: Run, rounds: SourceRounds, monitor: Monitor, is_open_ended: bool) -> None:
        self._early_stopping = EarlyStopping(run, rounds.held_out) if is_open_ended else None
        self._run = run
        self._rounds = rounds
        self._monitor = monitor
        self._next_measurement = 0.0
        self.budget_used = 0.0

    @property
    def is_over(self) -> bool:
        """Whether the budget is spent, or the games have run out."""
        return self.budget_used >= 1 or self._rounds.has_run_out

    async def steps_for(self, games: Sequence[GameRecord]) -> int:
        """Count a round's games, and return how many gradient steps they earn."""
        config = self._run.config
        self._monitor.tally.add(games=games)
        self._run.count(games)
        return math.ceil(sum(game.examples.size for game in games) * config.pretrain_reuse / config.positions_per_step)

    async def finish_round(self) -> None:
        """Record the round, and measure the net on the held-out games if that is due."""
        self._run.rounds += 1
        self._monitor.end_round(self._rounds)
        if self._rounds.has_run_out and isinstance(self._rounds.source, Archive):
            await self._end_pass(self._rounds.source)
        self.budget_used = self._monitor.budget_used
        if time.monotonic() >= self._next_measurement:
            await self.measure()

    async def _end_pass(self, archive: Archive) -> None:
        """Begin another, if there is more to gain."""
        rounds, bookmark = self._rounds, archive.bookmark
        has_games = rounds.has_taught or archive.is_continued
        if not has_games and rounds.held_out.examples:  # All of them would be held out.
            archive.hold_out_nothing()
            rounds.held_out.clear()
        elif (
            has_games
            and self._early_stopping
            and not bookmark.has_stopped_gaining
            and await self._early_stopping.is_gaining()
        ):
            archive.add_pass()
        else:
            bookmark.has_stopped_gaining |= self._early_stopping is not None
            return
        rounds.has_run_out = False

    async def finish_call(self, is_stopped: bool) -> None:
        """Leave the best net, and measure it unless the user is waiting for a stop."""
        if self._early_stopping:
            await self._early_stopping.keep_the_better()
        if not is_stopped:
            await self.measure()

    async def measure(self) -> None:
        """Record how well the published net does on the held-out games."""
        started = time.monotonic()
        if examples := self._rounds.held_out.examples:
            evaluator = self._run.publish().evaluator(self._run.config.device)
            self._monitor.record("held_out", await measure(self._run.game, examples, evaluator))
        ended = time.monotonic()
        self._next_measurement = ended + max(MEASURING_SECONDS, (ended - started) / MEASURING_SHARE)


async def _learn_and_save(
    run: Run, rounds: SourceRounds, schedule: PretrainingSchedule, monitor: Monitor, stop: asyncio.Event
) -> None:
    """Run the loop. The run is saved, however this ends, together with its place in the games."""
    use_threads(min(run.config.num_workers, usable_cores()) if run.config.kind.is_dense else 1)
    run.save()
    with monitor.saving_at_end(rounds):
        async with rounds.source.opened(), in_background(monitor.watch(rounds)):
            with run.lockstep.until(monitor.deadline):
                await train(rounds, run.replay, run.learner, schedule)
        await schedule.finish_call(stop.is_set())


def _introduce(run: Run, subject: str) -> None:
    design = run.config.architecture.describe()
    log.info("Pretraining %s: %s on %s, from %s", run.game.name, design, run.config.device, printable(subject))
    run.introduce()


def _conclude(rounds: SourceRounds, monitor: Monitor, stop: asyncio.Event) -> None:
    """Say what was skipped and how well the net does. Raises `AzasyncError` if it has had nothing to learn from."""
    source = rounds.source
    bookmark = source.bookmark if isinstance(source, Archive) else ReadPosition()
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in bookmark.skipped.items())
    once_more = f"To go through them once more: --passes {bookmark.passes + 1}"
    if not rounds.has_taught and not stop.is_set():
        if not rounds.has_run_out:
            raise AzasyncError("the time was up before the first game came: give more --minutes")
        if isinstance(source, Archive) and source.is_continued:
            raise AzasyncError(f"this run has read these games already. {once_more}")
        raise AzasyncError(f"no game could be learnt from: {skipped}")
    if skipped:
        log.info("Games skipped: %s", skipped)
    if figures := monitor.progress(1.0).held_out:
        positions = counted(int(figures["held_out_positions"]), "held-out position")
        accuracy, error = figures["move_accuracy"], figures["value_error"]
        log.info("On %s: %.1f%% of moves are right, and the value is off by %.3f", positions, 100 * accuracy, error)
    if rounds.has_run_out:
        reason = ", and the last brought no gain" if bookmark.has_stopped_gaining else ""
        log.info("The games were read in %s%s. %s", counted(bookmark.passes, "pass", "passes"), reason, once_more)
