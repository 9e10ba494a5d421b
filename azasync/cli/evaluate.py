"""`azasync eval`."""

import asyncio
import json
from collections.abc import Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from azasync.arena.match import Match, MatchGame
from azasync.arena.players.mcts import MctsPlayer
from azasync.arena.players.player import NetPlayer, Player
from azasync.arena.players.uci import EnginePlayer
from azasync.arena.rating.ladder import Ladder, PlayoutLadder
from azasync.arena.rating.sequential import BOUND, SequentialTest
from azasync.arena.score import Rating, Score, fit_rating
from azasync.cli.terminal.console import INTERRUPTED, on_stop_signal, say
from azasync.cli.terminal.display import Display
from azasync.games.chess.files.pgn import RESULTS, append_game, check_pgn_file
from azasync.nets.devices import limit_torch, use_threads
from azasync.support.machine import run
from azasync.support.text import counted, printable

DIFFERENCE = "Elo difference {:+z.0f} (95% interval {:+z.0f} to {:+z.0f})"
RATING = "Rating {:.0f} (95% interval {:.0f} to {:.0f}), on this engine's scale"
ELO_SCALE = (
    "UCI_Elo is the engine's own scale, and differs by version: "
    "Stockfish 15.1's 2200 is the skill level that 16 and later call about 2700."
)
ELO_KEYS = ("elo", "elo_low", "elo_high")
SEQUENTIAL_GAMES = 4_000  # The most, unless the user says otherwise.
VERDICTS = {True: "stronger", False: "not stronger", None: "undecided"}


class Evaluation:
    """Plays `match` plainly, as a ladder or as a sequential test, and reports its finished games however it ends.

    Each `run_` method returns the exit status. Raises `AzasyncError` if `pgn` cannot be written or a player fails.
    """

    def __init__(self, match: Match, pgn: Path | None, as_json: bool, cores: int | None = None) -> None:
        self.match = match
        self.pgn = pgn
        self.as_json = as_json
        self.total = Score()
        self._on_time = Score()  # Of the games that a clock ended.
        self._courses: set[tuple[int, ...]] = set()
        if pgn:
            check_pgn_file(pgn, match.openings[0].game)
        is_dense = isinstance(match.first, NetPlayer) and match.first.net.architecture.kind.is_dense
        if is_dense and isinstance(match.second, EnginePlayer):
            use_threads(1)  # The other cores are the engines'.
        elif cores:
            limit_torch(cores)

    def run_match(self) -> int:
        """Play all games. Against a perfect player, a loss is a failure."""
        match = self.match
        try:
            status = run(self._watch(match.play(partial(self._on_game, match))))
        finally:
            if match.finished:
                rating = match.score.rating
                self._print(rating, [DIFFERENCE.format(*rating)])
        return status or int(match.second.is_perfect and self.total.losses > 0)

    def run_ladder(self) -> int:
        """Climb the engine's levels and fit one rating, or climb the budgets of `mcts`."""
        if isinstance(self.match.second, MctsPlayer):
            return self._run_playout_ladder(PlayoutLadder(self.match, self.match.second))
        ladder = Ladder(self.match)
        try:
            return run(self._watch(ladder.play(self._on_game)))
        finally:
            if results := ladder.results:
                rating = fit_rating(results)
                lines = [f"  at {elo}: {score}" for elo, score in results.items()]
                levels = {elo: _counts(score) for elo, score in results.items()}
                self._print(rating, [*lines, RATING.format(*rating)], levels=levels)

    def run_sequential_test(self, gain: float) -> int:
        """Play until it is clear whether our side is `gain` Elo stronger."""
        test = SequentialTest(self.match, gain)
        try:
            return run(self._watch(test.play(self._on_game)))
        finally:
            if self.total.games:
                rating = test.score.rating
                verdict = VERDICTS[test.is_stronger]
                evidence = f"log-likelihood ratio {test.evidence:+z.2f}, bounds ±{BOUND:.2f}"
                lines = [DIFFERENCE.format(*rating), f"SPRT of +{gain:g} Elo against 0: {verdict} ({evidence})"]
                self._print(rating, lines, verdict=verdict, log_likelihood_ratio=round(test.evidence, 2))

    def _run_playout_ladder(self, ladder: PlayoutLadder) -> int:
        top = ladder.budgets[-1]
        self.match.second.budget = f"up to {counted(top, 'playout')} a move"
        try:
            return run(self._watch(ladder.play(self._on_game)))
        finally:
            if results := ladder.results:
                lines = [f"  at {counted(budget, 'playout')}: {score}" for budget, score in results.items()]
                levels = {budget: _counts(score) for budget, score in results.items()}
                beaten = ladder.highest_beaten
                self._print(None, [*lines, _ladder_verdict(beaten, top)], levels=levels, playouts_beaten=beaten)

    async def _watch(self, games: Coroutine[Any, Any, object]) -> int:
        """Show progress while `games` runs, and stop it on a signal. Returns the exit status."""
        with Display() as self._display:
            self._display.show(0, f"Playing {counted(self.match.games, 'game')}")
            status = await play_until_stopped(games)
        if status:
            say(f"Stopped after {self.total.games} of {counted(self.match.games, 'game')}.")
        return status

    def _on_game(self, match: Match, game: MatchGame) -> None:
        self.total += Score.of([game.result])
        if game.ended_on_time:
            self._on_time += Score.of([game.result])
        self._courses.add(game.course)
        self._display.show(self.total.games / self.match.games, f"Against {printable(match.second.name)}: {self.total}")
        if self.pgn:
            _save_game(self.pgn, match, game, self.total.games)

    def _print(self, rating: Rating | None, lines: list[str], **more: object) -> None:
        """Print the result: with `lines` for people, or with `more` as JSON."""
        opponent = self.match.second
        sides = {"net": describe_player(self.match.first), "opponent": describe_player(opponent)}
        more["distinct_games"] = len(self._courses)
        if len(self._courses) < self.total.games:
            lines.append(f"Only {len(self._courses)} of the games differ. A repeat does not count in the rating.")
        if self.match.clock:
            ours, theirs = self._on_time.losses, self._on_time.wins
            more |= {"clock": str(self.match.clock), "losses_on_time": ours, "wins_on_time": theirs}
            lines.append(f"Lost on time: {ours} by our side, {theirs} by the opponent.")
        if self.as_json:
            elo = {key: round(value, 1) for key, value in zip(ELO_KEYS, rating or (), strict=False)}
            print(json.dumps({**_counts(self.total), "score": self.total.score, **elo, **sides, **more}))
        else:
            print(" against ".join(sides.values()), self.total, *lines, sep="\n", flush=True)
        if isinstance(opponent, EnginePlayer) and (opponent.strength.elo or "levels" in more):
            (say if self.as_json else print)(ELO_SCALE)


async def play_until_stopped(games: Coroutine[Any, Any, object]) -> int:
    """Run `games`, and stop it on a signal. Returns the exit status."""
    task = asyncio.create_task(games)
    with on_stop_signal(task.cancel):
        await asyncio.wait([task])
    if task.cancelled():
        return INTERRUPTED
    task.result()
    return 0


def _save_game(path: Path, match: Match, game: MatchGame, number: int) -> None:
    white, black = (match.second, match.first) if game.side else (match.first, match.second)
    whites_result = -game.result if game.side else game.result
    tags = {"TimeControl": str(match.clock)} if match.clock else {}
    if game.ended_on_time:
        tags["Termination"] = "time forfeit"
    append_game(path, game.end, white.name, black.name, "azasync eval", number, RESULTS[whites_result], tags)


def _ladder_verdict(beaten: int | None, top: int) -> str:
    if beaten is None:
        return "It beats mcts at none of these budgets."
    advice = " That is the top of the ladder: --nodes raises it." if beaten == top else ""
    return f"It beats mcts with {counted(beaten, 'playout')} a move.{advice}"


def _counts(score: Score) -> dict[str, int]:
    return {"wins": score.wins, "draws": score.draws, "losses": score.losses}


def describe_player(player: Player) -> str:
    """Its name, and what it may spend on a move."""
    return printable(f"{player.name} ({player.budget})" if player.budget else player.name)
