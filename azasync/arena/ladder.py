"""One rating, from short matches against Stockfish at levels that follow the results."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from azasync.arena.match import Match, MatchGame
from azasync.arena.players import Player
from azasync.arena.rating import Score, fit_rating
from azasync.arena.uci_player import EnginePlayer
from azasync.games.position import Position

GAMES_PER_RUNG = 10
LARGEST_STEP = 300
LEVEL_SPACING = 50


class Ladder:
    """A game says the most when the two sides are equal, so each rung is set at the rating so far."""

    def __init__(self, player: Player, engine: EnginePlayer, openings: Sequence[Position], games: int) -> None:
        self.player, self.engine, self.openings, self.games = player, engine, list(openings), games
        self.rungs: list[tuple[int, Match]] = []

    @property
    def results(self) -> dict[int, Score]:
        """The score at each level, so far."""
        results = defaultdict[int, Score](Score)
        for level, match in self.rungs:
            if match.finished:
                results[level] += match.score
        return dict(sorted(results.items()))

    async def climb(self, on_game: Callable[[Match, MatchGame], None]) -> None:
        """Play all games, starting at the engine's own `elo` or else its lowest."""
        lowest, highest = await self.engine.elo_range()
        level = self.engine.elo or lowest
        for played in range(0, self.games, GAMES_PER_RUNG):
            first = played // 2 % len(self.openings)
            opponent = EnginePlayer(self.engine.path, self.engine.limit, level)
            openings = self.openings[first:] + self.openings[:first]
            match = Match(self.player, opponent, openings, min(GAMES_PER_RUNG, self.games - played))
            self.rungs.append((level, match))
            await match.play(partial(on_game, match))
            estimate = LEVEL_SPACING * round(fit_rating(self.results).elo / LEVEL_SPACING)
            level = max(lowest, level - LARGEST_STEP, min(estimate, highest, level + LARGEST_STEP))
