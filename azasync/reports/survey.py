"""Rating the saved nets of one or more runs on one scale, by matches between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np

from azasync.arena.match import check_game_count
from azasync.arena.setup import set_up_match
from azasync.engine.intuition import intuition
from azasync.games.own.translation import Translation
from azasync.games.position import Position
from azasync.nets.devices import pick_device
from azasync.nets.net import Net
from azasync.reports.history import Gain, gain_in


@dataclass(frozen=True)
class Stage:
    """One saved net."""

    seconds: float
    games: int  # Of self-play, until then.
    elo: float  # Above the first net of the first run.
    margin: float  # Half of the 95% interval.
    first_moves: dict[str, float]  # Its policy at the start of a game.


class Link(NamedTuple):
    """The outcome of a match between two nets, which are given by their numbers."""

    new: int
    old: int
    gain: Gain


async def survey(
    runs: Sequence[Sequence[Net]], games: int, simulations: int, device: str, on_rated: Callable[[int], None]
) -> list[list[Stage]]:
    """Rate each run's nets, and call `on_rated` with their count so far.

    A net plays the one before it. In a later run it also plays that net of the earlier runs which seems nearest in
    strength, since a one-sided match says little. Raises `AzasyncError` for a bad number, or runs of different rules.
    """
    check_game_count(games)
    for run in runs[1:]:
        Translation(runs[0][0].game, run[0].game)
    nets = [net for run in runs for net in run]
    links: list[Link] = []

    async def play(new: int, old: int) -> None:
        match = set_up_match(nets[new], nets[old], games=games, simulations=simulations, device=device)
        links.append(Link(new, old, await gain_in(match)))

    for run, end in zip(runs, accumulate(map(len, runs)), strict=True):
        first = end - len(run)
        for number in range(first, end):
            if number > first:
                await play(number, number - 1)
            if first:
                await play(number, _nearest(fit_scale(links), number, among=first) if number > first else 0)
            on_rated(number + 1)

    stages = iter([await _stage(net, gain, device) for net, gain in zip(nets, fit_scale(links), strict=True)])
    return [list(islice(stages, len(run))) for run in runs]


def fit_scale(links: Sequence[Link]) -> list[Gain]:
    """Each net's Elo above net 0, by least squares in which a more exact match weighs more.

    Matches must connect all nets. Along a plain chain, gains add up and so do their squared margins.
    """
    design = np.zeros((len(links), 1 + max((link.new for link in links), default=0)))
    for row, (new, old, gain) in zip(design, links, strict=True):
        row[[new, old]] = 1 / gain.margin, -1 / gain.margin
    design = design[:, 1:]  # Net 0 is at 0.
    covariance = np.linalg.inv(design.T @ design)
    elos = covariance @ design.T @ np.array([link.gain.elo / link.gain.margin for link in links])
    return [Gain(), *map(Gain, elos.tolist(), np.sqrt(covariance.diagonal()).tolist())]


def _nearest(scale: Sequence[Gain], number: int, among: int) -> int:
    return min(range(among), key=lambda other: abs(scale[other].elo - scale[number].elo))


async def _stage(net: Net, gain: Gain, device: str) -> Stage:
    start = Position.start(net.game)
    priors = (await intuition(start, net.evaluator(pick_device(device, net.architecture)))).priors
    first_moves = {net.game.action_label(start.state, action): prior for action, prior in priors.items()}
    return Stage(net.provenance.seconds, net.provenance.games, gain.elo, gain.margin, first_moves)
