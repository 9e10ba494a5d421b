"""Space the levels evenly and rate them, for the bundled chess net: `python bin/rate_levels.py [FOLDER] [SCALE]`.

It rewrites `azasync/engine/ratings.json` and the table in `docs/levels.md`. Matches are kept in FOLDER, so a second
call plays only what is missing. SCALE multiplies the number of games.

1. Trial matches along the scale of effort show how strength grows with it. The levels are placed at even steps of that.
2. Each level plays the one below it, in new games. Only these are reported.
3. The level that should be its equal plays Stockfish, which fixes where the scale lies.
"""

import json
import math
import re
import sys
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from azasync import Analysis, Net, load_net
from azasync.arena.level_player import LevelPlayer
from azasync.arena.match import Match, MatchGame
from azasync.arena.openings import random_openings
from azasync.arena.players import Mover, Player, Turn
from azasync.arena.rating import Rating, Score
from azasync.arena.strength import Strength
from azasync.arena.uci_player import EnginePlayer
from azasync.engine.levels import BEST_FAST_SIMULATIONS, Level, fingerprint
from azasync.engine.ratings import RATINGS, RATINGS_FILE, RatedLevel, Ratings
from azasync.support.machine import run

PAGE = Path(__file__).parent.parent / "docs/levels.md"
BEST_EFFORT = math.log2(BEST_FAST_SIMULATIONS)
TRIAL_EFFORTS = [-6, -4, -2, 0, 2, 3, 4, 5.5, 7, 9, 11]
TRIAL_AGAINST_ANCHOR = 7  # One of those.
BEGINNER_ELO = 400
ANCHOR = Strength(elo=1800, nodes=10_000)
ANCHOR_GAMES = 80
TRIAL_SEED, LADDER_SEED = 1, 2
HOPELESS = -0.9
SURE_FINISH = 100  # With so many simulations, a level wins a game that its opponent finds hopeless.


class HopelessError(Exception):
    """The mover of the position that is its argument resigns."""


class ResigningPlayer(LevelPlayer):
    """Gives up a hopeless game, which nearly halves the cost of a match."""

    def choose(self, turn: Turn, analysis: Analysis) -> int:
        if analysis.value < HOPELESS:
            raise HopelessError(turn.position)
        return super().choose(turn, analysis)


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
        self.folder = folder / fingerprint(net)[:12]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.scale = scale

    def between(self, stronger: float, weaker: float, seed: int) -> Score:
        """The score of one effort against another. Long searches play fewer games."""
        kind = ResigningPlayer if Level.of_effort(weaker).simulations >= SURE_FINISH else LevelPlayer
        first, second = self.player(stronger, kind), self.player(weaker, kind)
        games = np.clip(3_000 / math.sqrt(first.simulations), 30, 200)
        return self.match(first, second, games, seed)

    def against_anchor(self, effort: float, seed: int) -> Score:
        """The score of an effort against Stockfish."""
        return self.match(self.player(effort, LevelPlayer), EnginePlayer("stockfish", ANCHOR), ANCHOR_GAMES, seed)

    def player(self, effort: float, kind: type[LevelPlayer]) -> LevelPlayer:
        level = Level.of_effort(effort)
        return kind(self.net, level, f"{level.simulations}x{level.strictness:.3f}")

    def match(self, first: Player, second: Player, games: float, seed: int) -> Score:
        share = 0.5 if seed == TRIAL_SEED else 1
        pairs = math.ceil(self.scale * share * games / 2)
        file = self.folder / f"{first.name}-{second.name}-{pairs}-{seed}.json"
        if not file.exists():
            match = MatchWithResigning(first, second, random_openings(self.net.game, pairs, seed), 2 * pairs, seed)
            score = run(match.play())
            file.write_text(json.dumps({**asdict(score), "samples": score.samples}))
        stored = json.loads(file.read_text())
        score = Score.of([1] * stored["wins"] + [0] * stored["draws"] + [-1] * stored["losses"], stored["samples"])
        print(f"{file.stem}: {score}, {score.rating.elo:+.0f} Elo", flush=True)
        return score


def trial_ratings(referee: Referee) -> np.ndarray:
    """Rough ratings of `TRIAL_EFFORTS` and then of the best level, for which the last gain is carried on."""
    gains = [referee.between(high, low, TRIAL_SEED).rating.elo for low, high in pairwise(TRIAL_EFFORTS)]
    last_slope = gains[-1] / (TRIAL_EFFORTS[-1] - TRIAL_EFFORTS[-2])
    gains.append(last_slope * (BEST_EFFORT - TRIAL_EFFORTS[-1]))
    ladder = np.cumsum([0, *np.maximum(gains, 1)])
    anchored = ANCHOR.elo + referee.against_anchor(TRIAL_AGAINST_ANCHOR, TRIAL_SEED).rating.elo
    return ladder + anchored - ladder[TRIAL_EFFORTS.index(TRIAL_AGAINST_ANCHOR)]


def add(first: Rating, second: Rating) -> Rating:
    """The sum of two independent estimates."""
    elo = first.elo + second.elo
    below = math.hypot(first.elo - first.low, second.elo - second.low)
    above = math.hypot(first.high - first.elo, second.high - second.elo)
    return Rating(elo, elo - below, elo + above)


def ladder_ratings(steps: list[Score], anchored: int, against_anchor: Score) -> list[Rating]:
    """Each level's rating, reckoned from the `anchored` one. `steps` are the scores against the level below."""
    ratings = [add(Rating(ANCHOR.elo, ANCHOR.elo, ANCHOR.elo), against_anchor.rating)]
    for step in steps[anchored:]:
        ratings.append(add(ratings[-1], step.rating))
    for step in reversed(steps[:anchored]):
        elo, low, high = step.rating
        ratings.insert(0, add(ratings[0], Rating(-elo, -high, -low)))
    return ratings


def table(levels: list[RatedLevel], steps: list[Score], anchored: int, against_anchor: Score) -> str:
    lines = [
        "| Level | Rating | Simulations | Strictness | Wins, draws, losses against the level below | Elo above it |",
        "|---|---|---|---|---|---|",
    ]
    for rated, step in zip(levels, [None, *steps], strict=True):
        level = Level.of_effort(rated.effort)
        match = (
            f"{counts(step)} | {step.rating.elo:.0f} ({step.rating.low:.0f} to {step.rating.high:.0f})" if step else "|"
        )
        search = f"{level.simulations:,} | {level.strictness:.2g}"
        lines.append(f"| `{rated.name}` | {rated.elo} ({rated.low} to {rated.high}) | {search} | {match} |")
    return "\n".join([*lines, "", f"Against Stockfish, `{levels[anchored].name}` had {against_anchor}."])


def counts(score: Score) -> str:
    return f"{score.wins}, {score.draws}, {score.losses}"


def main(folder: str = "runs/level-matches", scale: str = "1") -> None:
    net = load_net("bundled", "chess")
    referee = Referee(net, Path(folder), float(scale))
    names = [level.name for level in RATINGS.levels]
    trials = trial_ratings(referee)
    targets = np.linspace(max(BEGINNER_ELO, trials[0]), trials[-1], len(names))
    efforts = np.interp(targets, trials, [*TRIAL_EFFORTS, BEST_EFFORT]).tolist()
    steps = [referee.between(high, low, LADDER_SEED) for low, high in pairwise(efforts)]
    if any(step.rating.low <= 0 for step in steps):
        sys.exit("A level is not shown to beat the one below it, so nothing was written. Try a larger SCALE.")
    anchored = int(np.abs(targets - ANCHOR.elo).argmin())
    against_anchor = referee.against_anchor(efforts[anchored], LADDER_SEED)
    levels = []
    for name, effort, rating in zip(names, efforts, ladder_ratings(steps, anchored, against_anchor), strict=True):
        elo, low, high = (int(round(number, -1)) for number in rating)
        levels.append(RatedLevel(name=name, effort=round(effort, 5), elo=elo, low=low, high=high))
    ratings = Ratings(weights=fingerprint(net), levels=tuple(levels))
    RATINGS_FILE.write_text(ratings.model_dump_json(indent=1) + "\n")
    text = table(levels, steps, anchored, against_anchor)
    PAGE.write_text(re.sub(r"\| Level \| Rating .*?Against Stockfish, [^\n]*", text, PAGE.read_text(), flags=re.S))
    print(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
