import math

import chess
import pytest

from azasync.games.chess.notation import to_board
from azasync.reports.piece_values import PIECES, on_book_scale, piece_values
from tests.helpers import Uniform

WORTH = dict(zip(PIECES, (0.1, 0.25, 0.35, 0.5, 1.8), strict=True))


class CountsMaterial:
    async def evaluate(self, batch):
        for state, row in zip(batch.states, batch.rows, strict=True):
            board = to_board(state)
            log_odds = 0.2  # For having the move.
            for piece in board.piece_map().values():
                log_odds += WORTH.get(chess.piece_name(piece.piece_type), 0) * (1 if piece.color == board.turn else -1)
            row.value = math.tanh(log_odds / 2)


async def test_the_values_of_a_judge_that_only_counts_material_are_found():
    values = await piece_values(CountsMaterial())
    assert values == pytest.approx(WORTH, abs=1e-5)
    assert list(on_book_scale(values).values()) == pytest.approx([0.5, 1.25, 1.75, 2.5, 9], abs=1e-4)


async def test_a_judge_that_knows_nothing_has_no_scale():
    assert on_book_scale(await piece_values(Uniform())) is None
