"""Watch: how the run stands, its curves, and its games."""

import math
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import pydantic

from azasync.errors import AzasyncError, NotationError
from azasync.games.chess import Chess
from azasync.games.chess.files.pgn import RESULTS, game_text
from azasync.games.registry import train_command
from azasync.levels.ratings import RATINGS
from azasync.reports.history import curve
from azasync.support.jit import is_compiling
from azasync.support.text import duration
from azasync.web.boards import Json, Message, describe_game, film
from azasync.web.source import NEWEST, Source
from azasync.web.strength import Strength

NEAR = 0.1  # A game is near a moment if their times differ by less than this share.
FEWEST_NEAR = 4
#: The most points of each curve. A round has few games, so their results are averaged more.
CURVES = {
    **dict.fromkeys(["policy_loss", "value_loss", "simulations_per_second"], 60),
    **dict.fromkeys(["first_player_wins", "draws", "second_player_wins", "cut_off", "mean_score", "game_length"], 20),
}


class GamesRequest(Message, frozen=True):
    """Asks for games to play through."""

    seconds: float | None = None  # The moment of the run; None for the newest games.
    count: int = pydantic.Field(1, ge=1, le=8)
    seen: tuple[int, ...] = ()  # The numbers of games that were shown, the most recent last.


async def summarise_run(
    source: Source, strength: Strength, choices: Callable[[], list[Json]], _request: Message
) -> AsyncIterator[Json]:
    """All that the page knows of the run, which it asks for every few seconds."""
    game = source.game
    rounds = source.rounds()
    samples = source.samples()
    files = source.net_files()
    saved = source.saved_nets()
    net = source.read(saved[-1].file) if saved and saved[-1].name == NEWEST else None
    counters = net.provenance.model_dump(include={"seconds", "games", "positions", "steps"}) if net else {}
    if rounds and rounds[-1]["seconds"] > counters.get("seconds", 0):
        counters = rounds[-1]
    yield {
        "game": describe_game(game),
        "folder": source.path and str(source.path),
        "began": source.began(),
        "state": source.state(),
        "hasOtherGame": bool(source.successor()),
        "choices": choices(),
        "trainCommand": train_command(game),
        "isTraining": source.is_training(),
        "isCompiling": is_compiling(),
        "design": net.architecture.describe() if net else None,
        "isZero": not (net and net.provenance.outside_sources),
        "origins": net.provenance.origins if net else [],
        "hasInherited": bool(net and net.provenance.inherited_steps),
        "opensAtRandom": bool(net and net.provenance.config.get("random_plies")),
        "counters": counters,
        "nets": [{"name": each.name, "seconds": each.seconds} for each in saved],
        "hasBundled": "bundled" in files,
        "levels": [{"name": level.name, "elo": level.elo} for level in RATINGS.levels],
        "curves": {name: curve(rounds, name, points).tolist() for name, points in CURVES.items()},
        "strength": strength.points(),
        "samples": {"count": len(samples), "times": sorted({sample.seconds for sample in samples})},
    }


async def choose_games(source: Source, request: GamesRequest) -> AsyncIterator[Json]:
    """Games from near one moment of the run, those that were seen longest ago first."""
    samples = source.samples()
    moment = max((sample.seconds for sample in samples), default=0) if request.seconds is None else request.seconds
    by_distance = sorted(samples, key=lambda sample: abs(sample.seconds - moment))
    close = sum(math.isclose(sample.seconds, moment, rel_tol=NEAR) for sample in samples)
    recency = {number: place for place, number in enumerate(request.seen)}
    near = sorted(by_distance[: max(close, FEWEST_NEAR)], key=lambda sample: recency.get(sample.number, -1))
    games: list[Json] = []
    for sample in near:
        if len(games) == request.count:
            break
        with suppress(NotationError):  # A damaged game is left out.
            end = sample.end(source.game)
            games.append(
                {**sample.model_dump(), "ending": "resignation" if sample.is_resigned else end.ending, **film(end)}
            )
    yield {"games": games}


async def samples_as_pgn(source: Source, _request: Message) -> AsyncIterator[Json]:
    """The whole sample as PGN, a game at a time. Raises `AzasyncError` for another game than chess."""
    if not isinstance(source.game, Chess):
        raise AzasyncError(f"PGN is for chess, not for {source.game.name}")
    for sample in source.samples():
        player = f"azasync after {duration(sample.seconds)}"
        tags = {"Event": "azasync self-play", "Round": str(sample.number + 1), "White": player, "Black": player}
        tags["Result"] = RESULTS[sample.result]
        if sample.is_resigned or sample.result is None:
            tags["Termination"] = "resignation" if sample.is_resigned else "unterminated"
        with suppress(NotationError):
            yield {"pgn": game_text(sample.end(source.game), tags)}
