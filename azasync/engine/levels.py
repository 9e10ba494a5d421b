"""Levels of play for a human's opponent.

A weak level errs as a weak player does. It looks at few positions, so it overlooks what comes a move or two later.
The weakest do not look ahead at all, and play any of the few moves that look natural. None plays a move at random.
"""

from dataclasses import dataclass, replace

import numpy as np

from azasync.engine.analysis import Analysis
from azasync.engine.ratings import HIGHEST_ELO, LOWEST_ELO, RATINGS
from azasync.errors import ConfigError
from azasync.games.position import Position
from azasync.nets.net import Net
from azasync.search.settings import SearchSettings

BEST_FAST_SIMULATIONS = 20_000
BEST_SLOW_SIMULATIONS = 200  # Or what the net trained with, if that is more.
MOST_CANDIDATES = 5  # No level plays a move that ranks lower than this.
VARIED_PLIES = 6  # For so long no level is stricter than `OPENING_STRICTNESS`, so that its games differ.
OPENING_STRICTNESS = 0.6
NUMBERED_LEVELS = {"1": "beginner", "2": "casual", "3": "club", "4": "strong", "5": "best"}


@dataclass(frozen=True)
class Level:
    """How far a player looks ahead, and how particular it is about its move."""

    simulations: int
    strictness: float = 1.0  # It plays any move that has this share of its favourite's appeal. With 1, only that one.
    settings: SearchSettings | None = None  # Those that its rating was measured with. With None, the net's own.

    @classmethod
    def of_effort(cls, effort: float) -> "Level":
        """All levels lie on one scale. Each step up from 0 doubles the search, and each down halves the strictness."""
        return cls(round(2**effort)) if effort >= 0 else cls(1, strictness=2**effort)

    def pick(self, position: Position, analysis: Analysis, rng: np.random.Generator) -> int:
        """The move to play. A move's appeal is its visits or, for a level that does not look ahead, its prior."""
        favourite = analysis.moves[0]
        strictness = min(self.strictness, OPENING_STRICTNESS) if _is_opening(position) else self.strictness
        if strictness == 1 or favourite.mate:
            return favourite.action
        moves = [move for move in analysis.moves[:MOST_CANDIDATES] if not move.mate]
        appeals = np.array([move.visits if self.simulations > 1 else move.prior for move in moves])
        candidates = np.flatnonzero(appeals >= strictness * appeals.max())
        return moves[rng.choice(candidates)].action


def level_named(name: str, net: Net) -> Level:
    """A level by its name, its number or its rating. Raises `ConfigError` if there is no such level."""
    return level_rated(rating_of(name), net)


def rating_of(name: str) -> int:
    """The rating of the level that `name` means. Raises as `level_named` does."""
    wanted = name.strip().lower()
    for level in RATINGS.levels:
        if level.name == NUMBERED_LEVELS.get(wanted, wanted):
            return level.elo
    if wanted.isdecimal() and len(wanted) < 10 and LOWEST_ELO <= int(wanted) <= HIGHEST_ELO:
        return int(wanted)
    names = ", ".join(level.name for level in RATINGS.levels)
    raise ConfigError(f"unknown level {name[:40]!r}: use {names}, or a rating from {LOWEST_ELO} to {HIGHEST_ELO}")


def level_rated(elo: int, net: Net) -> Level:
    """The level that has this rating with the rated net. A slow net searches no more than it can afford."""
    effort = np.interp(elo, [level.elo for level in RATINGS.levels], [level.effort for level in RATINGS.levels])
    level = Level.of_effort(float(effort))
    if is_rated(net):
        return replace(level, settings=RATINGS.search)
    if net.architecture.kind.is_fast:
        return level
    affordable = max(int(net.provenance.config.get("num_simulations", 0)), BEST_SLOW_SIMULATIONS)
    return replace(level, simulations=affordable if elo >= HIGHEST_ELO else min(level.simulations, affordable))


def is_rated(net: Net) -> bool:
    """Whether the levels' ratings were measured with this net. With another, only their order holds."""
    return net.digest == RATINGS.weights


def _is_opening(position: Position) -> bool:
    history = position.history()
    return len(history) <= VARIED_PLIES and history[0].key == Position.start(position.game).key
