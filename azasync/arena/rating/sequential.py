"""Wald's sequential probability ratio test (SPRT): play only as many games as a decision takes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from azasync.arena.match import Match, MatchGame, pooled_score
from azasync.arena.score import Score, expected_score
from azasync.errors import ConfigError

ERROR_RATE = 0.05  # Of either wrong verdict.
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
MAX_GAIN = 400
PAIRS_PER_SET = 20  # Only whole sets count: games that end first are not a fair sample.


def log_likelihood_ratio(pair_scores: Sequence[float], gain: float) -> float:
    """The evidence for being `gain` Elo stronger, against being equal, in the normal approximation.

    A sample is the mean score of an opening's two games, since those are not independent.
    """
    equal, stronger = 0.5, expected_score(gain)
    variance = np.var([*pair_scores, 0, 1])  # One sweep each way, so that a few like results prove little.
    excess = sum(pair_scores) - len(pair_scores) * (equal + stronger) / 2
    return float((stronger - equal) * excess / variance)


class SequentialTest:
    """Decides whether the first player of `match` is stronger by `gain` Elo, or not stronger at all.

    It plays the match's games in sets. Raises `ConfigError` for a gain out of range, or fewer than two games.
    """

    def __init__(self, match: Match, gain: float) -> None:
        if not 0 < gain <= MAX_GAIN:
            raise ConfigError(f"the gain to test for must be above 0 and at most {MAX_GAIN} Elo, not {gain:g}")
        if match.games < 2:
            raise ConfigError("a sequential test needs at least two games")
        self.match = match
        self.gain = gain
        self.sets: list[Match] = []

    @property
    def score(self) -> Score:
        """The score in all games so far."""
        return pooled_score(self.sets)

    @property
    def evidence(self) -> float:
        """The log-likelihood ratio of the whole sets so far. A repeated game adds nothing to it."""
        whole_sets = [each for each in self.sets if len(each.finished) == each.games]
        pair_scores = [(1 + sum(sample) / len(sample)) / 2 for sample in pooled_score(whole_sets).samples]
        return log_likelihood_ratio(pair_scores, self.gain)

    @property
    def is_stronger(self) -> bool | None:
        """The verdict, or None while the evidence is too weak for one."""
        evidence = self.evidence
        return evidence > 0 if abs(evidence) >= BOUND else None

    async def play(self, on_game: Callable[[Match, MatchGame], None]) -> None:
        """Play until there is a verdict, or no game or opening is left. Raises what `Match.play` does."""
        all_openings = self.match.openings[: self.match.games // 2]
        for first in range(0, len(all_openings), PAIRS_PER_SET):
            openings = all_openings[first : first + PAIRS_PER_SET]
            match = replace(self.match, openings=openings, games=2 * len(openings), seed=self.match.seed + first)
            self.sets.append(match)
            await match.play(partial(on_game, match))
            if self.is_stronger is not None:
                return
