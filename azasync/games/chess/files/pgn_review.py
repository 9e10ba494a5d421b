"""The games of a PGN that is to be reviewed, and the same games with the review written in."""

import math
import re
from collections.abc import Iterator, Sequence

import chess
import chess.pgn

from azasync.errors import NotationError
from azasync.games.chess.files.pgn_game import PgnGame
from azasync.games.chess.files.pgn_reader import read_games
from azasync.games.reviews import SHOWN_PLIES, Estimate, MoveReview
from azasync.support.text import counted, numbered_lines, printable

CENTIPAWNS = 290  # For each unit of the value before its tanh. Only for display: the net knows no pawns.
NAGS = {"inaccuracy": chess.pgn.NAG_DUBIOUS_MOVE, "mistake": chess.pgn.NAG_MISTAKE, "blunder": chess.pgn.NAG_BLUNDER}
_MOVE_ASSESSMENTS = range(chess.pgn.NAG_GOOD_MOVE, chess.pgn.NAG_DUBIOUS_MOVE + 1)


def centipawns(value: float) -> int:
    """A value from -1 to 1, on the scale that chess programs show."""
    return round(CENTIPAWNS * math.atanh(max(-0.9999, min(value, 0.9999))))


def games_to_review(text: str, source: str, chosen: int | None = None) -> Iterator[tuple[int, PgnGame]]:
    """Each game with its number from 1, or only the `chosen` one. Raises `NotationError` if there is no such game.

    `source` names the text in that error. Bytes that were not UTF-8 are read as Windows-1252, which takes in Latin-1.
    """
    text = re.sub("[\udc80-\udcff]+", lambda stray: _as_windows_1252(stray[0]), text)
    number = 0
    for number, game in enumerate(read_games(numbered_lines(text), keeps_notes=True), 1):
        if chosen in (None, number):
            yield number, game
        if number == chosen:
            return
    if number == 0:
        raise NotationError(f"{source} holds no game")
    if chosen is not None:
        raise NotationError(f"there is no game {chosen}: {source} has {counted(number, 'game')}")


def _as_windows_1252(stray: str) -> str:
    return stray.encode(errors="surrogateescape").decode("cp1252", errors="replace")


def player_names(game: PgnGame) -> tuple[str, str]:
    """White's name and Black's, or the colour where the file gives none."""
    white, black = (printable(game.tag(colour)).strip("? ") or colour for colour in ("White", "Black"))
    return white, black


def annotated_text(tree: chess.pgn.Game, reviews: Sequence[MoveReview], net_name: str) -> str:
    """Add the reviews of its moves, in order, to `tree`, and give its PGN with a final line break.

    All that the tree holds stays, and what it already says is not said again.
    """
    reviewer = printable(f"azasync {net_name}")
    if tree.headers.setdefault("Annotator", reviewer) != reviewer:
        tree.headers["Reviewer"] = reviewer
    for node, review in zip(list(tree.mainline()), reviews, strict=True):
        if review.estimate.mate != 0:
            _add_comment(node, _eval_command(review.estimate))
        if review.judgement:
            _criticise(node, review, review.judgement)
    return tree.accept(chess.pgn.StringExporter()) + "\n"


def _eval_command(estimate: Estimate) -> str:
    score = f"#{estimate.mate}" if estimate.mate else f"{centipawns(estimate.value) / 100:.2f}"
    return f"[%eval {score}]"


def _criticise(node: chess.pgn.ChildNode, review: MoveReview, judgement: str) -> None:
    if node.nags.isdisjoint(_MOVE_ASSESSMENTS):  # A move can show only one, and the annotator's comes first.
        node.nags.add(NAGS[judgement])
    (best,) = review.before.names(review.best_line[:1], for_people=True)
    _add_comment(node, f"{judgement.capitalize()}. {best} was best.")
    branch = node.parent
    position = review.before
    for action in review.best_line[:SHOWN_PLIES]:
        move = branch.board().parse_san(position.game.action_label(position.state, action))
        branch = branch.variation(move) if branch.has_variation(move) else branch.add_variation(move)
        position = position.play_on(action)


def _add_comment(node: chess.pgn.ChildNode, text: str) -> None:
    if not any(text in comment for comment in node.comments):
        node.comments.append(text)
