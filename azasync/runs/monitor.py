"""Everything around the round loop: the clock, the budget, the journal, the sample of games and checkpoints."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from azasync.errors import AzasyncError
from azasync.runs.budget import Budget
from azasync.runs.progress import Progress
from azasync.runs.run import Run
from azasync.runs.store.journal import SHORTEST_TIMING, Journal, Tally
from azasync.runs.store.samples import SampleKeeper
from azasync.selfplay.examples import GameRecord
from azasync.support.signals import uninterrupted

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 30.0
FIRST_CHECKPOINT_SECONDS = 5.0
TICK_SECONDS = 0.25


class GameSource(Protocol):
    """Where a run's games come from: self-play, or the games that `pretrain` learns from."""

    games_handed_over: int  # To the loop, in this call.

    @property
    def simulations(self) -> int:
        """How many simulations have been run in this call."""

    @property
    def next_number(self) -> int:
        """A game number above all that were played."""

    def uncollected(self) -> list[GameRecord]:
        """The finished games that are not yet in replay."""

    def halt(self) -> None:
        """End its work at once, which leaves the cores to a save."""


class Monitor:
    """Watches one call of `train` or `pretrain`. Its clock starts when it is made.

    `games_used` gives the share of its games that the call has had, if they can run out.
    """

    def __init__(
        self,
        run: Run,
        budget: Budget,
        journal: Journal,
        on_progress: Callable[[Progress], None],
        games_used: Callable[[], float] = lambda: 0.0,
    ) -> None:
        self._games_used = games_used
        self.run = run
        self.budget = budget
        self.tally = Tally(run.seconds, 0, run.game.traits.is_solo)
        self.results = Counter[int | None]()  # Of this call's games, for the first player.
        self._journal = journal
        self._on_progress = on_progress
        self._figures = defaultdict[str, dict[str, float]](dict)  # By event: a round and a match both have "draws".
        self._keeper = SampleKeeper(run.folder.games, run.seconds)
        self.before = self.progress(0.0)
        self._started = time.monotonic()
        journal.write("start", {**self._counters(), "config": run.config.model_dump()}, {})
        journal.write_settings(run.config.model_dump(), run.positions)

    @property
    def elapsed(self) -> float:
        """Seconds of this call."""
        return time.monotonic() - self._started

    @property
    def deadline(self) -> float:
        """When the budget's minutes are over, by `time.monotonic`."""
        return self._started + 60 * self.budget.minutes

    @property
    def budget_used(self) -> float:
        """The share of the budget that is spent, from 0 up."""
        games = self.run.games - self.before.games
        rounds = self.run.rounds - self.before.rounds
        return max(self.budget.used(games, self.elapsed, rounds), self._games_used())

    def count_games(self, games: Sequence[GameRecord]) -> None:
        """Take note of games that have just gone into replay."""
        self.tally.add(games=games)
        self.results.update(game.result for game in games)
        self._keeper.offer(games, self.before.seconds + self.elapsed)

    async def watch(self, pool: GameSource) -> None:
        """Show progress and write checkpoints, whatever the rounds are doing. Never returns."""
        saved = self.run.seconds
        while True:
            await asyncio.sleep(TICK_SECONDS)
            self.update(pool)
            self._on_progress(self.progress(min(self.budget_used, 1.0)))
            # A young run saves more often, which gives `report` the start of its curve.
            interval = min(CHECKPOINT_SECONDS, max(FIRST_CHECKPOINT_SECONDS, saved / 2))
            if self.run.seconds - saved > interval:
                self.run.save(pool.uncollected())
                saved = self.run.seconds

    @contextmanager
    def saving_at_end(self, pool: GameSource) -> Iterator[None]:
        """Save the run however the block ends. Weights that have diverged refuse to be saved."""
        folder = self.run.folder.path
        try:
            yield
        except BaseException:
            with uninterrupted(), suppress(AzasyncError):
                pool.halt()
                if pool.games_handed_over == self.run.games_counted:
                    self.update(pool)
                    self.run.save(pool.uncollected())
                    log.info("The run is saved in %s", folder)
                else:  # They were on their way into replay. A new checkpoint would lack them, and the last has most.
                    log.info("The run goes on from its last checkpoint in %s", folder)
            raise
        with uninterrupted():
            pool.halt()
            self.end_round(pool, is_last=True)
            self.run.save(pool.uncollected())

    def update(self, pool: GameSource) -> None:
        """Bring the run's clock and game number up to date."""
        self.run.seconds = self.before.seconds + self.elapsed
        self.run.next_game = pool.next_number

    def end_round(self, pool: GameSource, is_last: bool = False) -> None:
        """Write an entry for the rounds since the last one. The longer the run, the less often."""
        self.update(pool)
        self.tally.add(losses=self.run.learner.take_losses())
        seconds = self.run.seconds
        if is_last or seconds - self.tally.since > max(SHORTEST_TIMING, seconds / 1000):
            rate = {"learning_rate": self.run.learner.optimizer.param_groups[0]["lr"]} if self.tally.has_steps else {}
            self.record("round", self.tally.means(seconds, pool.simulations) | rate)
            self.tally = Tally(seconds, pool.simulations, self.run.game.traits.is_solo)
        if is_last:
            self._journal.write("stop", self._counters(), {})

    def record(self, event: str, figures: Mapping[str, float]) -> None:
        """Write figures to the journal, and show them from now on."""
        self._journal.write(event, self._counters(), figures)
        self._figures[event] |= figures

    def progress(self, budget_used: float) -> Progress:
        """How the run stands."""
        samples = self._keeper.samples
        return Progress(
            budget_used=budget_used,
            figures=dict(self._figures["round"]),
            evaluation=dict(self._figures["evaluation"]),
            held_out=dict(self._figures["held_out"]),
            newest_game=samples[-1] if samples else None,
            **self._counters(),
        )

    def _counters(self) -> dict[str, Any]:
        run = self.run
        counts = {"games": run.games, "positions": run.positions, "steps": run.learner.steps, "rounds": run.rounds}
        return {"seconds": run.seconds, **counts}
