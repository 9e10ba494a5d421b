"""Levels of play for a human's opponent.

A weak level errs as a weak player does. It looks at few positions, so it overlooks what comes a move or two later.
The weakest do not look ahead at all, and play any of the few moves that look natural. None plays a move at random.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

import numpy as np

from azasync.engine.analysis import Analysis
from azasync.errors import ConfigError
from azasync.games.chess import Chess
from azasync.games.chess.board import KING, THEM
from azasync.games.position import Position
from azasync.levels.ratings import HIGHEST_ASKED, HIGHEST_ELO, LOWEST_ASKED, RATINGS, nearest_rating
from azasync.nets.net import Net
from azasync.search.settings import SearchSettings

BEST_SLOW_SIMULATIONS = 200  # Or what the net trained with, if that is more.
MOST_CANDIDATES = 5  # No level plays a move that ranks lower than this.
VARIED_PLIES = 6  # For so long no level is stricter than `OPENING_STRICTNESS`, so that its games differ.
OPENING_STRICTNESS = 0.6
# In chess, a good move of the first ten is swapped for any that is as good, by a search of its own.
CHESS_VARIED_PLIES = 20
GLANCE_SIMULATIONS = 400
AS_GOOD = 0.015  # In value.
FIRST_MOVES = 4
FINISHING_SIMULATIONS = 4_000  # Against a lone king, or in place of a stalemate.
FINISHING_STRICTNESS = 0.25  # A level that is less particular than this leaves won games unfinished.
NUMBERED_LEVELS = {"1": "beginner", "2": "casual", "3": "club", "4": "strong", "5": "best"}


@dataclass(frozen=True)
class Level:
    """How far a player looks ahead, and how particular it is about its move."""

    simulations: int
    strictness: float = 1.0  # It plays any move that has this share of its favourite's appeal. With 1, only that one.
    settings: SearchSettings | None = None  # Those that its rating was measured with. With None, the net's own.
    is_rung: bool = False  # Whether it is one of the scale's, which vary their openings and finish won games.

    @classmethod
    def of_effort(cls, effort: float) -> "Level":
        """All levels lie on one scale. Each step up from 0 doubles the search, and each down halves the strictness."""
        return cls(round(2 ** max(effort, 0)), strictness=2 ** min(effort, 0), is_rung=True)

    @property
    def most_simulations(self) -> int:
        """Of any one search in `choose`."""
        return max(self.simulations, FINISHING_SIMULATIONS * self.is_rung)

    async def choose(
        self, position: Position, search: Callable[[int], Awaitable[Analysis]], rng: np.random.Generator
    ) -> tuple[int, Analysis]:
        """The move to play, and the search that found it. `search` starts afresh, with so many simulations."""
        analysis = await search(self.simulations)
        action = self.pick(position, analysis, rng)
        if not (self.is_rung and isinstance(position.game, Chess)):
            return action, analysis
        finishes = self.strictness >= FINISHING_STRICTNESS and self.simulations < FINISHING_SIMULATIONS
        if finishes and _needs_finishing(position, action):
            analysis = await search(FINISHING_SIMULATIONS)
            return analysis.moves[0].action, analysis
        if _is_opening(position, CHESS_VARIED_PLIES):
            glance = analysis if self.simulations >= GLANCE_SIMULATIONS else await search(GLANCE_SIMULATIONS)
            if action in (good := _good_moves(position, glance)) or not position.parent:
                return int(rng.choice(good)), glance
        return action, analysis

    def pick(self, position: Position, analysis: Analysis, rng: np.random.Generator) -> int:
        """The move to play. A move's appeal is its visits or, for a level that does not look ahead, its prior."""
        favourite = analysis.moves[0]
        strictness = min(self.strictness, OPENING_STRICTNESS if _is_opening(position, VARIED_PLIES) else 1)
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
    if wanted.isdecimal() and len(wanted) < 10 and LOWEST_ASKED <= int(wanted) <= HIGHEST_ASKED:
        return nearest_rating(int(wanted))
    names = ", ".join(level.name for level in RATINGS.levels)
    raise ConfigError(f"unknown level {name[:40]!r}: use {names}, or a rating from {LOWEST_ASKED} to {HIGHEST_ASKED}")


def level_rated(elo: int, net: Net) -> Level:
    """The level that has this rating with the rated net. A slow net searches no more than it can afford."""
    level = Level.of_effort(effort_rated(elo))
    if is_rated(net):
        return replace(level, settings=RATINGS.search)
    if net.architecture.kind.is_fast:
        return level
    affordable = max(int(net.provenance.config.get("num_simulations", 0)), BEST_SLOW_SIMULATIONS)
    simulations = affordable if elo >= HIGHEST_ELO else min(level.simulations, affordable)
    return replace(level, simulations=simulations, is_rung=False)


def effort_rated(elo: float) -> float:
    """The effort that has this rating, by a straight line between the named levels on either side."""
    elos, efforts = [level.elo for level in RATINGS.levels], [level.effort for level in RATINGS.levels]
    return float(np.interp(elo, elos, efforts))


def is_rated(net: Net) -> bool:
    """Whether the levels' ratings were measured with this net. With another, only their order holds."""
    return net.digest == RATINGS.weights


def _is_opening(position: Position, plies: int) -> bool:
    history = position.history()
    is_varied = position.game.traits.is_solo or position.game.traits.has_chance
    return not is_varied and len(history) <= plies and history[0].key == Position.start(position.game).key


def _good_moves(position: Position, analysis: Analysis) -> list[int]:
    moves, best = analysis.moves[:MOST_CANDIDATES], analysis.value
    if not position.parent:
        return [move.action for move in moves[:FIRST_MOVES]]
    others = [move for move in moves[1:] if move.value is not None and move.value >= best - AS_GOOD and not move.mate]
    return [move.action for move in [moves[0], *others]]


def _needs_finishing(position: Position, action: int) -> bool:
    return position.state[THEM] & ~position.state[KING] == 0 or position.play_on(action).ending == "stalemate"
