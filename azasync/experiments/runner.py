"""Training and measuring an experiment's runs, one on each core. What is done is on disk, and is not done again."""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from azasync.arena.openings import VARIED_PLIES
from azasync.arena.opponents import is_built_in, names_a_net
from azasync.arena.players.strength import Strength
from azasync.arena.players.uci import EnginePlayer
from azasync.arena.score import Score
from azasync.arena.setup import load_opponent, set_up_match
from azasync.arena.solo import MeanScore
from azasync.config import Config
from azasync.errors import ConfigError
from azasync.experiments.design import Design
from azasync.experiments.folder import claimed, file_checksum, run_folder
from azasync.games.own.faults import plain_errors
from azasync.games.registry import load_game
from azasync.nets.net import Net, random_net, read_net
from azasync.presets import Recipe
from azasync.reports.history import read_nets
from azasync.runs.session import Request, train_run
from azasync.runs.store.checkpoints import CheckpointStore
from azasync.runs.store.folder import RunFolder
from azasync.support.children import start_helpers
from azasync.support.machine import run, task_group
from azasync.support.storage import write_atomically

TRAINED, MEASURED = "trained", "matches.json"  # In a run's folder. The first holds the digest of its last net.


class Opponent(NamedTuple):
    """Who every run plays. A net is read once, so that it cannot change between two matches."""

    who: Net | str
    strength: Strength | None
    checksum: str  # Of the net or the engine. Stored results hold only while this stays the same.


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
    scores: Sequence[float] = ()  # In their place, in a game for one player.


async def run_experiment(design: Design, folder: Path, workers: int, on_done: Callable[[float], None]) -> list[Point]:
    """Train and measure all runs, and call `on_done` with the share that is finished. Raises `AzasyncError`."""
    configs = design.configs()
    opponents = _find_opponents(design, next(iter(configs.values())))
    game = load_game(design.game).name
    # Config files are read now, so that an edit while the experiment runs cannot reach some of its runs.
    recipes = {(arm, seed): design.recipe(game, arm, seed) for seed in range(design.seeds) for arm in design.arms}
    points: list[Point] = []
    with claimed(folder, design, configs):
        async with start_helpers(min(workers, len(recipes))) as helpers, task_group() as tasks:
            has_opponents = asyncio.Event()

            async def train_and_measure(arm: str, seed: int) -> None:
                own = run_folder(folder, arm, seed)
                await helpers.call(_train, design, recipes[arm, seed], own)
                if (arm, seed) == next(iter(recipes)):
                    if not opponents:
                        reference = read_net(own.net)
                        opponents.append(Opponent(reference, None, _checksum_of(reference)))
                    has_opponents.set()
                await has_opponents.wait()
                found = await helpers.call(_measure, design, own, opponents)
                points.extend(Point(arm, seed, *each) for each in found)
                on_done(len(points) / design.matches.points / len(recipes))

            for arm, seed in recipes:
                tasks.create_task(train_and_measure(arm, seed))
    return sorted(points, key=lambda point: (list(design.arms).index(point.arm), point.seed, -point.halvings))


def _find_opponents(design: Design, config: Config) -> list[Opponent]:
    """Those that the design names. A wrong name should be told before the training, not after it."""
    net = random_net(load_game(design.game), config.architecture)
    opponents = []
    for each in design.matches.opponents:
        name = each.name if is_built_in(each.name) else design.locate(each.name)
        player = set_up_match(net, name, games=2, strength=each.strength).second
        if names_a_net(name):
            other = load_opponent(name, net.game)
            opponents.append(Opponent(other, each.strength, _checksum_of(other)))
        else:
            checksum = file_checksum(Path(player.path)) if isinstance(player, EnginePlayer) else ""
            opponents.append(Opponent(name, each.strength, checksum))
    return opponents


def _checksum_of(net: Net) -> str:
    return f"{net.digest} {net.play_settings.model_dump_json()}"


@plain_errors()
def _train(design: Design, recipe: Recipe, own: RunFolder) -> None:
    """Spend what is left of one run's budget. Raises `ConfigError` if its net has changed since that was spent."""
    mark = own.path / TRAINED
    if mark.exists():
        if mark.read_text() not in ("", read_net(own.net).digest):  # Format 3 left it empty.
            raise ConfigError(f"{own.net} has changed since the experiment trained it: move {own.path} elsewhere")
        return
    left = design.budget
    if checkpoint := CheckpointStore(own.checkpoints).load():
        past = checkpoint.manifest.provenance
        left = left.after(past.games, past.seconds, checkpoint.manifest.rounds)
    if left.used() < 1:
        request = Request(load_game(design.game), recipe, left, own.path, command="azasync experiment")
        run(train_run(request, asyncio.Event(), lambda _: None))
    write_atomically(mark, read_net(own.net).digest.encode())


@plain_errors()
def _measure(design: Design, own: RunFolder, opponents: list[Opponent]) -> list[list[Any]]:
    """Play one run's nets against the opponents, and return the fields of each `Point` after its arm and seed.

    Every match has the same seed, and so the same openings.
    """
    matches, nets, path = design.matches, read_nets(own), own.path / MEASURED
    checksums = [_checksum_of(nets[-1]), *(each.checksum for each in opponents)]
    terms = matches.model_dump(mode="json") | {"checksums": checksums}
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError):  # The matches are then played again.
        if (stored := json.loads(path.read_text()))["terms"] == terms:
            return list(stored["results"])

    results: list[list[Any]] = []
    for halvings in range(matches.points):
        net = _nearest(nets, nets[-1].provenance.seconds / 2**halvings) if halvings else nets[-1]
        if net.game.traits.is_solo:
            run((match := set_up_match(net, games=matches.games, simulations=matches.simulations)).play())
            results.append(
                [halvings, net.provenance.seconds, net.provenance.games, 0, 0, 0, MeanScore.of(match).scores]
            )
            continue
        score = Score()
        for who, strength, _ in opponents:
            match = set_up_match(
                net,
                who,
                games=matches.games,
                simulations=matches.simulations,
                strength=strength,
                fewest_plies=VARIED_PLIES,
            )
            score += run(match.play()).distinct
        results.append([halvings, net.provenance.seconds, net.provenance.games, score.wins, score.draws, score.losses])
    write_atomically(path, json.dumps({"terms": terms, "results": results}).encode())
    return results


def _nearest(nets: list[Net], seconds: float) -> Net:
    return min(nets, key=lambda net: abs(net.provenance.seconds - seconds))
