"""Training and measuring an experiment's runs, one on each core. What is done is on disk, and is not done again."""

import asyncio
import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import filelock

from azasync.arena.openings import VARIED_PLIES
from azasync.arena.score import Score
from azasync.arena.setup import set_up_match
from azasync.errors import AzasyncError, ConfigError
from azasync.experiments.design import Design, folder_of
from azasync.games.own.faults import plain_errors
from azasync.games.registry import load_game
from azasync.nets.net import Net, random_net, read_net
from azasync.reports.history import read_nets
from azasync.runs.budget import Budget
from azasync.runs.session import Request, train_run
from azasync.runs.store.checkpoints import CheckpointStore
from azasync.runs.store.folder import RunFolder
from azasync.support.children import start_helpers
from azasync.support.machine import run, task_group
from azasync.support.storage import write_atomically

MARK = "experiment.json"  # In the experiment's folder: each arm's settings and budget.
TRAINED, MEASURED = "trained", "matches.json"  # In a run's folder.


class Point(NamedTuple):
    """One net of one run, and its results against all opponents."""

    arm: str
    seed: int
    halvings: int  # 0 for the run's last net, 1 for that of half the time, and so on.
    seconds: float
    games: int  # Of self-play.
    wins: int
    draws: int
    losses: int


async def run_experiment(design: Design, folder: Path, workers: int, on_done: Callable[[float], None]) -> list[Point]:
    """Train and measure all runs, and call `on_done` with the share that is finished. Raises `AzasyncError`."""
    _check_opponents(design)
    runs = [(arm, seed) for seed in range(design.seeds) for arm in design.arms]
    points: list[Point] = []
    with _claim(folder, design):
        async with start_helpers(min(workers, len(runs))) as helpers, task_group() as tasks:
            has_reference = asyncio.Event()

            async def train_and_measure(arm: str, seed: int) -> None:
                await helpers.call(_train, design, folder, arm, seed)
                if (arm, seed) == runs[0]:
                    has_reference.set()
                await has_reference.wait()
                points.extend(await helpers.call(_measure, design, folder, arm, seed))
                on_done(len(points) / design.matches.points / len(runs))

            for arm, seed in runs:
                tasks.create_task(train_and_measure(arm, seed))
    return sorted(points, key=lambda point: (list(design.arms).index(point.arm), point.seed, -point.halvings))


def _check_opponents(design: Design) -> None:
    """A wrong name should be told before the training, not after it."""
    config = next(iter(design.configs().values()))
    net = random_net(load_game(design.game), config.architecture)
    for opponent in design.matches.opponents:
        set_up_match(net, opponent.name, games=2, strength=opponent.strength)


def _claim(folder: Path, design: Design) -> AbstractContextManager[object]:
    """Lock the folder. Raises `AzasyncError` if it holds anything but runs of this experiment, as it now stands."""
    mark = folder / MARK
    if not mark.exists() and any(not path.name.startswith(".") for path in folder.glob("*")):
        raise ConfigError(f"{folder} holds files that are no experiment's: give another folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise AzasyncError(f"another experiment is working in {folder}") from None
    common = design.model_dump(mode="json", include={"game", "minutes", "games", "iterations", "config", "settings"})
    wanted = {
        folder_of(arm): common | {"arm": settings} for arm, settings in design.model_dump(mode="json")["arms"].items()
    }
    stored = json.loads(mark.read_text()) if mark.exists() else {}
    for arm in wanted:
        if stored.get(arm, wanted[arm]) != wanted[arm] and (folder / arm).exists():
            lock.lock.release()
            raise ConfigError(
                f"{folder / arm} has other settings or another budget: rename the arm, or give another folder"
            )
    write_atomically(mark, json.dumps(stored | wanted, indent=1).encode())
    return lock


def _folder_of(folder: Path, arm: str, seed: int) -> RunFolder:
    return RunFolder(folder / folder_of(arm) / f"seed-{seed}")


@plain_errors()
def _train(design: Design, folder: Path, arm: str, seed: int) -> None:
    """Spend what is left of one run's budget."""
    own = _folder_of(folder, arm, seed)
    if (own.path / TRAINED).exists():
        return
    left = design.budget
    if checkpoint := CheckpointStore(own.checkpoints).load():
        past, rounds = checkpoint.manifest.provenance, checkpoint.manifest.rounds
        left = Budget(left.games - past.games, left.minutes - past.seconds / 60, left.iterations - rounds)
    if min(left.games, left.minutes, left.iterations) > 0:
        game = load_game(design.game)
        request = Request(game, design.recipe(game.name, arm, seed), left, own.path, command="azasync experiment")
        run(train_run(request, asyncio.Event(), lambda _: None))
    (own.path / TRAINED).touch()


@plain_errors()
def _measure(design: Design, folder: Path, arm: str, seed: int) -> list[Point]:
    """Play one run's nets against the opponents. Every match has the same seed, and so the same openings."""
    own, matches = _folder_of(folder, arm, seed), design.matches
    reference = read_net(_folder_of(folder, next(iter(design.arms)), 0).net)
    terms = matches.model_dump(mode="json") | {"reference": "" if matches.opponents else reference.digest}
    path = own.path / MEASURED
    if path.exists() and (stored := json.loads(path.read_text()))["terms"] == terms:
        return [Point(arm, *point[1:]) for point in stored["points"]]

    nets = read_nets(own)
    opponents = [(each.name, each.strength) for each in matches.opponents] or [(reference, None)]  # type: ignore[list-item]
    points = []
    for halvings in range(matches.points):
        net = _nearest(nets, nets[-1].provenance.seconds / 2**halvings) if halvings else nets[-1]
        score = Score()
        for who, strength in opponents:
            match = set_up_match(
                net,
                who,
                games=matches.games,
                simulations=matches.simulations,
                strength=strength,
                fewest_plies=VARIED_PLIES,
            )
            score += run(match.play()).distinct
        past = net.provenance
        points.append(Point(arm, seed, halvings, past.seconds, past.games, score.wins, score.draws, score.losses))
    write_atomically(path, json.dumps({"terms": terms, "points": points}).encode())
    return points


def _nearest(nets: list[Net], seconds: float) -> Net:
    return min(nets, key=lambda net: abs(net.provenance.seconds - seconds))
