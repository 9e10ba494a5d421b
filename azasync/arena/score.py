"""From wins, draws and losses to Elo, with 95% intervals."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from azasync.support.text import counted

Z = 1.96  # The standard deviations on each side of a 95% interval.
_STUDENTS_T = (12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23)  # By degrees of freedom, from 1.
FIT_RANGE = 800  # How far a fitted rating may lie beyond those of the opponents.
ELO_PER_LOGIT = 400 / math.log(10)

Numbers = TypeVar("Numbers", float, NDArray[np.float64])


class Rating(NamedTuple):
    """An estimate and its 95% interval."""

    elo: float
    low: float
    high: float


@dataclass(frozen=True)
class Score:
    """One player's results. Built from three counts alone, it takes the games to be independent."""

    wins: int = 0
    draws: int = 0
    losses: int = 0

    @classmethod
    def of(cls, results: Sequence[int], samples: Iterable[Sequence[int]] = ()) -> "Score":
        """The score of `results`, which are 1, 0 or -1. See `samples` for the second argument."""
        score = cls(results.count(1), results.count(0), results.count(-1))
        if grouped := tuple(map(tuple, samples)):
            vars(score)["_samples"] = grouped  # Not a field: a score compares and prints as its three counts.
        return score

    @property
    def samples(self) -> tuple[tuple[int, ...], ...]:
        """The results of the distinct games, in groups that are independent of one another."""
        single_games = ((1,),) * self.wins + ((0,),) * self.draws + ((-1,),) * self.losses
        return vars(self).get("_samples", single_games)

    @property
    def distinct(self) -> "Score":
        """The score of the distinct games."""
        return Score.of([result for sample in self.samples for result in sample], self.samples)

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
        """Elo above the opponent. A clean sweep has no finite rating, so it counts as half a point less.

        A game that repeats another is not counted again.
        """
        margin = 0.5 / max(self.distinct.games, 2)
        score = min(max(self.distinct.score, margin), 1 - margin)
        # Wilson's interval for a share of successes.
        weight = Z**2 / effective_games(self.samples)
        centre = (score + weight / 2) / (1 + weight)
        spread = math.sqrt(weight * score * (1 - score) + weight**2 / 4) / (1 + weight)
        return Rating(_elo(score), _elo(centre - spread), _elo(centre + spread))

    def __str__(self) -> str:
        results = counted(self.wins, "win"), counted(self.draws, "draw"), counted(self.losses, "loss", "losses")
        return f"{', '.join(results)}, score {self.score:.1%}"

    def __add__(self, other: "Score") -> "Score":
        total = Score(self.wins + other.wins, self.draws + other.draws, self.losses + other.losses)
        if "_samples" in vars(self) | vars(other):
            vars(total)["_samples"] = self.samples + other.samples
        return total


def effective_games(samples: Sequence[Sequence[int]]) -> float:
    """How many independent games without draws would give as exact a score as these samples do.

    Draws make it larger, and so do openings that each player wins once. Openings that one player wins twice lower it.
    """
    games = sum(map(len, samples))
    if not games:
        return 1.0
    mean = sum(map(sum, samples)) / games
    seen_variance = sum((sum(sample) - len(sample) * mean) ** 2 for sample in samples) / games
    variance_without_draws = 1 - mean**2
    ratio = seen_variance / variance_without_draws if variance_without_draws else 1.0
    # A few samples say little about the variance, so the ratio is drawn towards 1.
    ratio = (len(samples) * ratio + Z**2) / (len(samples) + Z**2)
    return games / ratio


def students_t(freedom: int) -> float:
    """The standard errors on each side of a 95% interval, where the spread itself is estimated."""
    return _STUDENTS_T[freedom - 1] if freedom <= len(_STUDENTS_T) else Z + 2.6 / freedom


def expected_score(elo: Numbers) -> Numbers:
    """The score of a player who is that much stronger."""
    return 1 / (1 + np.exp(-elo / ELO_PER_LOGIT))


def _elo(score: float) -> float:
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def fit_rating(results: Mapping[int, Score]) -> Rating:
    """The likeliest rating, given scores against opponents whose ratings are the keys.

    The interval is where the log-likelihood is within 1.92 of its peak.
    """
    ratings = np.arange(min(results) - FIT_RANGE, max(results) + FIT_RANGE + 1, dtype=np.float64)
    log_likelihood = np.zeros(len(ratings))
    for opponent, result in results.items():
        games, score = min(result.distinct.games, effective_games(result.samples)), result.distinct.score
        expected = expected_score(ratings - opponent)
        log_likelihood += games * (score * np.log(expected) + (1 - score) * np.log(1 - expected))
    plausible = ratings[log_likelihood >= log_likelihood.max() - Z**2 / 2]
    return Rating(float(ratings[log_likelihood.argmax()]), float(plausible[0]), float(plausible[-1]))
