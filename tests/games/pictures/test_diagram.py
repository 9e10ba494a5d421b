import pytest
from othello import Othello

from azasync.games.pictures.diagram import checked_cell, diagram, last_move_cells
from tests.helpers import CHESS, CONNECT4, TICTACTOE


@pytest.mark.parametrize(
    ("game", "moves", "letters", "last"),
    [
        (TICTACTOE, "152", "xx..o....", (None, 1)),
        (CONNECT4, "44", "." * 31 + "o......x...", (None, 31)),
        (Othello(), "c2", "." * 8 + "x.....xx....xo" + "." * 14, (None, 8)),
        (CHESS, "4k3/8/8/8/8/8/8/4K2R w K - 0 1 moves O-O", "....k" + "." * 56 + "RK.", (60, 62)),
        (CHESS, "4k3/8/8/8/8/8/8/4K3 b - - 0 1 moves Kd7", "." * 11 + "k" + "." * 48 + "K...", (4, 11)),
    ],
)
def test_a_diagram_keeps_its_sides_whoever_is_to_move(game, moves, letters, last):
    position = game.parse_position(moves)
    assert (diagram(position), last_move_cells(position)) == (letters, last)


def test_only_a_king_in_check_is_marked():
    assert checked_cell(CHESS.parse_position("startpos moves e4 f5")) is None
    assert checked_cell(CHESS.parse_position("startpos moves e4 f5 Qh5")) == 4
