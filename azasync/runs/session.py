"""One call of `train`, from the user's words to a trained net."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from azasync.games.game import Game
from azasync.nets.devices import use_threads
from azasync.nets.net import Net
from azasync.presets import Recipe
from azasync.ranks.group import Ranks
from azasync.ranks.lockstep import Lockstep
from azasync.resident.players import ResidentPlayers, check_device, open_players
from azasync.resident.replay import ResidentReplay
from azasync.runs.budget import Budget
from azasync.runs.lineage import Parent
from azasync.runs.machine.advice import advise_on_device, advise_on_endings, explain_net
from azasync.runs.machine.cores import torch_threads
from azasync.runs.machine.warm_up import warm_up
from azasync.runs.monitor import Monitor
from azasync.runs.progress import Listener
from azasync.runs.run import Run
from azasync.runs.schedule import RunSchedule
from azasync.runs.settings import describe, settings_for
from azasync.runs.store.folder import RunFolder
from azasync.runs.store.journal import open_journal
from azasync.runs.store.state import keeping_state
from azasync.selfplay.workers.pool import ENDLESS, Quota, SelfPlayPool
from azasync.support.machine import in_background
from azasync.training.loop import ReplayBuffer, train

log = logging.getLogger(__name__)

Pool = SelfPlayPool | ResidentPlayers


@dataclass(frozen=True)
class Request:
    """What `train` was asked to do."""

    game: Game
    recipe: Recipe
    budget: Budget
    run: Path | None = None
    fresh: bool = False
    command: str = ""
    ranks: Ranks = field(default_factory=Ranks.from_environment)
    parent: Parent | None = None

    @property
    def folder(self) -> RunFolder:
        """Where the run lives."""
        places = self.recipe.places()
        return RunFolder(self.run or Path(places.log_dir, self.recipe.name), places.checkpoint_dir)


async def train_run(
    request: Request, stop: asyncio.Event, on_progress: Listener, on_round: Listener = lambda _: None
) -> Net:
    """Start or continue a run, and train until the budget is spent or `stop` is set.

    `on_progress` is called several times a second, and `on_round` after each round.
    Raises `AzasyncError` for bad settings, a folder that cannot be used, and a failure of self-play or learning.
    """
    ranks = request.ranks
    ranks.choose_card()
    folder = request.folder.of_rank(ranks.rank)
    if request.fresh or not folder.path.exists():  # Bad settings must not touch the folder.
        settings_for(request.game, request.recipe)
    with ranks.joined(), _take_folder(folder, ranks, request.fresh), keeping_state(folder.state, stop.is_set) as begin:
        run = Run(request.game, request.recipe, folder, request.command, Lockstep(ranks, stop.is_set), request.parent)
        if ranks.rank == 0:
            _introduce(run, request.recipe)
        advise_on_device(run.game, run.config, request.recipe)
        await warm_up(run.game, run.config)
        if run.config.self_play == "resident":
            await check_device(run.publish(), run.config)
        await ranks.start_together()
        begin()
        with open_journal(folder) as journal:
            monitor = Monitor(run, request.budget.or_else(run.config), journal, on_progress)
            await _train_and_save(run, monitor, stop, on_round)
        if ranks.rank == 0 and not stop.is_set():
            advise_on_endings(run.game, run.config, monitor.results)
        return run.publish()


@contextmanager
def _take_folder(folder: RunFolder, ranks: Ranks, fresh: bool) -> Iterator[None]:
    """Lock the folder and, if `fresh`, empty it. Rank 0 goes first, since the others' folders are inside its own."""
    if ranks.rank > 0:
        ranks.share(b"")
    with folder.locked():
        if fresh:
            folder.set_aside()
        if ranks.rank == 0 and ranks.size > 1:
            ranks.share(b"ready")
        yield


async def _train_and_save(run: Run, monitor: Monitor, stop: asyncio.Event, on_round: Listener) -> None:
    """Set up all that the loop is given, and run it. The run is saved, however this ends."""
    use_threads(torch_threads(run.config))
    run.save()
    async with _open_players(run, _quota(run, monitor.budget)) as (pool, replay):
        schedule = RunSchedule(run, monitor, pool, on_round)
        with monitor.saving_at_end(pool):
            async with in_background(monitor.watch(pool)):
                with run.lockstep.until(monitor.deadline):
                    await train(pool, replay, run.learner, schedule)
                with run.lockstep.until(math.inf):
                    await _take_last_games(run, pool, replay, schedule, stop)


@asynccontextmanager
async def _open_players(run: Run, quota: Quota) -> AsyncIterator[tuple[Pool, ReplayBuffer]]:
    """Where the games come from, and where their examples go."""
    if run.config.self_play == "resident":
        replay = ResidentReplay(run.replay, run.game, run.config, run.learner.module)
        async with open_players(run.game, run.config, quota, run.lockstep.wait_for) as players:
            yield players, replay
    else:
        async with SelfPlayPool(run.publish(), run.config, quota, run.lockstep.wait_for).running() as pool:
            yield pool, run.replay


async def _take_last_games(
    run: Run, pool: Pool, replay: ReplayBuffer, schedule: RunSchedule, stop: asyncio.Event
) -> None:
    """Keep the games of the rounds that were cut short. A short call should still leave a net that has learnt."""
    games = pool.finish()
    replay.add(games)
    steps = await schedule.last_steps_for(games)
    if await run.ranks.mean(stop.is_set()):  # Even one step can take long.
        return
    for _ in range(steps):
        await run.learner.step(replay.sample(run.learner.steps), schedule.monitor.budget.used())


def _quota(run: Run, budget: Budget) -> Quota:
    """This rank's share of the budget."""
    all_games = int(min(budget.games, ENDLESS))
    own_games = len(range(run.ranks.rank, all_games, run.ranks.size))
    return Quota(run.next_game, own_games, budget.iterations, is_timed=budget.minutes < math.inf)


def _introduce(run: Run, recipe: Recipe) -> None:
    log.info("Training %s: %s", run.game.name, describe(run.config))
    if recipe.is_default and recipe.preset == "fast" and not (run.games or "net" in recipe.changes):
        explain_net(run.game, run.config)
    if run.ranks.size > 1:
        log.info("This is rank 0 of %d", run.ranks.size)
    run.introduce()
