"""Why a move is an error, in plain words."""

import chess

from azasync.review.judgements import MoveReview
from azasync.review.material import WORTH, Gains, gains_in, without_pairs

AHEAD, LEVEL, BEHIND = 62, 50, 38  # In points of winning chance.


def reason_for(review: MoveReview) -> str | None:
    """Such as "loses a knight to Nxe5" or "allows mate in 2". None for a move that is no error."""
    if not review.judgement:
        return None
    after = review.before.play_on(review.action)
    win = "mate" if review.scale else "a win"
    if review.allowed_mate:
        return f"allows {win} in {review.allowed_mate}"
    if after.result == 0:
        return "draws at once" if after.ending == "draw" else f"draws by {after.ending}"
    if review.missed_mate:
        return f"misses {win} in {review.missed_mate}"
    reply = "".join(after.names(review.refutation[:1], for_people=True))
    if review.scale and (reason := _material_reason(review, reply)):
        return reason
    had, has = review.chance(review.best_estimate), review.chance(review.estimate)
    if has < BEHIND <= had:
        verdict = "gives the opponent the upper hand"
    elif has < AHEAD <= had or has <= LEVEL < had:
        verdict = "lets the advantage go"
    elif has > LEVEL:
        verdict = "gives up part of the advantage"
    else:
        verdict = "makes the defence harder" if had < BEHIND else "gives the opponent the better game"
    return f"{verdict} after {reply}" if reply else verdict


def _material_reason(review: MoveReview, reply: str) -> str | None:
    """What the move loses that the best move does not, or else what the best move wins."""
    before = review.before
    won, lost = gains_in(before, [review.action, *review.refutation])
    best_won, best_lost = gains_in(before, review.best_line)
    balance, best_balance = won.worth - lost.worth, best_won.worth - best_lost.worth
    if balance < min(best_balance, 0) and reply:
        pieces = without_pairs(lost.pieces, best_lost.pieces)[0] or lost.pieces  # Not what is lost in any case.
        if _is_mainly_promotion(lost._replace(pieces=pieces)):
            return f"allows {lost.promotions[0][0]}"
        return f"loses {_in_words(pieces, won.pieces)} to {reply}"
    if best_balance > max(balance, 0):
        (best,) = before.names(review.best_line[:1], for_people=True)
        gain = (
            "promotes a pawn"
            if _is_mainly_promotion(best_won)
            else f"wins {_in_words(best_won.pieces, best_lost.pieces)}"
        )
        return f"misses {best}, which {gain}"
    return None


def _is_mainly_promotion(gains: Gains) -> bool:
    return gains._replace(pieces=[]).worth > max((WORTH[kind] for kind in gains.pieces), default=0)


def _in_words(pieces: list[int], paid: list[int]) -> str:
    """The best of `pieces`, and any piece that went the other way."""
    kind = max(pieces, key=WORTH.__getitem__)
    name, count = chess.piece_name(kind), pieces.count(kind)
    words = f"{count} {name}s" if count > 1 else "the queen" if kind == chess.QUEEN else f"a {name}"
    if others := [chess.piece_name(other) for other in pieces if other not in (kind, chess.PAWN)]:
        words += f" and a {others[0]}"
    return f"{words} for {_in_words(paid, [])}" if max(paid, default=chess.PAWN) > chess.PAWN else words
