"""The Play view, in a real browser."""

import io
import re

import chess.pgn
import pytest
from othello import Othello
from playwright.sync_api import expect

from azasync.games.position import Position
from tests.helpers import CHESS, CONNECT4, TICTACTOE
from tests.web.serving import (
    cells_shown,
    click_cells,
    downloaded,
    finished_run,
    point_of,
    press,
    random_game,
    square,
    type_position,
)


def wait_for_turn(tab, plies):
    expect(tab.locator(".move")).to_have_count(plies)
    expect(tab.locator(".status")).to_contain_text("Your move")


def test_chess_takes_clicks_drags_and_undo_and_outlasts_a_reload(open_view):
    tab = open_view(CHESS, None, "play")
    click_cells(tab, square("g1"))
    expect(tab.locator(".choices .target")).to_have_count(2)
    click_cells(tab, square("g4"))  # No move of the knight's.
    assert cells_shown(tab)[square("g1")] == "N"
    click_cells(tab, square("g1"), square("f3"))
    assert cells_shown(tab)[square("f3")] == "N"  # Without waiting for the server.
    wait_for_turn(tab, 2)

    tab.mouse.move(*point_of(tab, square("e2")))
    tab.mouse.down()
    tab.mouse.move(*point_of(tab, square("e3")), steps=3)
    tab.mouse.up()
    wait_for_turn(tab, 4)
    expect(tab.locator(".move").nth(2)).to_have_text("e3")
    press(tab, "Undo")
    wait_for_turn(tab, 2)
    tab.reload()
    wait_for_turn(tab, 2)
    expect(tab.locator(".move").first).to_have_text("Nf3")


def test_chess_promotes_hints_flips_and_saves_a_pgn(open_view):
    tab = open_view(CHESS, None, "play")
    fen = "8/8/8/8/8/6k1/p7/7K b - - 0 40"
    type_position(tab, fen)
    expect(tab.locator(".status")).to_have_text("Your move, as Black")
    expect(tab.locator(".value-bar span")).to_have_text("#\u22121")
    click_cells(tab, 63 - square("a2"))  # Black sees the board from its own side.
    expect(tab.locator(".choices .target")).to_have_count(1)
    press(tab, "Flip")
    press(tab, "Hint")
    expect(tab.locator(".status")).to_have_text(re.compile("Hint: a1=[QR]#"))
    click_cells(tab, square("a2"), square("a1"))
    expect(tab.locator(".chooser button")).to_have_count(4)
    press(tab, "a1=R#")
    expect(tab.locator(".status")).to_have_text("You win: checkmate.")
    game = chess.pgn.read_game(io.StringIO(downloaded(tab, "PGN")))
    assert [game.headers[tag] for tag in ("FEN", "Black", "Result")] == [fen, "Human", "0-1"]
    assert game.next().san() == "a1=R#"


def test_connect4_has_either_side_any_saved_net_and_tabs_of_their_own(open_view, open_tab, tmp_path):
    tab = open_view(CONNECT4, finished_run(tmp_path, CONNECT4), "play")
    other = open_tab(tab.url)
    tab.get_by_label("Opponent").select_option(label="After 1 s")
    tab.get_by_label("Level").select_option("beginner")
    press(tab, "Play as Yellow")
    wait_for_turn(tab, 1)
    click_cells(other, 6)  # Anywhere in a column will do.
    wait_for_turn(other, 2)
    assert cells_shown(other)[41] == "x" and cells_shown(tab).count(".") == 41
    press(tab, "Resign")
    expect(tab.locator(".status")).to_have_text("You lose: you resigned.")
    wait_for_turn(other, 2)

    type_position(other, "121212")
    wait_for_turn(other, 6)
    click_cells(other, 0)
    expect(other.locator(".status")).to_have_text("You win.")


def test_tictactoe_punishes_careless_play(open_view):
    tab = open_view(TICTACTOE, None, "play")
    type_position(tab, "1529")  # X could win with cell 3.
    wait_for_turn(tab, 4)
    click_cells(tab, 3)
    wait_for_turn(tab, 6)
    click_cells(tab, cells_shown(tab).rindex("."))
    expect(tab.locator(".status")).to_have_text("You lose.")


@pytest.fixture
def before_a_pass():
    game = Othello()
    for number in range(100):
        position = Position.start(game)
        for action in random_game(game, number, 99).actions:
            if action == game.num_actions - 1:
                return position
            position = position.play(action)
    raise AssertionError("no game had a pass")


def test_a_game_of_ones_own_is_played_on_its_cells_and_passes_by_a_button(open_view, tmp_path, before_a_pass):
    game = before_a_pass.game
    tab = open_view(game, finished_run(tmp_path, game), "play")
    expect(tab.locator(".choices .target")).to_have_count(4)
    click_cells(tab, 8)
    wait_for_turn(tab, 2)
    expect(tab.locator(".move").first).to_have_text("c2")
    assert cells_shown(tab).count(".") == 30

    type_position(tab, game.position_name(before_a_pass))
    press(tab, "Play pass")
    expect(tab.locator(".move").nth(len(before_a_pass.history()) - 1)).to_have_text("pass")
