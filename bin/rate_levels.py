"""Rate the levels, for the bundled chess net: `python bin/rate_levels.py [FOLDER] [SCALE]`.

Each level plays the one below it, and the skill levels of Stockfish that are near to it. All matches are then fitted
together. This rewrites `azasync/levels/ratings.json` and the table in `docs/levels.md`. Matches are kept in FOLDER, so
after an interruption only what is missing is played. SCALE multiplies the number of games.
"""

import hashlib
import json
import math
import re
import sys
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from bench.engine.joint_ratings import Result, fit_ratings
from bench.engine.level_player import LevelPlayer

from azasync import Analysis, Net, load_net
from azasync.arena.match import Match, MatchGame
from azasync.arena.openings import random_openings
from azasync.arena.players.player import Mover, Player, Turn
from azasync.arena.players.strength import Strength
from azasync.arena.players.uci import EnginePlayer
from azasync.arena.score import Score
from azasync.levels.level import Level, is_rated
from azasync.levels.ratings import RATINGS, RATINGS_FILE, RatedLevel, Ratings
from azasync.support.machine import run

PAGE = Path(__file__).parent.parent / "docs/levels.md"
#: The ratings of Stockfish's skill levels from 0 up, on the CCRL Blitz scale, as its commit a08b8d4 gives them.
SKILL_RATINGS = [1320, 1468, 1608, 1742, 1923, 2204, 2363, 2500, 2596, 2703, 2788, 2856, 2923]
#: Each level's effort, and the skill levels that it plays.
LEVELS: dict[str, tuple[float, list[int]]] = {
    "beginner": (-12.0, []),
    "novice": (-3.02481, [0]),
    "casual": (1.0397, [0]),
    "improver": (3.12762, [2]),
    "club": (4.22495, [3]),
    "advanced": (6.13349, [4]),
    "strong": (9.02575, [6]),
    "expert": (11.13271, [7, 8]),
    "best": (14.28771, [8, 10]),
}
MOST_GAMES, MOST_STOCKFISH_GAMES = 200, 64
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


class Referee:
    """Plays matches with one net, and keeps their results in a folder."""

    def __init__(self, net: Net, folder: Path, scale: float) -> None:
        self.net = net
        self.settings = RATINGS.search if is_rated(net) else net.play_settings
        self.folder = folder / hashlib.sha256(f"{net.digest} {self.settings}".encode()).hexdigest()[:12]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.scale = scale

    def between(self, stronger: float, weaker: float) -> Score:
        """The score of one effort against another."""
        kind = ResigningPlayer if Level.of_effort(weaker).simulations >= SURE_FINISH else LevelPlayer
        first, second = self.player(stronger, kind), self.player(weaker, kind)
        return self.match(first, second, second.name, MOST_GAMES)

    def against_stockfish(self, effort: float, skill: int) -> Score:
        """An effort's score against one of Stockfish's skill levels."""
        player = self.player(effort, LevelPlayer)
        nodes = stockfish_nodes(skill)
        stockfish = EnginePlayer("stockfish", Strength(nodes=nodes, options={"Skill Level": skill}))
        name = f"skill{skill}x{nodes}"
        return self.match(player, stockfish, name, MOST_STOCKFISH_GAMES)

    def player(self, effort: float, kind: type[LevelPlayer]) -> LevelPlayer:
        level = replace(Level.of_effort(effort), settings=self.settings)
        return kind(self.net, level, f"{level.simulations}x{level.strictness:.3g}")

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


def table(levels: list[RatedLevel], results: list[Result]) -> str:
    lines = ["| Level | Rating | Simulations | Strictness | Against the level below | Against Stockfish |"]
    lines.append("|---" * 6 + "|")
    for rated in levels:
        level = Level.of_effort(rated.effort)
        own = [(opponent, counts(score)) for player, opponent, score in results if player == rated.name]
        below = "".join(text for opponent, text in own if opponent in LEVELS)
        outside = "; ".join(f"{text} at {opponent}" for opponent, text in own if opponent not in LEVELS)
        cells = [f"`{rated.name}`", f"{rated.elo} ({rated.low} to {rated.high})"]
        cells += [f"{level.simulations:,}", f"{level.strictness:.2g}", below, outside]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def counts(score: Score) -> str:
    return f"{score.wins}, {score.draws}, {score.losses}"


def main(folder: str = "runs/level-matches", scale: str = "1") -> None:
    net = load_net("bundled", "chess")
    referee = Referee(net, Path(folder), float(scale))
    efforts = {name: effort for name, (effort, _) in LEVELS.items()}
    results = [Result(high, low, referee.between(efforts[high], efforts[low])) for low, high in pairwise(LEVELS)]
    if any(result.score.rating.low <= 0 for result in results):
        sys.exit("A level is not shown to beat the one below it, so nothing was written. Try a larger SCALE.")
    for name, (effort, skills) in LEVELS.items():
        results += [Result(name, f"skill {skill}", referee.against_stockfish(effort, skill)) for skill in skills]
    fitted, stretch = fit_ratings(results, {f"skill {skill}": elo for skill, elo in enumerate(SKILL_RATINGS)})
    print(f"Between themselves, the levels differ {stretch:.2f} times as much as their ratings.")
    levels = []
    for name, effort in efforts.items():
        elo, low, high = (int(round(number, -1)) for number in fitted[name])
        levels.append(RatedLevel(name=name, effort=effort, elo=elo, low=low, high=high))
    if any(low.elo >= high.elo for low, high in pairwise(levels)):
        sys.exit("A level is not rated above the one below it, so nothing was written. Try a larger SCALE.")
    ratings = Ratings(weights=net.digest, search=referee.settings, levels=tuple(levels))
    RATINGS_FILE.write_text(ratings.model_dump_json(indent=1) + "\n")
    text = table(levels, results)
    PAGE.write_text(re.sub(r"(?m)(^\|.*\n)+", text, PAGE.read_text()))
    print(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
