"""Why a move is an error, in plain words. The worth of the pieces here only chooses those words."""

from collections import Counter
from collections.abc import Sequence

import chess

from azasync.games.chess.notation import to_board, to_move
from azasync.games.position import Position
from azasync.games.reviews import MoveReview

WORTH = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
MOST_PLIES = 6  # Of a line in which material is counted.
AHEAD, BEHIND = 62, 38  # In points of winning chance.


def reason_for(review: MoveReview) -> str | None:
    """Such as "loses a knight to Nxe5" or "allows mate in 2". None for a move that is no error."""
    if not review.judgement:
        return None
    before, after = review.before, review.before.play_on(review.action)
    win = "mate" if review.scale else "a win"
    if review.allowed_mate:
        return f"allows {win} in {review.allowed_mate}"
    if after.result == 0:
        return "draws at once" if after.ending == "draw" else f"draws by {after.ending}"
    if review.missed_mate:
        return f"misses {win} in {review.missed_mate}"
    (best,) = before.names(review.best_line[:1], for_people=True)
    replies = after.names(review.refutation[:1], for_people=True)
    if review.scale:
        lost, won = _captures(before, [review.action, *review.refutation])
        best_lost, best_won = _captures(before, review.best_line)
        balance, best_balance = _worth(won) - _worth(lost), _worth(best_won) - _worth(best_lost)
        if balance < min(best_balance, 0) and replies:
            return f"loses {_in_words(lost, won)} to {replies[0]}"
        if best_balance > max(balance, 0):
            return f"misses {best}, which wins {_in_words(best_won, best_lost)}"
    had, has = review.chance(review.best_estimate), review.chance(review.estimate)
    if has < BEHIND <= had:
        verdict = "gives the opponent the upper hand"
    elif has < AHEAD <= had:
        verdict = "lets the advantage go"
    else:
        verdict = "gives up part of the advantage" if has > 50 else "makes the defence harder"
    return f"{verdict} after {replies[0]}" if replies else verdict


def _captures(position: Position, line: Sequence[int]) -> tuple[Counter[int], Counter[int]]:
    """The pieces that the mover loses and wins in a line, without even trades. It ends where no capture follows."""
    taken: list[int | None] = []
    for action in line:
        board, move = to_board(position.state), to_move(position.state, action)
        victim = chess.PAWN if board.is_en_passant(move) else board.piece_type_at(move.to_square)
        taken.append(victim if board.is_capture(move) and not board.is_castling(move) else None)
        position = position.play_on(action)
    end = min(len(taken), MOST_PLIES)
    while end < len(taken) and taken[end]:
        end += 1
    last = to_board(position.state)
    may_be_taken_back = end == len(taken) > 2 and not taken[-2] and last.is_attacked_by(last.turn, move.to_square)
    end -= may_be_taken_back  # The line breaks off in the middle of a trade.
    won, lost = (Counter(filter(None, taken[side:end:2])) for side in (0, 1))
    return lost - won, won - lost


def _worth(pieces: Counter[int]) -> int:
    return sum(WORTH[piece] for piece in pieces.elements())


def _in_words(pieces: Counter[int], paid: Counter[int]) -> str:
    """The best of `pieces`, and any piece that went the other way."""
    piece = max(pieces)
    name = chess.piece_name(piece)
    words = f"{pieces[piece]} {name}s" if pieces[piece] > 1 else "the queen" if piece == chess.QUEEN else f"a {name}"
    return f"{words} for {_in_words(paid, Counter())}" if max(paid, default=chess.PAWN) > chess.PAWN else words
