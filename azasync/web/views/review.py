"""Review: each move of a game beside the best one. The game is the one just played, or one of a PGN."""

from collections.abc import AsyncIterator
from dataclasses import asdict

import pydantic

from azasync.engine.review import review_game
from azasync.errors import AzasyncError, NotationError
from azasync.games.chess import Chess
from azasync.games.chess.files.pgn import RESULTS
from azasync.games.chess.files.pgn_game import PgnGame
from azasync.games.chess.files.pgn_review import annotated_text, games_to_review, player_names
from azasync.games.chess.files.pgn_tree import game_tree
from azasync.games.chess.notation import to_position
from azasync.games.position import Position, moves_made
from azasync.games.reviews import SHOWN_PLIES, MoveReview, PlayerSummary
from azasync.web.boards import MAX_PLIES, Json, Line, Message, describe, film, picture
from azasync.web.source import Source

MAX_LISTED_GAMES = 1_000


class ReviewRequest(Message, frozen=True):
    """A game to review: the one of `pgn` that has this `number`, or without `pgn` the `line`."""

    net: str
    pgn: str | None = None
    number: int = pydantic.Field(1, ge=1)
    line: Line = Line()


async def review(source: Source, request: ReviewRequest) -> AsyncIterator[Json]:
    """The games of a PGN, the chosen game, each move's review from the last to the first, and the summary.

    Raises `AzasyncError` for a bad game or net.
    """
    net = source.net(request.net)
    recorded = None
    if request.pgn is None:
        end = request.line.position(source.game)
    elif isinstance(source.game, Chess):
        yield {"titles": _titles(request.pgn)}
        ((_, recorded),) = games_to_review(request.pgn, "the PGN", request.number)
        end = to_position(source.game, recorded.board())
    else:
        raise AzasyncError(f"PGN is for chess, not for {source.game.name}")
    yield {"game": _describe_game(end), "players": player_names(recorded) if recorded else None}
    reviews: list[MoveReview] = []
    async for each in review_game(end, net, device=source.device_for(net)):
        reviews.insert(0, each)
        yield {"move": _describe_review(each)}
    summaries = [asdict(PlayerSummary.of(reviews, side)) for side in (0, 1)]
    pgn = annotated_text(game_tree(recorded), reviews, net.provenance.labelled(request.net)) if recorded else None
    yield {"summaries": summaries, "pgn": pgn}


def _titles(pgn: str) -> list[str]:
    titles = []
    for number, recorded in games_to_review(pgn, "the PGN"):
        if number > MAX_LISTED_GAMES:
            raise NotationError(f"the page takes at most {MAX_LISTED_GAMES:,} games: use `azasync review --game N`")
        titles.append(_title(number, recorded))
    return titles


def _title(number: int, recorded: PgnGame) -> str:
    white, black = player_names(recorded)
    return f"{number}. {white} - {black}, {RESULTS[recorded.result]}"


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
        if action != position.game.forced_pass:
            steps.append({"label": position.game.action_label(position.state, action), **picture(child)})
        position = child
    return {
        "ply": reviewed.ply,
        "judgement": reviewed.judgement,
        "loss": reviewed.loss,
        "isBest": line[:1] == [reviewed.action],
        "estimate": reviewed.estimate._asdict(),
        "bestEstimate": reviewed.best_estimate._asdict(),
        "line": steps,
    }
