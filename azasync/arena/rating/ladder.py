"""Short matches against an engine's levels, or the budgets of `mcts`, that follow the results."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from azasync.arena.match import Match, MatchGame, pooled_score
from azasync.arena.players.mcts import MctsPlayer
from azasync.arena.players.player import Player
from azasync.arena.players.uci import EnginePlayer
from azasync.arena.score import Score, fit_rating
from azasync.errors import ConfigError

GAMES_PER_RUNG = 10
LARGEST_STEP = 300
LEVEL_SPACING = 50


class Rungs:
    """The games of `match`, played a few at a time against opponents at different levels."""

    def __init__(self, match: Match) -> None:
        self.match = match
        self._rungs = defaultdict[int, list[Match]](list)  # By level.

    @property
    def results(self) -> dict[int, Score]:
        """The score at each level, so far."""
        scores = {level: pooled_score(rungs) for level, rungs in sorted(self._rungs.items())}
        return {level: score for level, score in scores.items() if score.games}

    def new_rung(self, level: int, opponent: Player, played: int) -> Match:
        """The match at `level` that follows the first `played` games, with the openings that come next."""
        openings = self.match.openings
        first = played // 2 % len(openings)
        rung = replace(
            self.match,
            second=opponent,
            openings=[*openings[first:], *openings[:first]],
            games=min(GAMES_PER_RUNG, self.match.games - played),
            seed=self.match.seed + played,
        )
        self._rungs[level].append(rung)
        return rung


class Ladder(Rungs):
    """Sets the engine's Elo for each rung to the rating so far.

    A game says the most when the two sides are equal. Raises `ConfigError` unless the opponent is a timed engine.
    """

    def __init__(self, match: Match) -> None:
        engine = match.second
        if not isinstance(engine, EnginePlayer) or not (engine.strength.time_per_move or match.clock):
            engines = "Stockfish or another engine with UCI_Elo, on a clock or at a fixed time"
            raise ConfigError(f"--ladder needs --opponent mcts, or else {engines}")
        super().__init__(match)
        self.engine = engine

    async def play(self, on_game: Callable[[Match, MatchGame], None]) -> None:
        """Play all games, starting at the engine's own Elo or else its lowest. Raises what `Match.play` does."""
        lowest, highest = await self.engine.elo_range()
        level = self.engine.strength.elo or lowest
        for played in range(0, self.match.games, GAMES_PER_RUNG):
            rung = self.new_rung(level, self.engine.at_elo(level), played)
            await rung.play(partial(on_game, rung))
            estimate = LEVEL_SPACING * round(fit_rating(self.results).elo / LEVEL_SPACING)
            floor = max(lowest, level - LARGEST_STEP)
            ceiling = min(highest, level + LARGEST_STEP)
            level = max(floor, min(estimate, ceiling))


BUDGETS = (10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000)
USUAL_TOP = 10_000


class PlayoutLadder(Rungs):
    """Goes up one budget when the net is ahead at the present one, and otherwise down. `--nodes` is the top."""

    def __init__(self, match: Match, opponent: MctsPlayer) -> None:
        super().__init__(match)
        self._game = opponent.game
        top = int(opponent.given_playouts or USUAL_TOP)
        self.budgets = [*(budget for budget in BUDGETS if budget < top), top]

    @property
    def highest_beaten(self) -> int | None:
        """The largest budget against which the net has more than half of the points."""
        return max((budget for budget, score in self.results.items() if score.score > 0.5), default=None)

    async def play(self, on_game: Callable[[Match, MatchGame], None]) -> None:
        """Play until the top is beaten or the games run out. Raises what `Match.play` does."""
        step = 0
        for played in range(0, self.match.games, GAMES_PER_RUNG):
            budget = self.budgets[step]
            rung = self.new_rung(budget, MctsPlayer(self._game, budget), played)
            await rung.play(partial(on_game, rung))
            step = step + 1 if self.results[budget].score > 0.5 else max(step - 1, 0)
            if step == len(self.budgets):
                return
