"""Wald's sequential probability ratio test (SPRT): play only as many games as a decision takes."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from azasync.arena.match import Match, MatchGame
from azasync.arena.players import Player
from azasync.arena.rating import expected_score
from azasync.errors import ConfigError
from azasync.games.position import Position

ERROR_RATE = 0.05  # Of either wrong verdict.
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
MAX_GAIN = 400
GAMES_PER_SET = 40  # Only whole sets count: games that end first are not a fair sample.


def log_likelihood_ratio(pair_scores: Sequence[float], gain: float) -> float:
    """The evidence for being `gain` Elo stronger, against being equal, in the normal approximation.

    A sample is the mean score of an opening's two games, since those are not independent.
    """
    equal, stronger = 0.5, expected_score(gain)
    variance = np.var([*pair_scores, 0, 1])  # One sweep each way, so that a few like results prove little.
    excess = sum(pair_scores) - len(pair_scores) * (equal + stronger) / 2
    return float((stronger - equal) * excess / variance)


class SequentialTest:
    """Is `player` stronger than `opponent` by `gain` Elo, or not stronger at all?"""

    def __init__(self, player: Player, opponent: Player, openings: Sequence[Position], games: int, gain: float) -> None:
        if not 0 < gain <= MAX_GAIN:
            raise ConfigError(f"the gain to test for must be above 0 and at most {MAX_GAIN} Elo, not {gain:g}")
        if games < 2:
            raise ConfigError("a sequential test needs at least two games")
        # An opening that came again would repeat its games, and count as new evidence.
        self.openings = list({opening.keys[-1]: opening for opening in openings}.values())[: games // 2]
        self.player, self.opponent, self.gain = player, opponent, gain
        self.pair_scores: list[float] = []

    @property
    def evidence(self) -> float:
        """The log-likelihood ratio so far."""
        return log_likelihood_ratio(self.pair_scores, self.gain)

    @property
    def verdict(self) -> bool | None:
        """Whether the player is stronger, or None while that is open."""
        return self.evidence > 0 if abs(self.evidence) >= BOUND else None

    async def decide(self, on_game: Callable[[Match, MatchGame], None], seed: int = 0) -> None:
        """Play until there is a verdict, or no opening is left."""
        while self.verdict is None and (played := len(self.pair_scores)) < len(self.openings):
            openings = self.openings[played : played + GAMES_PER_SET // 2]
            match = Match(self.player, self.opponent, openings, 2 * len(openings), seed + played)
            await match.play(partial(on_game, match))
            results = [game.result for game in sorted(match.finished, key=lambda game: game.number)]
            self.pair_scores += [(2 + a + b) / 4 for a, b in zip(results[::2], results[1::2], strict=True)]
