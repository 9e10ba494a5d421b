"""Looking back on a run: its log, and what its saved nets could do."""

import json
import logging
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from azasync.arena.match import Match, check_game_count
from azasync.arena.openings import random_openings
from azasync.arena.players import NetPlayer
from azasync.errors import AzasyncError, DamagedFileError
from azasync.games.position import Position
from azasync.nets.net import Net, read_net
from azasync.runs.folder import RunFolder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stage:
    """One saved net."""

    seconds: float
    elo: float  # Above the run's first net.
    margin: float  # Half of the 95% interval.
    first_moves: dict[str, float]  # Its policy at the start of a game.


def read_rounds(folder: RunFolder) -> list[dict[str, float]]:
    """The log's entries for rounds, without those whose work was lost to a crash."""
    rounds: list[dict[str, float]] = []
    for line in folder.log.read_bytes().splitlines() if folder.log.exists() else []:
        with suppress(ValueError, KeyError, TypeError):  # A killed run can leave half a line.
            entry = json.loads(line)
            while rounds and rounds[-1]["seconds"] > entry["seconds"]:
                rounds.pop()
            if entry["event"] == "round":
                rounds.append(entry)
    return rounds


def read_nets(folder: RunFolder) -> list[Net]:
    """The run's snapshots and its present net, oldest first, each further trained than the last."""
    if not folder.net.is_file():
        raise AzasyncError(f"there is no run in {folder.path}: give the folder that `azasync train` named")
    latest, nets = read_net(folder.net), dict[int, Net]()
    for path in folder.snapshots():
        try:
            net = read_net(path, latest.game)
            nets.setdefault(net.provenance.steps, net)
        except DamagedFileError as error:
            log.warning("%s; it is left out", error)
    return [*(net for steps, net in sorted(nets.items()) if steps < latest.provenance.steps), latest]


async def survey(nets: Sequence[Net], games: int, simulations: int, device: str) -> AsyncIterator[Stage]:
    """Rate each net by a match against the one before it."""
    openings, elo, variance = random_openings(nets[0].game, (check_game_count(games) + 1) // 2, 0), 0.0, 0.0
    for number, net in enumerate(nets):
        if number:
            new, old = (NetPlayer(each, simulations, device=device) for each in (net, nets[number - 1]))
            gain = (await Match(new, old, openings, games).play()).rating
            elo, variance = elo + gain.elo, variance + min(gain.elo - gain.low, gain.high - gain.elo) ** 2
        yield Stage(net.provenance.seconds, elo, math.sqrt(variance), await _first_moves(net, device))


async def _first_moves(net: Net, device: str) -> dict[str, float]:
    start = Position.start(net.game)
    async with NetPlayer(net, 1, device=device) as player:
        analysis = await player.new_searcher().analyse(start, 1)
    return {net.game.action_label(start.state, move.action): move.prior for move in analysis.moves}
