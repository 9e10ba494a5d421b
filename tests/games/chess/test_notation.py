import chess
import pytest

from azasync import AzasyncError
from azasync.errors import NotationError
from azasync.games.chess.notation import parse_fen
from azasync.games.chess.san import parse_move
from tests.helpers import CHESS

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
        ("♘f3", "g1f3"),
        ("b8=♞", "b7b8n"),
        ("b8(N)", "b7b8n"),
        ("e2\u2013e4", "e2e4"),
        ("E4", "e2e4"),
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


@pytest.mark.parametrize("typed", ["Sf3", "Cf3", "Lxc4", "Tb1", "b8=D", "Кf3"])  # noqa: RUF001
def test_piece_letters_of_another_language_are_named(typed):
    with pytest.raises(NotationError, match="another language"):
        parse_move(chess.Board(BUSY), typed)


def test_a_capital_file_is_a_pawns_only_where_no_piece_can_be_meant():
    assert parse_move(chess.Board("4k3/8/8/8/3p4/2P5/8/4K3 w - - 0 1"), "Cxd4").uci() == "c3d4"
    with pytest.raises(NotationError, match="another language"):
        parse_move(chess.Board("4k3/8/8/8/3p4/2P2N2/8/4K3 w - - 0 1"), "Cxd4")


def test_every_chess960_start_keeps_its_rights_in_both_spellings():
    for number in range(960):
        board = chess.Board.from_chess960_pos(number)
        for fen in (board.fen(), board.shredder_fen()):
            assert parse_fen(fen).castling_rights == board.rooks


@pytest.mark.parametrize("placement", ["1r2k1r1/5pp1/8/8/8/8/8/1R2K1R1", "r4k1r/5pp1/8/8/8/8/8/R4K1R"])
def test_rights_that_all_hold_in_chess960_are_kept_unless_the_game_is_known_to_be_ordinary(placement):
    position = CHESS.parse_position(f"{placement} w KQkq - 0 9")
    assert {"O-O", "O-O-O"} <= {CHESS.action_label(position.state, action) for action in position.legal_actions}
    assert (CHESS.parse_position(CHESS.position_name(position)).state == position.state).all()
    assert not parse_fen(f"{placement} w KQkq - 0 9", is_chess960=False).castling_rights


@pytest.mark.parametrize(
    ("placement", "kept"),
    [
        ("r3k2r/8/8/8/8/8/8/R3K1R1", "Qkq"),
        ("r4rk1/8/8/8/8/8/8/R4RK1", "-"),
        ("r3k2r/8/8/8/8/8/8/R4K1R", "kq"),
        ("rnbqkbnr/pppppppp/8/8/8/5N2/PPPPPPPP/RNBQKBR1", "Qkq"),
    ],
)
def test_stale_ordinary_rights_are_dropped(placement, kept):
    assert parse_fen(f"{placement} w KQkq - 0 9").castling_xfen() == kept


def test_a_move_or_a_position_that_is_not_text_is_refused():
    for parse in (CHESS.parse_position, lambda text: CHESS.parse_action(CHESS.initial_state(), text)):
        with pytest.raises(AzasyncError, match="must be text, not 5"):
            parse(5)
