"""Space the levels evenly and rate them, for the bundled chess net: `python bin/rate_levels.py [FOLDER] [SCALE]`.

It rewrites `azasync/levels/ratings.json` and the table in `docs/levels.md`. Matches are kept in FOLDER, so after an
interruption only what is missing is played. SCALE multiplies the number of games.

1. The stored ratings show how strength grows with effort. The levels are placed at even steps of that.
2. Each level plays the one below it.
3. Each level plays the skill level of Stockfish that is nearest to it, which gives its rating. A level that is weaker
   than all of those is reckoned from the one above it.
"""

import json
import math
import re
import sys
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bench.engine.level_player import LevelPlayer

from azasync import Analysis, Net, load_net
from azasync.arena.match import Match, MatchGame
from azasync.arena.openings import random_openings
from azasync.arena.players.player import Mover, Player, Turn
from azasync.arena.players.strength import Strength
from azasync.arena.players.uci import EnginePlayer
from azasync.arena.score import Rating, Score
from azasync.levels.level import Level, effort_rated
from azasync.levels.ratings import HIGHEST_ELO, LOWEST_ELO, RATINGS, RATINGS_FILE, RatedLevel, Ratings
from azasync.support.machine import run

PAGE = Path(__file__).parent.parent / "docs/levels.md"
#: The ratings of Stockfish's skill levels from 0 up, on the CCRL Blitz scale, as its commit a08b8d4 gives them.
SKILL_RATINGS = np.array([1320, 1468, 1608, 1742, 1923, 2204, 2363, 2500, 2596, 2703, 2788, 2856, 2923])
MOST_GAMES, MOST_STOCKFISH_GAMES = 200, 64
FARTHEST_BELOW = 150  # A level that is weaker than skill level 0 by more than this does not play it.
SEED = 2
HOPELESS = -0.9
SURE_FINISH = 100  # With so many simulations, a level wins a game that its opponent finds hopeless.


class HopelessError(Exception):
    """The mover of the position that is its argument resigns."""


class ResigningPlayer(LevelPlayer):
    """Gives up a hopeless game, which nearly halves the cost of a match."""

    def choose(self, turn: Turn, action: int, analysis: Analysis) -> int:
        if analysis.value < HOPELESS:
            raise HopelessError(turn.position)
        return action


class MatchWithResigning(Match):
    async def _play_game(self, number: int, first: Mover, second: Mover) -> MatchGame:
        try:
            return await super()._play_game(number, first, second)
        except HopelessError as resignation:  # The mover loses, as it does on time.
            return MatchGame(number, number % 2, resignation.args[0], ended_on_time=True)


class StockfishMatch(NamedTuple):
    """A level's score against one of Stockfish's skill levels."""

    skill: int
    score: Score

    @property
    def rating(self) -> Rating:
        return Rating(*(SKILL_RATINGS[self.skill] + elo for elo in self.score.rating))


class Referee:
    """Plays matches with one net, and keeps their results in a folder."""

    def __init__(self, net: Net, folder: Path, scale: float) -> None:
        self.net = net
        self.folder = folder / net.digest[:12]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.scale = scale

    def between(self, stronger: float, weaker: float) -> Score:
        """The score of one effort against another."""
        kind = ResigningPlayer if Level.of_effort(weaker).simulations >= SURE_FINISH else LevelPlayer
        first, second = self.player(stronger, kind), self.player(weaker, kind)
        return self.match(first, second, second.name, MOST_GAMES)

    def against_stockfish(self, effort: float, skill: int) -> StockfishMatch:
        """An effort's match against one of Stockfish's skill levels."""
        player = self.player(effort, LevelPlayer)
        nodes = stockfish_nodes(skill)
        stockfish = EnginePlayer("stockfish", Strength(nodes=nodes, options={"Skill Level": skill}))
        name = f"skill{skill}x{nodes}"
        return StockfishMatch(skill, self.match(player, stockfish, name, MOST_STOCKFISH_GAMES))

    def player(self, effort: float, kind: type[LevelPlayer]) -> LevelPlayer:
        level = Level.of_effort(effort)
        return kind(self.net, level, f"{level.simulations}x{level.strictness:.3f}")

    def match(self, first: LevelPlayer, second: Player, second_name: str, most_games: int) -> Score:
        """Long searches play fewer games."""
        games = np.clip(3_000 / math.sqrt(first.level.simulations), 30, most_games)
        pairs = math.ceil(self.scale * games / 2)
        file = self.folder / f"{first.name}-{second_name}-{pairs}.json"
        if not file.exists():
            match = MatchWithResigning(first, second, random_openings(self.net.game, pairs, SEED), 2 * pairs, SEED)
            score = run(match.play())
            file.write_text(json.dumps({**asdict(score), "samples": score.samples}))
        stored = json.loads(file.read_text())
        score = Score.of([1] * stored["wins"] + [0] * stored["draws"] + [-1] * stored["losses"], stored["samples"])
        print(f"{file.stem}: {score}, {score.rating.elo:+z.0f} Elo", flush=True)
        return score


def stockfish_nodes(skill: int) -> int:
    """A skill level picks its move at a depth that grows with it, and is far weaker if its search ends there."""
    return 50_000 * max(1, skill - 6)


def minus(first: Rating, second: Rating) -> Rating:
    """The difference of two independent estimates."""
    elo = first.elo - second.elo
    below = math.hypot(first.elo - first.low, second.high - second.elo)
    above = math.hypot(first.high - first.elo, second.elo - second.low)
    return Rating(elo, elo - below, elo + above)


def ladder_ratings(steps: list[Score], outside: list[StockfishMatch]) -> list[Rating]:
    """Each level's rating. `steps` are the scores against the level below; `outside` are of the strongest levels."""
    ratings = [match.rating for match in outside]
    for step in reversed(steps[: len(steps) + 1 - len(outside)]):
        ratings.insert(0, minus(ratings[0], step.rating))
    return ratings


def table(levels: list[RatedLevel], steps: list[Score], outside: list[StockfishMatch]) -> str:
    lines = ["| Level | Rating | Simulations | Strictness | Against the level below | Against Stockfish |"]
    lines.append("|---" * 6 + "|")
    below = ["", *map(counts, steps)]
    stockfish = [""] * (len(levels) - len(outside)) + [f"{counts(score)} at skill {skill}" for skill, score in outside]
    for rated, *matches in zip(levels, below, stockfish, strict=True):
        level = Level.of_effort(rated.effort)
        cells = [f"`{rated.name}`", f"{rated.elo} ({rated.low} to {rated.high})"]
        cells += [f"{level.simulations:,}", f"{level.strictness:.2g}", *matches]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def counts(score: Score) -> str:
    return f"{score.wins}, {score.draws}, {score.losses}"


def main(folder: str = "runs/level-matches", scale: str = "1") -> None:
    net = load_net("bundled", "chess")
    referee = Referee(net, Path(folder), float(scale))
    names = [level.name for level in RATINGS.levels]
    targets = np.linspace(LOWEST_ELO, HIGHEST_ELO, len(names)).tolist()
    efforts = [effort_rated(target) for target in targets]
    steps = [referee.between(high, low) for low, high in pairwise(efforts)]
    if any(step.rating.low <= 0 for step in steps):
        sys.exit("A level is not shown to beat the one below it, so nothing was written. Try a larger SCALE.")
    outside = [
        referee.against_stockfish(effort, int(np.abs(SKILL_RATINGS - target).argmin()))
        for effort, target in zip(efforts, targets, strict=True)
        if target >= SKILL_RATINGS[0] - FARTHEST_BELOW
    ]
    levels = []
    for name, effort, rating in zip(names, efforts, ladder_ratings(steps, outside), strict=True):
        elo, low, high = (int(round(number, -1)) for number in rating)
        levels.append(RatedLevel(name=name, effort=round(effort, 5), elo=elo, low=low, high=high))
    if any(low.elo >= high.elo for low, high in pairwise(levels)):
        sys.exit("A level is not rated above the one below it, so nothing was written. Try a larger SCALE.")
    ratings = Ratings(weights=net.digest, search=net.play_settings, levels=tuple(levels))
    RATINGS_FILE.write_text(ratings.model_dump_json(indent=1) + "\n")
    text = table(levels, steps, outside)
    PAGE.write_text(re.sub(r"(?m)(^\|.*\n)+", text, PAGE.read_text()))
    print(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
