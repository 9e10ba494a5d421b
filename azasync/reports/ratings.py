"""Rating the saved nets of one or more runs, by matches between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from azasync.arena.match import check_game_count
from azasync.arena.openings import VARIED_PLIES
from azasync.arena.rating.gains import Gain, gain_in
from azasync.arena.setup import set_up_match
from azasync.engine.net_output import net_output
from azasync.games.own.translation import Translation
from azasync.games.position import Position
from azasync.nets.devices import pick_device
from azasync.nets.net import Net


@dataclass(frozen=True)
class RatedNet:
    """One saved net."""

    seconds: float
    games: int  # Of self-play, until then.
    elo: float  # Above the run's first net or, among several runs, above the first run's last. Or a mean score.
    margin: float  # Half of the 95% interval.
    first_moves: dict[str, float]  # Its policy at the start of a game.


async def rate_nets(
    runs: Sequence[Sequence[Net]], games: int, simulations: int, device: str, on_rated: Callable[[int], None]
) -> list[list[RatedNet]]:
    """Rate each run's nets, and call `on_rated` with their count so far.

    In a lone run, each net plays the one before it. Gains that are added up like that overstate, and each run's by
    another amount. So with several runs, every net plays the last net of the first, from the same openings.
    In a game for one player, each net plays alone, on the same starts.
    Raises `AzasyncError` for a bad number, or runs of different rules.
    """
    check_game_count(games)
    is_solo = runs[0][0].game.traits.is_solo
    for run in runs[1:]:
        Translation(runs[0][0].game, run[0].game)

    async def gain_over(net: Net, other: Net) -> Gain:
        if is_solo:
            return await gain_in(set_up_match(net, games=games, simulations=simulations, device=device))
        if net is other:
            return Gain()
        return await gain_in(
            set_up_match(net, other, games=games, simulations=simulations, device=device, fewest_plies=VARIED_PLIES)
        )

    stages: list[list[RatedNet]] = []
    for run in runs:
        stages.append([])
        gain = Gain()
        for before, net in pairwise([run[0], *run]):
            gain = (
                await gain_over(net, runs[0][-1]) if is_solo or len(runs) > 1 else gain + await gain_over(net, before)
            )
            stages[-1].append(await _stage(net, gain, device))
            on_rated(sum(map(len, stages)))
    return stages


async def _stage(net: Net, gain: Gain, device: str) -> RatedNet:
    start = Position.new_game(net.game, np.random.default_rng(0))
    priors = (await net_output(start, net.evaluator(pick_device(device, net.architecture)))).priors
    first_moves = {net.game.action_label(start.state, action): prior for action, prior in priors.items()}
    return RatedNet(net.provenance.seconds, net.provenance.games, gain.elo, gain.margin, first_moves)
