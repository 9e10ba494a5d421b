"""What a review says of a game's moves, as plain data. `review/search.py` makes it."""

from dataclasses import dataclass
from typing import NamedTuple

from azasync.games.chess.pawns import PawnScale, value_of
from azasync.games.position import Position

JUDGEMENTS = ("inaccuracy", "mistake", "blunder")
#: The least that a move gives away to earn each, in points of winning chance out of 100. Chess has Lichess's.
CHESS_THRESHOLDS, THRESHOLDS = (5, 10, 15), (10, 15, 25)
DECIDED = 1_000  # Centipawns. A larger lead brings no more winning chance.
#: A mate that is missed or allowed is a blunder, unless the game stands beyond these anyway.
MISTAKE_BEYOND, INACCURACY_BEYOND = 700, 999
SHORT_MATE = 3  # Moves. In the other games, only a missed win in one is short.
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
    refutation: list[int]  # The best play after the move.
    scale: PawnScale | None  # In chess.

    @property
    def is_best(self) -> bool:
        """Whether nothing better was found."""
        return self.best_line[:1] == [self.action]

    def centipawns(self, estimate: Estimate) -> int | None:
        """One of its estimates, for the first side. None in another game than chess."""
        return self.scale.centipawns(estimate.value, self.before.state) if self.scale else None

    def lead(self, estimate: Estimate) -> float:
        """The first side's prospects, from -1 to 1. In chess they are a human's, by Lichess's curve."""
        centipawns = self.centipawns(estimate)
        return estimate.value if centipawns is None else value_of(max(-DECIDED, min(centipawns, DECIDED)))

    def chance(self, estimate: Estimate) -> float:
        """The mover's winning chance, in points out of 100. A draw counts as half a win."""
        return 50 + 50 * self._sign * self.lead(estimate)

    @property
    def loss(self) -> float:
        """The winning chance that the move gave away."""
        return self.chance(self.best_estimate) - self.chance(self.estimate)

    @property
    def missed_mate(self) -> int | None:
        """The moves of a short win that was given up. Another short win excuses that, unless it was a win in one."""
        best, played = (self._moves_to_win(each, self._sign) for each in (self.best_estimate, self.estimate))
        if best is None or best >= self._short or best == played:
            return None
        return None if best > 0 and played is not None and played < self._short else best + 1

    @property
    def allowed_mate(self) -> int | None:
        """The moves of a win that the move gives the opponent. In a proven loss, only a win in one counts.

        In chess it must be short, since a long mate is found only where the game is lost anyway.
        """
        best, played = (self._moves_to_win(each, -self._sign) for each in (self.best_estimate, self.estimate))
        if not played or (self.scale and played > SHORT_MATE):
            return None
        return played if best is None or played == 1 < best else None

    @property
    def is_doubtful(self) -> bool:
        """Whether it is marked only for a loss so small that the noise of a search could be the cause."""
        return self.judgement == JUDGEMENTS[0] and not (self.missed_mate or self.allowed_mate)

    @property
    def judgement(self) -> str | None:
        """The worst of `JUDGEMENTS` that the move has earned, or None."""
        grade = sum(self.loss >= least for least in (CHESS_THRESHOLDS if self.scale else THRESHOLDS))
        if self.allowed_mate:
            grade = max(grade, self._grade_of_mate(self.best_estimate, -self._sign))
        if self.missed_mate:
            grade = max(grade, self._grade_of_mate(self.estimate, self._sign))
        return JUDGEMENTS[grade - 1] if grade else None

    @property
    def _sign(self) -> int:
        return -1 if self.before.mover else 1

    @property
    def _short(self) -> int:
        return SHORT_MATE if self.scale else 1

    @staticmethod
    def _moves_to_win(estimate: Estimate, sign: int) -> int | None:
        return abs(estimate.mate) if estimate.mate is not None and sign * estimate.value > 0 else None

    def _grade_of_mate(self, without_it: Estimate, winners_sign: int) -> int:
        """From 1 for an inaccuracy to 3 for a blunder, by how far the winner leads even without the mate."""
        if (centipawns := self.centipawns(without_it)) is None:
            return 1
        return 1 + sum(winners_sign * centipawns <= lead for lead in (MISTAKE_BEYOND, INACCURACY_BEYOND))
