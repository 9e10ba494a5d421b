"""The Review view, in a real browser."""

import io
import re

import chess.pgn
import pytest
from playwright.sync_api import expect

from azasync.levels.ratings import HIGHEST_ELO
from tests.helpers import CHESS, TICTACTOE
from tests.web.serving import click_cells, downloaded, press, square, type_position

TWO_GAMES = '[White "<b>Réti</b>"]\n\n1. e4 {Mine} e5 2. Nf3 Qh4 3. Nxh4 1-0\n\n[White "Cy"]\n\n1. e4 Ke5 *\n'


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr("azasync.review.search.FAST_NET_SIMULATIONS", 200)


def piece_on(tab, name):
    return tab.locator(".review .board").get_attribute("data-cells")[square(name)]


def test_a_file_is_stepped_through_with_its_errors_and_saved(open_view):
    tab = open_view(CHESS, None, "review", width=400)
    file = {"name": "two.pgn", "mimeType": "text/plain", "buffer": TWO_GAMES.encode("latin-1")}
    tab.get_by_label("PGN file").set_input_files(file)
    expect(tab.locator(".review .problem")).to_contain_text("not in UTF-8: choose its encoding")
    tab.get_by_label("The file's encoding").select_option("windows-1252")
    expect(tab.locator(".summary thead th")).to_have_text(["<b>Réti</b>", "Black"])
    expect(tab.locator(".summary tr", has_text="Blunders").locator("td")).to_have_text(["0", "1"])
    expect(tab.locator(".review-graph .blunder")).to_have_count(1)
    press(tab, "Qh4??")
    expect(tab.locator(".status")).to_have_text("Qh4 is a blunder")
    expect(tab.locator(".remark")).to_contain_text("It loses the queen to Nxh4")
    assert piece_on(tab, "h4") == "q" and tab.locator(".marks .best").count() == 1
    tab.locator(".better button").first.click()
    assert piece_on(tab, "h4") == "."
    tab.keyboard.press("ArrowRight")
    expect(tab.locator(".status")).to_have_text("Nxh4 is the best move")
    assert tab.evaluate("document.documentElement.scrollWidth") == 400
    game = chess.pgn.read_game(io.StringIO(downloaded(tab, "PGN")))
    assert game.next().comments[0] == "Mine" and list(game.mainline())[3].nags == {chess.pgn.NAG_BLUNDER}

    tab.get_by_role("combobox", name=re.compile("^Game")).select_option(index=1)
    expect(tab.locator(".review .problem")).to_contain_text("'Ke5' is not a legal move")
    tab.get_by_label("PGN", exact=True).fill("1. f3 e5 2. g4 Qh4#")
    press(tab, "Review")
    expect(tab.locator(".move.blunder").last).to_have_text("g4??")
    tab.get_by_label("PGN file").set_input_files({**file, "buffer": b"1. e4 *\n" * 200_000})
    expect(tab.locator(".review .problem")).to_contain_text("up to 800 KB")
    tab.reload()
    expect(tab.locator(".move.blunder").last).to_have_text("g4??")


def test_the_game_just_played_is_reviewed_in_chess(open_view):
    tab = open_view(CHESS, None, "play")
    expect(tab.get_by_label("Level").locator("option").last).to_have_text(f"Best ({HIGHEST_ELO})")
    type_position(tab, "7k/8/6K1/8/8/8/8/5Q2 w")
    expect(tab.locator(".value-bar span")).to_have_text("#1")
    click_cells(tab, square("f1"), square("f7"))
    expect(tab.locator(".status")).to_have_text("It is a draw: stalemate.")
    press(tab, "Review")
    expect(tab.locator(".summary thead th")).to_have_text(["Human", "azasync bundled"])
    press(tab, "Next error")
    expect(tab.locator(".better button")).to_have_text(["Qf8#"])


def test_the_game_just_played_is_reviewed_in_another_game(open_view):
    tab = open_view(TICTACTOE, None, "play")
    expect(tab.get_by_label("Level").locator("option").last).to_have_text("Best")
    type_position(tab, "15243")
    expect(tab.locator(".status")).to_have_class("status over")
    press(tab, "Review")
    expect(tab.locator(".summary thead th")).to_have_text(["X", "O"])
    expect(tab.locator(".move.blunder")).to_have_text("4??")
