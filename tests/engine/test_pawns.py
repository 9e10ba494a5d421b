import dataclasses

import chess
import numpy as np
import pytest

from azasync import load_net, search_position
from azasync.engine.pawn_scale import pawn_scale
from azasync.games.chess.pawns import LICHESS, value_of
from azasync.nets.net import Provenance
from tests.helpers import CHESS, TICTACTOE, random_net

QUIET = ["e4 e5 Nf3 Nc6 Bc4 Bc5 d3 d6 Nc3 Nf6", "d4 d5 c4 e6 Nc3 Nf6 e3 Be7 Nf3 O-O", "Nf3 Nf6 g3 g6 Bg2 Bg7 O-O O-O"]


@pytest.mark.parametrize(("squares", "least", "most"), [("a7 b7 h7", 60, 160), ("f6 c8", 250, 500)])
async def test_a_pawn_up_shows_as_about_a_pawn_and_a_piece_as_a_piece(squares, least, most):
    net = load_net("bundled", "chess")
    scale, shown = await pawn_scale(net), []
    for moves in QUIET:
        for square in squares.split():
            board = chess.Board(CHESS.position_name(CHESS.parse_position(f"startpos moves {moves}")))
            board.remove_piece_at(chess.parse_square(square))
            position = CHESS.position_of(board)
            shown.append(scale.centipawns(search_position(position, net, 300).value, position.state))
    assert least < np.median(shown) < most


async def test_an_engines_scores_come_back_from_its_pupil_as_they_were():
    pupil = dataclasses.replace(random_net(CHESS), provenance=Provenance(has_engines_values=True))
    scores = [-1500, -100, 0, 1, 100, 350, 700]
    assert await pawn_scale(pupil) is LICHESS and await pawn_scale(random_net(TICTACTOE)) is None
    assert [LICHESS.centipawns(value_of(score), CHESS.initial_state()) for score in scores] == scores
