"""Review: each move of a game beside the best one. The game is the one just played, or one of a PGN."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import asdict
from itertools import islice

import pydantic

from azasync.errors import AzasyncError, NotationError
from azasync.games.chess import Chess
from azasync.games.chess.files.pgn import RESULTS
from azasync.games.chess.files.pgn_chunks import Chunk
from azasync.games.chess.files.pgn_game import PgnGame
from azasync.games.chess.notation import to_position
from azasync.games.position import Position, moves_made
from azasync.review.judgements import SHOWN_PLIES, Estimate, MoveReview
from azasync.review.pgn import annotated_text, games_to_review, player_names
from azasync.review.pgn_tree import game_tree
from azasync.review.reasons import reason_for
from azasync.review.search import check_reviewable, review_game
from azasync.review.summary import summaries_of
from azasync.support.machine import usable_cores
from azasync.support.text import printable
from azasync.web.boards import Json, Line, Message, describe, film, picture
from azasync.web.source import Source

MAX_LISTED_GAMES = 1_000
MAX_PLIES = 2_000


class ReviewRequest(Message, frozen=True):
    """A game to review: the one of `pgn` that has this `number`, or without `pgn` the `line`."""

    net: str
    pgn: str | None = None
    number: int | None = pydantic.Field(None, ge=1)  # With None, the first that can be read.
    line: Line = Line()


async def review(source: Source, request: ReviewRequest) -> AsyncIterator[Json]:
    """The chosen game with the titles of all, each move's review from the last to the first, and the summary.

    Raises `AzasyncError` for a bad game or net.
    """
    net = source.net(request.net)
    recorded = None
    choice: Json = {}
    if request.pgn is None:
        end = request.line.position(source.game)
    elif isinstance(source.game, Chess):
        games = _games_in(request.pgn)
        number = request.number or _first_good(games)
        if number > len(games):
            raise NotationError(f"there is no game {number}")
        recorded = games[number - 1]
        end = to_position(source.game, recorded.board())
        titles = [_title(*each) for each in enumerate(games, 1)]
        choice = {"titles": titles, "number": number, "players": player_names(recorded)}
    else:
        raise AzasyncError(f"PGN is for chess, not for {source.game.name}")
    check_reviewable(end.game)
    yield {"game": _describe_game(end), **choice}  # Nothing after this refuses it.
    reviews: list[MoveReview] = []
    threads = 1 if source.is_training() else usable_cores()
    async for each in review_game(end, net, device=source.device_for(net), threads=threads):
        reviews.insert(0, each)
        yield {"move": _describe_review(each)}
    reasons, reviewer = list(map(reason_for, reviews)), net.provenance.labelled(request.net)
    pgn = annotated_text(game_tree(recorded), reviews, reasons, reviewer) if recorded else None
    yield {"summaries": list(map(asdict, summaries_of(reviews))), "pgn": pgn}


def _games_in(pgn: str) -> list[PgnGame]:
    text = pgn.replace("\r\n", "\n") + "\n"
    games = [game for _, game in islice(games_to_review([Chunk(text, 0, 0)], "the PGN"), MAX_LISTED_GAMES + 1)]
    if len(games) > MAX_LISTED_GAMES:
        raise NotationError(f"the page takes at most {MAX_LISTED_GAMES:,} games: use `azasync review --game N`")
    return games


def _first_good(games: list[PgnGame]) -> int:
    """The number of the first game that can be reviewed, or else 1."""
    for number, game in enumerate(games, 1):
        with suppress(NotationError):
            if game.board().move_stack:
                return number
    return 1


def _title(number: int, recorded: PgnGame) -> str:
    white, black = player_names(recorded)
    date = printable(recorded.tag("Date") or recorded.tag("UTCDate")).rstrip(".?")
    return ", ".join(filter(None, [f"{number}. {white} - {black}", date, RESULTS[recorded.result]]))


def _describe_game(end: Position) -> Json:
    """Its moves, and the pictures before and after each."""
    moves = moves_made(end)
    if not moves:
        raise NotationError("the game has no moves")
    if len(moves) > MAX_PLIES:
        raise NotationError(f"the page takes at most {MAX_PLIES:,} plies: use `azasync review`")
    played = [{"label": end.game.action_label(before.state, action), "mover": before.mover} for before, action in moves]
    return {**film(end), "played": played, "firstPly": describe(end)["firstPly"]}


def _describe_review(reviewed: MoveReview) -> Json:
    line = reviewed.best_line[:SHOWN_PLIES]
    steps = []
    position = reviewed.before
    for action in line:
        child = position.play_on(action)
        steps.append({"label": position.game.action_label(position.state, action), **picture(child)})
        position = child
    return {
        "ply": reviewed.ply,
        "judgement": reviewed.judgement,
        "loss": reviewed.loss,
        "reason": reason_for(reviewed),
        "isBest": reviewed.is_best,
        "estimate": _describe_estimate(reviewed, reviewed.estimate),
        "bestEstimate": _describe_estimate(reviewed, reviewed.best_estimate),
        "line": steps,
    }


def _describe_estimate(reviewed: MoveReview, estimate: Estimate) -> Json:
    return {"value": reviewed.lead(estimate), "mate": estimate.mate, "centipawns": reviewed.centipawns(estimate)}
