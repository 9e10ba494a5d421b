"""How a player did: counts of errors, and accuracy as Lichess reckons it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import chess
import numpy as np

from azasync.games.chess.notation import to_board
from azasync.review.judgements import JUDGEMENTS, MoveReview

PHASES = ("opening", "middlegame", "endgame")


class GradedMove(NamedTuple):
    """All that a summary needs of a move."""

    side: int
    phase: int  # An index into `PHASES`. Other games than chess have one phase.
    loss: float
    judgement: str | None
    is_best: bool
    weight: float  # How much the winning chance swung about that time.

    @property
    def accuracy(self) -> float:
        """From 0 to 100."""
        return float(np.clip(103.1668 * math.exp(-0.043544 * self.loss) - 3.1669 + 1, 0, 100))


def graded(reviews: Sequence[MoveReview]) -> list[GradedMove]:
    """The moves of one game, which are in the order of play."""
    chances = [50 * each.lead(each.best_estimate) for each in reviews[:1]]
    chances += [50 * each.lead(each.estimate) for each in reviews]
    window = int(np.clip(len(reviews) // 10, 2, 8))
    moves, phase = [], 0
    for index, review in enumerate(reviews):
        first = max(index + 2 - window, 0)
        weight = float(np.clip(np.std(chances[first : first + window]), 0.5, 12))
        phase = max(phase, _phase_of(to_board(review.before.state)) if review.scale else 0)
        moves.append(GradedMove(review.before.mover, phase, review.loss, review.judgement, review.is_best, weight))
    return moves


@dataclass(frozen=True)
class PlayerSummary:
    """How some moves were played."""

    moves: int
    best_moves: int
    mean_loss: float
    accuracy: float | None  # None without a move.
    judgements: dict[str, int]  # How many moves earned each.

    @classmethod
    def of(cls, moves: Sequence[GradedMove]) -> Self:
        """Accuracy is midway between a mean that stresses the sharp moments and one that stresses the worst moves."""
        accuracy = None
        if moves:
            weighted = np.average([move.accuracy for move in moves], weights=[move.weight for move in moves])
            harmonic = len(moves) / sum(1 / max(move.accuracy, 1) for move in moves)
            accuracy = float(weighted + harmonic) / 2
        return cls(
            moves=len(moves),
            best_moves=sum(move.is_best for move in moves),
            mean_loss=sum(move.loss for move in moves) / max(len(moves), 1),
            accuracy=accuracy,
            judgements={name: sum(move.judgement == name for move in moves) for name in JUDGEMENTS},
        )


def summaries_of(reviews: Sequence[MoveReview]) -> list[PlayerSummary]:
    """One for each side of a game."""
    moves = graded(reviews)
    return [PlayerSummary.of([move for move in moves if move.side == side]) for side in (0, 1)]


def _phase_of(board: chess.Board) -> int:
    """The opening ends with the first trades, or when a back rank has emptied. The endgame has six pieces or fewer."""
    pieces = (board.occupied & ~board.pawns & ~board.kings).bit_count()
    at_home = (board.occupied_co[chess.WHITE] & chess.BB_RANK_1), (board.occupied_co[chess.BLACK] & chess.BB_RANK_8)
    return 2 if pieces <= 6 else int(pieces <= 10 or min(rank.bit_count() for rank in at_home) < 4)
