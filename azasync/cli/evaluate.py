"""`azasync eval`."""

import asyncio
import json
from collections.abc import Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from azasync.arena.ladder import Ladder
from azasync.arena.match import Match, MatchGame, check_game_count
from azasync.arena.openings import random_openings, read_openings
from azasync.arena.opponents import Strength, make_opponent, usual_opponent
from azasync.arena.players import NetPlayer, Player
from azasync.arena.rating import Rating, Score, fit_rating
from azasync.arena.sequential import BOUND, SequentialTest
from azasync.arena.uci_player import EnginePlayer
from azasync.cli.console import INTERRUPTED, on_stop_signal, say
from azasync.cli.display import Display
from azasync.cli.nets import ChosenNet
from azasync.errors import ConfigError
from azasync.games.chess.pgn import RESULTS, append_game, check_pgn_file
from azasync.nets.devices import use_threads
from azasync.support.machine import run
from azasync.support.text import printable

DIFFERENCE = "Elo difference {:+.0f} (95% interval {:+.0f} to {:+.0f})"
SEQUENTIAL_GAMES = 4_000  # The most, unless the user says otherwise.
VERDICTS = {True: "stronger", False: "not stronger", None: "undecided"}


class Evaluation:
    """A match, a ladder or a sequential test. Whatever ends it, the games that were finished are reported."""

    def __init__(
        self,
        chosen: ChosenNet,
        simulations: int | None,
        opponent: str | None,
        strength: Strength,
        games: int | None,
        openings: Path | None,
        seed: int,
        pgn: Path | None,
        as_json: bool,
    ) -> None:
        game, name = chosen.net.game, opponent or usual_opponent(chosen.net.game)
        self.player = NetPlayer(chosen.net, simulations, f"azasync {chosen.name}", chosen.device)
        self.opponent = make_opponent(name, game, strength, simulations, chosen.device)
        self.must_not_lose = name in ("solver", "perfect_solver")
        self.games = check_game_count((200 if self.must_not_lose else 100) if games is None else games)
        pairs = (self.games + 1) // 2
        self.openings = read_openings(game, openings, pairs) if openings else random_openings(game, pairs, seed)
        self.seed, self.pgn, self.as_json, self.total = seed, pgn, as_json, Score()
        if pgn:
            check_pgn_file(pgn, game)
        if chosen.net.architecture.kind.is_dense and isinstance(self.opponent, EnginePlayer):
            use_threads(1)  # The other cores are the engines'.

    def run_match(self) -> int:
        """Returns the exit status."""
        match = Match(self.player, self.opponent, self.openings, self.games, self.seed)
        try:
            status = run(self._watch(match.play(partial(self._on_game, match))))
        finally:
            if match.finished:
                rating, distinct = match.score.rating, match.distinct_games
                lines = [DIFFERENCE.format(*rating)]
                lines += [f"Only {distinct} of the games differ."] * (distinct < len(match.finished))
                self._print(rating, lines, distinct_games=distinct)
        return status or int(self.must_not_lose and match.score.losses > 0)

    def run_ladder(self) -> int:
        """Returns the exit status."""
        if not isinstance(self.opponent, EnginePlayer) or not self.opponent.limit.time:
            raise ConfigError("--ladder needs Stockfish, or another engine with UCI_Elo, at a fixed time a move")
        ladder = Ladder(self.player, self.opponent, self.openings, self.games)
        try:
            return run(self._watch(ladder.climb(self._on_game)))
        finally:
            if results := ladder.results:
                rating, lines = fit_rating(results), [f"  at {elo}: {each}" for elo, each in results.items()]
                lines.append("Rating {:.0f} (95% interval {:.0f} to {:.0f}), on this engine's scale".format(*rating))
                self._print(rating, lines, levels={elo: vars(each) for elo, each in results.items()})

    def run_sequential_test(self, gain: float) -> int:
        """Returns the exit status."""
        test = SequentialTest(self.player, self.opponent, self.openings, self.games, gain)
        try:
            return run(self._watch(test.decide(self._on_game, self.seed)))
        finally:
            if self.total.games:
                rating, verdict = self.total.rating, VERDICTS[test.verdict]
                evidence = f"log-likelihood ratio {test.evidence:+.2f}, bounds ±{BOUND:.2f}"
                lines = [DIFFERENCE.format(*rating), f"SPRT of +{gain:g} Elo against 0: {verdict} ({evidence})"]
                self._print(rating, lines, verdict=verdict, log_likelihood_ratio=round(test.evidence, 2))

    async def _watch(self, games: Coroutine[Any, Any, object]) -> int:
        task = asyncio.create_task(games)
        with on_stop_signal(task.cancel), Display() as self.display:
            self.display.show(0, f"Playing {self.games} games")
            await asyncio.wait([task])
        if task.cancelled():
            say(f"Stopped after {self.total.games} of {self.games} games.")
            return INTERRUPTED
        task.result()
        return 0

    def _on_game(self, match: Match, game: MatchGame) -> None:
        self.total += Score.of([game.result])
        self.display.show(self.total.games / self.games, f"Against {match.second.name}: {self.total}")
        if self.pgn:
            names = match.first.name, match.second.name
            white, black = names[::-1] if game.side else names
            result = RESULTS[game.result * (-1) ** game.side]
            append_game(self.pgn, game.end, white, black, "azasync eval", self.total.games, result)

    def _print(self, rating: Rating, lines: list[str], **more: object) -> None:
        sides = {"net": _side(self.player), "opponent": _side(self.opponent)}
        if self.as_json:
            elo = dict(zip(("elo", "elo_low", "elo_high"), (round(each, 1) for each in rating), strict=True))
            print(json.dumps({**vars(self.total), "score": self.total.score, **elo, **sides, **more}))
        else:
            print(" against ".join(sides.values()), self.total, *lines, sep="\n")


def _side(player: Player) -> str:
    return printable(player.name) + (f" ({player.budget})" if player.budget else "")
