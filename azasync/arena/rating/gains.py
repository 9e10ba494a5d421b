"""How much stronger one net is than another."""

import math
from dataclasses import dataclass

from azasync.arena.match import Match
from azasync.arena.openings import VARIED_PLIES, random_openings
from azasync.arena.players.policy import PolicyPlayer
from azasync.arena.solo import MeanScore
from azasync.nets.net import Net


@dataclass(frozen=True)
class Gain:
    """How much stronger one net is than an earlier one. In a game for one player, its mean score."""

    elo: float = 0.0
    margin: float = 0.0  # Half of the 95% interval.

    def __add__(self, other: "Gain") -> "Gain":
        return Gain(self.elo + other.elo, math.hypot(self.margin, other.margin))


async def gain_without_search(new: Net, old: Net, games: int, device: str) -> Gain:
    """Play a quick match between two nets, in which each takes the move with its highest prior."""
    openings = random_openings(new.game, (games + 1) // 2, 0, VARIED_PLIES)
    return await gain_in(Match(PolicyPlayer(new, device), PolicyPlayer(old, device), openings, games))


async def gain_in(match: Match) -> Gain:
    """Play a match, and say how much stronger its first player is. Raises what `Match.play` does."""
    rating = (await match.play()).rating
    if match.openings[0].game.traits.is_solo:
        return Gain(MeanScore.of(match).mean, MeanScore.of(match).margin)
    # After a clean sweep, one end of the interval is infinite.
    return Gain(rating.elo, min(rating.elo - rating.low, rating.high - rating.elo))
