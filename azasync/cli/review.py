"""`azasync review`: reviews the games of a PGN, and prints a report for each or a line of JSON for each move."""

import json
from collections import defaultdict
from pathlib import Path

from azasync.cli.nets import ChosenNet
from azasync.cli.review_report import lines_by_phase, report_lines
from azasync.cli.terminal.console import say
from azasync.cli.terminal.display import Display
from azasync.errors import ConfigError, NotationError
from azasync.games.chess.files.pgn import RESULTS, append_text, check_pgn_file
from azasync.games.chess.files.pgn_chunks import read_chunks
from azasync.games.chess.files.pgn_game import PgnGame
from azasync.games.chess.notation import to_position
from azasync.games.position import Position
from azasync.nets.devices import limit_torch
from azasync.review.judgements import SHOWN_PLIES, MoveReview
from azasync.review.pgn import annotated_text, games_to_review, player_names
from azasync.review.pgn_tree import game_tree
from azasync.review.reasons import reason_for
from azasync.review.search import review_game, simulations_for_review
from azasync.review.summary import GradedMove, graded
from azasync.support.machine import run, usable_cores
from azasync.support.text import printable

MAX_BAD_START = 20  # A file that starts with this many bad games is of another kind.


def review_command(
    chosen: ChosenNet,
    path: Path,
    number: int | None,
    simulations: int | None,
    threads: int | None,
    pgn: Path | None,
    encoding: str | None,
    as_json: bool,
) -> int:
    """Review every game of a file, or the one with this `number`. Returns the exit status: 1 if any game was bad."""
    simulations = simulations_for_review(chosen.net, simulations)
    _check_files(chosen, path, pgn, encoding)
    if threads:
        limit_torch(threads)
    good_games = bad_games = 0
    moves_by_player = defaultdict[str, list[GradedMove]](list)
    has_told_of_encoding = False
    for game_number, recorded in games_to_review(read_chunks(path, encoding), str(path), number):
        try:
            end = to_position(chosen.net.game, recorded.board())
        except NotationError as error:
            say(printable(f"error: {path}, game {game_number} (line {recorded.line}): {error}"))
            bad_games += 1
            if bad_games == MAX_BAD_START and not good_games:
                raise NotationError(f"none of the first {bad_games} games of {path} can be read: is it PGN?") from None
            continue
        names = player_names(recorded)
        if "\ufffd" in "".join(names) and not has_told_of_encoding:
            say("The names are not in UTF-8. To see them, name the file's encoding, as in --encoding cp1252")
            has_told_of_encoding = True
        reviews = run(_review_with_progress(chosen, end, simulations, threads or usable_cores(), game_number))
        if pgn:  # Each game is written as soon as it is done, so that Ctrl-C keeps it.
            net_name = chosen.net.provenance.labelled(chosen.name)
            append_text(pgn, annotated_text(game_tree(recorded), reviews, list(map(reason_for, reviews)), net_name))
        _print(game_number, recorded, reviews, as_json)
        for move in graded(reviews):
            moves_by_player[names[move.side]].append(move)
        good_games += 1
    if good_games > 1 and not as_json:
        print(f"All {good_games:,} games", *lines_by_phase(moves_by_player), sep="\n")
    if pgn and good_games:
        say(f"The review is added to {printable(str(pgn))}")
    return 1 if bad_games else 0


def _check_files(chosen: ChosenNet, path: Path, pgn: Path | None, encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise ConfigError(f"unknown encoding {encoding!r}: use one such as cp1252, cp1251 or utf-16") from None
    if pgn:
        check_pgn_file(pgn, chosen.net.game)
        if pgn.exists() and path.exists() and pgn.samefile(path):
            raise ConfigError(f"--pgn would write over {path}, which is being reviewed: give another file")


async def _review_with_progress(
    chosen: ChosenNet, end: Position, simulations: int, threads: int, number: int
) -> list[MoveReview]:
    plies = len(end.history()) - 1
    reviews = []
    with Display() as display:
        async for review in review_game(end, chosen.net, simulations, chosen.device, threads):
            reviews.append(review)
            display.show(len(reviews) / plies, f"Reviewing game {number}")
    return reviews[::-1]


def _print(number: int, recorded: PgnGame, reviews: list[MoveReview], as_json: bool) -> None:
    if recorded.has_null_move:
        say(f"Game {number} is reviewed up to its null move")
    if as_json:
        for review in reviews:
            print(_as_json(number, review), flush=True)
        return
    white, black = player_names(recorded)
    print(f"Game {number}: {white} - {black}, {RESULTS[recorded.result]}")
    print(*report_lines(reviews, (white, black)), "", sep="\n", flush=True)


def _as_json(game_number: int, review: MoveReview) -> str:
    position = review.before
    line = position.names(review.best_line[:SHOWN_PLIES])
    row = {
        "game": game_number,
        "ply": review.ply,
        "side": position.game.sides[position.mover],
        "move": position.game.action_name(position.state, review.action),
        "san": position.game.action_label(position.state, review.action),
        "best": line[0] if line else None,
        "value": round(review.estimate.value, 4),
        "mate": review.estimate.mate,
        "best_value": round(review.best_estimate.value, 4),
        "centipawns": review.centipawns(review.estimate),
        "best_centipawns": review.centipawns(review.best_estimate),
        "loss": round(review.loss, 1),
        "judgement": review.judgement,
        "reason": reason_for(review),
        "pv": line,
    }
    return json.dumps(row)
