"""One call of `train`, from the user's words to a trained net."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from azasync.config import Config
from azasync.games.game import Game
from azasync.games.profiles import profile_of
from azasync.nets.devices import present_gpu
from azasync.nets.net import Net
from azasync.presets import Recipe
from azasync.runs.budget import Budget
from azasync.runs.folder import RunFolder
from azasync.runs.journal import open_journal
from azasync.runs.monitor import Monitor, Progress
from azasync.runs.run import Run, settings_for
from azasync.runs.trainer import Trainer
from azasync.runs.warm_up import warm_up
from azasync.support.text import counted, duration
from azasync.training.ranks import Ranks

log = logging.getLogger(__name__)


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

    @property
    def folder(self) -> RunFolder:
        """Where the run lives."""
        places = self.recipe.places()
        return RunFolder(self.run or Path(places.log_dir, self.recipe.name), places.checkpoint_dir)


async def train_run(request: Request, stop: asyncio.Event, on_progress: Callable[[Progress], None]) -> Net:
    """Start or continue a run, and train until the budget is spent or `stop` is set."""
    folder, ranks = request.folder.of_rank(request.ranks.rank), request.ranks
    if request.fresh or not folder.path.exists():  # Bad settings must not touch the folder.
        settings_for(request.game, request.recipe)
    with folder.locked(), ranks.joined():
        if request.fresh:
            folder.set_aside()
        run = Run(request.game, request.recipe, folder, request.command, ranks)
        if ranks.rank == 0:
            _introduce(run)
        await warm_up(run.game, run.config)
        with open_journal(folder) as journal:
            monitor = Monitor(run, request.budget.or_else(run.config), journal, on_progress)
            return await Trainer(run, monitor, stop).train()


def _introduce(run: Run) -> None:
    config = run.config
    log.info("Training %s: %s", run.game.name, describe(config))
    if run.ranks.size > 1:
        log.info("This is rank 0 of %d", run.ranks.size)
    if run.games:
        log.info("Continuing %s after %s and %s", run.folder.path, duration(run.seconds), counted(run.games, "game"))
    else:
        log.info("Starting from random weights in %s", run.folder.path)
    if config.device == "cpu" and (gpu := present_gpu()):
        preset = profile_of(run.game).gpu_preset
        log.info("The GPU is not used. To use it: azasync train %s --config %s --device %s", run.game.name, preset, gpu)


def describe(config: Config) -> str:
    """The net, the search and the machine, in a line."""
    search = f"{'Gumbel' if config.search == 'gumbel' else 'PUCT'} search with {config.num_simulations} simulations"
    workers = counted(config.num_workers, "worker")
    return f"{config.architecture.describe()}, {search}, on {config.device} with {workers}"
