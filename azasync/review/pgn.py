"""The games of a PGN that is to be reviewed, and the same games with the review written in."""

from collections.abc import Iterable, Iterator, Sequence

import chess
import chess.pgn

from azasync.errors import NotationError
from azasync.games.chess.files.pgn_chunks import Chunk
from azasync.games.chess.files.pgn_game import PgnGame
from azasync.review.judgements import SHOWN_PLIES, MoveReview
from azasync.support.text import counted, printable

NAGS = {"inaccuracy": chess.pgn.NAG_DUBIOUS_MOVE, "mistake": chess.pgn.NAG_MISTAKE, "blunder": chess.pgn.NAG_BLUNDER}
_MOVE_ASSESSMENTS = range(chess.pgn.NAG_GOOD_MOVE, chess.pgn.NAG_DUBIOUS_MOVE + 1)


def games_to_review(chunks: Iterable[Chunk], source: str, chosen: int | None = None) -> Iterator[tuple[int, PgnGame]]:
    """Each game with its number from 1, or only the `chosen` one.

    Raises `NotationError`, in which `source` names the text, if there is no such game.
    """
    number = 0
    for chunk in chunks:
        for game in chunk.games(keeps_notes=True):
            number += 1
            if chosen in (None, number):
                yield number, game
            if number == chosen:
                return
    if number == 0:
        raise NotationError(f"{source} holds no game")
    if chosen is not None:
        raise NotationError(f"there is no game {chosen}: {source} has {counted(number, 'game')}")


def player_names(game: PgnGame) -> tuple[str, str]:
    """White's name and Black's, or the colour where the file gives none."""
    white, black = (printable(game.tag(colour)).strip("? ") or colour for colour in ("White", "Black"))
    return white, black


def annotated_text(
    tree: chess.pgn.Game, reviews: Sequence[MoveReview], reasons: Sequence[str | None], net_name: str
) -> str:
    """Add the reviews of its moves, in order, to `tree`, and give its PGN with a final line break.

    All that the tree holds stays, and what it already says is not said again.
    """
    reviewer = printable(f"azasync {net_name}")
    if tree.headers.setdefault("Annotator", reviewer) != reviewer:
        tree.headers["Reviewer"] = reviewer
    for node, review, reason in zip(list(tree.mainline()), reviews, reasons, strict=True):
        if review.estimate.mate != 0 and not any("[%eval" in comment for comment in node.comments):
            node.comments.append(_eval_command(review))
        if review.judgement:
            _criticise(node, review, review.judgement, reason)
    return tree.accept(chess.pgn.StringExporter()) + "\n"


def _eval_command(review: MoveReview) -> str:
    mate, centipawns = review.estimate.mate, review.centipawns(review.estimate) or 0
    return f"[%eval #{mate}]" if mate else f"[%eval {centipawns / 100:.2f}]"


def _criticise(node: chess.pgn.ChildNode, review: MoveReview, judgement: str, reason: str | None) -> None:
    if node.nags.isdisjoint(_MOVE_ASSESSMENTS):  # A move can show only one, and the annotator's comes first.
        node.nags.add(NAGS[judgement])
    (best,) = review.before.names(review.best_line[:1], for_people=True)
    _add_comment(node, f"{judgement.capitalize()}: {reason}. {best} was best.")
    branch = node.parent
    position = review.before
    for action in review.best_line[:SHOWN_PLIES]:
        move = branch.board().parse_san(position.game.action_label(position.state, action))
        branch = branch.variation(move) if branch.has_variation(move) else branch.add_variation(move)
        position = position.play_on(action)


def _add_comment(node: chess.pgn.ChildNode, text: str) -> None:
    if not any(text in comment for comment in node.comments):
        node.comments.append(text)
