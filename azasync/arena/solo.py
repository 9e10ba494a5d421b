"""Measuring a player of a game for one: its mean score, on starts that are the same for every player."""

import math
from dataclasses import dataclass, replace
from statistics import fmean, stdev

from azasync.arena.match import Match
from azasync.arena.players.mcts import MctsPlayer
from azasync.arena.players.player import Player, SimplePlayer
from azasync.arena.score import students_t
from azasync.baselines.moves import random_move


@dataclass(frozen=True)
class MeanScore:
    """The scores of one or more games."""

    scores: tuple[float, ...]

    @classmethod
    def of(cls, match: Match) -> "MeanScore":
        """Of the games that are finished, in the order of their numbers."""
        return cls(tuple(game.score for game in sorted(match.finished, key=lambda game: game.number)))

    @property
    def mean(self) -> float:
        """The mean score."""
        return fmean(self.scores)

    @property
    def margin(self) -> float:
        """Half of the mean's 95% interval. One game has none, and gets 0."""
        games = len(self.scores)
        return students_t(games - 1) * stdev(self.scores) / math.sqrt(games) if games > 1 else 0.0

    def __str__(self) -> str:
        interval = f" (95% interval {self.mean - self.margin:,.6g} to {self.mean + self.margin:,.6g})"
        return f"mean score {self.mean:,.6g}" + interval * (len(self.scores) > 1)


def baselines_for(match: Match, playouts: int) -> dict[str, Match]:
    """The same games, for random moves and for a search with no net."""
    players: dict[str, Player] = {
        "random": SimplePlayer("random moves", random_move),
        "mcts": MctsPlayer(match.openings[0].game, playouts),
    }
    return {name: replace(match, first=player) for name, player in players.items()}
