import chess
import pytest

from azasync.errors import NotationError
from azasync.games.chess.notation import parse_fen, parse_move

BUSY = "r3k2r/1P6/8/8/2p5/1P1B4/4P3/R3K1NR w KQkq - 0 1"


@pytest.mark.parametrize(
    ("typed", "uci"),
    [
        ("nf3", "g1f3"),
        ("Ng1-f3", "g1f3"),
        ("0-0-0", "e1c1"),
        ("o-o-o", "e1c1"),
        ("e2-e4", "e2e4"),
        ("E2E4", "e2e4"),
        ("b8=Q+", "b7b8q"),
        ("b8", "b7b8q"),
        ("bxa8n", "b7a8n"),
        ("bxc4", "b3c4"),
        ("Bxc4", "d3c4"),
    ],
)
def test_moves_as_people_type_them(typed, uci):
    assert parse_move(chess.Board(BUSY), typed).uci() == uci


@pytest.mark.parametrize("typed", ["e5", "0000", "", "--", "O-O", "Qd1"])
def test_illegal_moves_are_refused(typed):
    with pytest.raises(NotationError, match="not a legal move"):
        parse_move(chess.Board(BUSY), typed)


def test_an_ambiguous_move_names_its_readings():
    with pytest.raises(NotationError, match="Rad1 or Rhd1"):
        parse_move(chess.Board("4k3/8/8/8/8/8/4K3/R6R w - - 0 1"), "Rd1")


@pytest.mark.parametrize("text", ["4k3/8/8/8/8/8/8/4K2R w KQkq e6", ' "4k3/8/8/8/8/8/8/4K2R  w K - 0 0" '])
def test_positions_as_people_paste_them(text):
    assert parse_fen(text).fen() == "4k3/8/8/8/8/8/8/4K2R w K - 0 1"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("rnbqkbnr/qqqqqqqq/8/8/8/8/QQQQQQQQ/QNBQKBNR w - - 0 1", "promoted pieces"),
        ("8/8/8/8/8/8/8/K7 w", "no king"),
        ("k6R/8/8/8/8/8/8/K7 w", "not to move is in check"),
        ("k6P/8/8/8/8/8/8/K7 w", "first or last rank"),
        ("k7/8/8/8/8/8/8/K7", "whose move"),
        ("k7/8/8/8/8/8/8/KR6 w - - 0 99999999999999999999", "counter"),
        ("hello", "not a FEN"),
    ],
)
def test_impossible_positions_are_refused_with_the_reason(text, reason):
    with pytest.raises(NotationError, match=reason):
        parse_fen(text)
