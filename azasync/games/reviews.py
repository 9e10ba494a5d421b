"""What a review says of a game's moves, as plain data. `engine/review.py` makes it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from azasync.games.position import Position

#: The least that a move gives away to earn each judgement, in points of winning chance out of 100. Mildest first.
JUDGEMENTS = {"inaccuracy": 10, "mistake": 15, "blunder": 25}
SHOWN_PLIES = 6  # Of a better line.


class Estimate(NamedTuple):
    """What a position is worth to the first side."""

    value: float  # From -1 to 1.
    mate: int | None = None  # Moves to a proven win or, if negative, to a proven loss. 0 once the game is decided.


@dataclass(frozen=True)
class MoveReview:
    """A move that was played, beside the best one."""

    ply: int  # From 1.
    before: Position
    action: int
    estimate: Estimate  # Of the position after the move.
    best_line: list[int]  # The best move and the play after it. Empty where the game was drawn, and went on unclaimed.
    best_estimate: Estimate  # Of the position after the best move.

    @property
    def loss(self) -> float:
        """The points of winning chance, out of 100, that the move gave away. A draw counts as half a win."""
        return 50 * abs(self.best_estimate.value - self.estimate.value)

    @property
    def judgement(self) -> str | None:
        """The worst of `JUDGEMENTS` that the move has earned, or None."""
        earned = [name for name, least_loss in JUDGEMENTS.items() if self.loss >= least_loss]
        return earned[-1] if earned else None


@dataclass(frozen=True)
class PlayerSummary:
    """How one side played."""

    moves: int
    best_moves: int
    mean_loss: float
    judgements: dict[str, int]  # How many moves earned each.

    @classmethod
    def of(cls, reviews: Iterable[MoveReview], side: int) -> "PlayerSummary":
        """The summary of those of `reviews` that are of this side's moves."""
        own = [review for review in reviews if review.before.mover == side]
        return cls(
            moves=len(own),
            best_moves=sum(review.best_line[:1] == [review.action] for review in own),
            mean_loss=sum(review.loss for review in own) / max(len(own), 1),
            judgements={name: sum(review.judgement == name for review in own) for name in JUDGEMENTS},
        )
