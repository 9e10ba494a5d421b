"""From wins, draws and losses to Elo, with 95% intervals."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from azasync.support.text import counted

Z = 1.96
_ELO_PER_LOGIT = 400 / math.log(10)

Numbers = TypeVar("Numbers", float, NDArray[np.float64])


class Rating(NamedTuple):
    """An estimate and its 95% interval."""

    elo: float
    low: float
    high: float


@dataclass(frozen=True)
class Score:
    """One player's results."""

    wins: int = 0
    draws: int = 0
    losses: int = 0

    @classmethod
    def of(cls, results: list[int]) -> "Score":
        """From results of 1, 0 and -1."""
        return cls(results.count(1), results.count(0), results.count(-1))

    @property
    def games(self) -> int:
        """How many were played."""
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        """The share of the points, from 0 to 1."""
        return (self.wins + self.draws / 2) / self.games if self.games else 0.5

    @property
    def rating(self) -> Rating:
        """Elo above the opponent. A clean sweep has no finite rating, so it counts as half a point less."""
        games, margin = max(self.games, 1), 0.5 / max(self.games, 2)
        score = min(max(self.score, margin), 1 - margin)
        # Wilson's interval, narrowed by the draws, which vary less than wins and losses do.
        decisive = 1 - self.draws / (games + Z**2) / (4 * max(score * (1 - score), 0.25 * self.draws / games))
        k = Z**2 * decisive / games
        centre, spread = (score + k / 2) / (1 + k), math.sqrt(k * score * (1 - score) + k**2 / 4) / (1 + k)
        return Rating(_elo(score), _elo(centre - spread), _elo(centre + spread))

    def __str__(self) -> str:
        results = counted(self.wins, "win"), counted(self.draws, "draw"), counted(self.losses, "loss", "losses")
        return f"{', '.join(results)}, score {self.score:.1%}"

    def __add__(self, other: "Score") -> "Score":
        return Score(self.wins + other.wins, self.draws + other.draws, self.losses + other.losses)


def expected_score(elo: Numbers) -> Numbers:
    """The score of a player who is that much stronger."""
    return 1 / (1 + np.exp(-elo / _ELO_PER_LOGIT))


def _elo(score: float) -> float:
    return _ELO_PER_LOGIT * math.log(score / (1 - score))


def fit_rating(results: Mapping[int, Score]) -> Rating:
    """The likeliest rating, given scores against opponents whose ratings are the keys.

    The interval is where the likelihood is within 1.92 of its peak. It reaches at most 800 beyond the opponents.
    """
    ratings = np.arange(min(results) - 800, max(results) + 801, dtype=np.float64)
    likelihood = np.zeros(len(ratings))
    for opponent, result in results.items():
        expected = expected_score(ratings - opponent)
        likelihood += result.games * (result.score * np.log(expected) + (1 - result.score) * np.log(1 - expected))
    plausible = ratings[likelihood >= likelihood.max() - Z**2 / 2]
    return Rating(float(ratings[likelihood.argmax()]), float(plausible[0]), float(plausible[-1]))
