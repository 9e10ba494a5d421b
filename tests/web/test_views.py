"""Watch, Search and What it has learnt, in a real browser."""

import io
import math
import re

import chess.pgn
import pytest
from playwright.sync_api import expect

import azasync
from azasync.games.pictures.diagram import diagram
from azasync.runs.store.folder import RunFolder
from azasync.runs.store.samples import read_samples
from tests.helpers import CHESS, CONNECT4, ROOT, TICTACTOE, random_net
from tests.web.serving import (
    add_stage,
    cells_shown,
    click_cells,
    downloaded,
    finished_run,
    go_to,
    press,
    says,
    square,
    type_position,
)

both_games = pytest.mark.parametrize("game", [CHESS, CONNECT4], ids=lambda game: game.name)


def trained_run(path, game):
    return finished_run(path, game, azasync.load_net("bundled", game))


def table_shown(tab):
    """The numbers of each move, by its name."""
    rows = [text.replace("\u2212", "-").replace("%", "").split() for text in tab.locator("tbody tr").all_inner_texts()]
    return {name: [float(number.replace(",", "")) for number in numbers] for name, *numbers in rows}


def run_simulations(tab, button, total):
    press(tab, button)
    expect(tab.locator(".count")).to_have_text(re.compile(f"^{total:,} simulations?$"))


@both_games
def test_watch_plays_the_newest_games_and_the_slider_goes_back_to_the_first(open_view, tmp_path, game):
    folder = trained_run(tmp_path, game)
    tab = open_view(game, folder, "watch")
    expect(tab.locator(".game-board[data-seconds='60']")).to_have_count(4)
    expect(tab.locator(".counters")).to_contain_text("6,000")
    expect(tab.locator(".chart[data-points='2']")).to_have_count(4)
    assert tab.evaluate("Chart.getChart(document.querySelector('canvas')).data.datasets[0].data[1].y") > 100  # Elo.

    tab.get_by_label("Time of training").fill("0")
    expect(tab.locator(".game-board[data-seconds='1']")).to_have_count(4)
    seat = tab.locator(".game-board").first
    expect(seat).to_contain_text(re.compile("ply [1-5] "))
    press(tab, "Pause")
    number, ply = map(int, re.search(r"game (\d+)\s+ply (\d+)", seat.inner_text()).groups())
    sample = next(sample for sample in read_samples(folder.games) if sample.number == number - 1)
    cells = diagram(sample.end(game).history()[ply])
    expect(seat.locator(".board")).to_have_attribute("data-cells", cells)

    if game is CHESS:
        text = io.StringIO(downloaded(tab, "Save PGN"))
        saved = list(iter(lambda: chess.pgn.read_game(text), None))
        ends = [game.position_name(sample.end(game)) for sample in read_samples(folder.games)]
        assert [each.end().board().fen() for each in saved] == ends and len(ends) == 8

    seat.click()
    expect(tab.locator(".search .board")).to_have_attribute("data-cells", cells)


def test_a_run_that_is_empty_fills_while_the_page_is_open_and_its_name_stays_text(open_view, tmp_path):
    folder = RunFolder(tmp_path / "<img src=x>")
    tab = open_view(CONNECT4, folder, "watch")
    expect(tab.get_by_text("Waiting for the first games")).to_be_visible()
    expect(tab.locator("#run-name option:checked")).to_have_text(str(folder.path))
    add_stage(folder, random_net(CONNECT4), 5)
    says(folder, "training")
    expect(tab.locator("#run-state")).to_have_text("training")
    expect(tab.locator(".game-board[data-seconds='5']")).to_have_count(4)


def test_search_shows_the_numbers_of_the_textbook_for_the_worked_example(open_view):
    tab = open_view(TICTACTOE, None, "search")
    press(tab, "The docs' example")
    expect(tab.locator("tbody tr")).to_have_count(5)
    state, total = TICTACTOE.parse_position("1425").state, 0
    for count in (1, 1, 10, 1, 1, 10, 10, *[1] * 6):
        total += count
        run_simulations(tab, "+10" if count == 10 else "Run 1 simulation", total)
        root = azasync.textbook_search(TICTACTOE, state, lambda _: ([1] * 9, 0.0), total)
        shown = table_shown(tab)
        for action, child in root.children.items():
            explore = 1.5 * child.prior * math.sqrt(root.visits) / (1 + child.visits)
            numbers = [100 * child.prior, child.visits, child.value, explore, child.value + explore]
            assert shown[str(action + 1)] == pytest.approx(numbers, abs=0.00051)
        if total == 1:
            expect(tab.locator(".steps")).to_contain_text("the result is \u22121.00 for O")
            expect(tab.locator(".carried")).to_have_text("+1.00")
        if total == 14:
            expect(tab.locator(".steps")).to_contain_text("6 had the highest score (Q 0.00, plus 1.12 to explore)")
    assert {name: numbers[1] for name, numbers in shown.items()} == {"3": 36, "6": 1, "7": 1, "8": 1, "9": 1}


@pytest.mark.parametrize(
    ("game", "cells", "bad", "winning", "best"),
    [
        (CHESS, [square("e2"), square("e4")], "<b>8/8/8</b> w", "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6", "Qxf7#"),
        (CONNECT4, [3], "4 <b>9</b>", "414141", "4"),
    ],
    ids=["chess", "connect4"],
)
def test_search_grows_a_tree_from_a_played_or_typed_position(open_view, tmp_path, game, cells, bad, winning, best):
    tab = open_view(game, trained_run(tmp_path, game), "search")
    click_cells(tab, *cells)
    expect(tab.locator(".under-board")).to_contain_text(re.compile("(Black|Yellow) to move.*priors"))
    run_simulations(tab, "Run 1 simulation", 1)
    expect(tab.locator(".node")).to_have_count(1)
    run_simulations(tab, "+1,000", 1001)
    assert sum(numbers[1] for numbers in table_shown(tab).values()) == 1001
    assert tab.locator(".node").count() > 10 and tab.locator(".node.leaf").count() == 1
    assert tab.locator(".marks .mark").count() > 0

    before = cells_shown(tab)
    type_position(tab, bad)
    expect(tab.locator(".position .problem")).to_contain_text("<b>")
    assert cells_shown(tab) == before

    type_position(tab, winning)
    expect(tab.locator(".count")).to_have_text("0 simulations")
    run_simulations(tab, "+100", 100)
    assert next(iter(table_shown(tab))) == best
    tab.locator("tbody tr").first.click()
    expect(tab.locator(".count")).to_have_text("The game is over")


@both_games
def test_learnt_sets_an_early_net_beside_a_late_one(open_view, tmp_path, game):
    tab = open_view(game, trained_run(tmp_path, game), "learnt")
    early, late = tab.locator(".opinion").first, tab.locator(".opinion").last
    expect(late).to_contain_text(re.compile(rf"{'Nxh4' if game is CHESS else '4'}: (\d\d|100)%"))
    assert early.inner_text() != late.inner_text()
    expect(tab.locator(".openings .game-board")).to_have_count(4)
    expect(tab.locator(".chart[data-points='3']")).to_have_count(2 if game is CHESS else 1)
    if game is CHESS:
        pawn, knight, bishop, rook, queen = map(float, tab.locator(".piece-values b").all_inner_texts())
        assert 0 < pawn < min(knight, bishop) <= max(knight, bishop) < rook < queen == 9

    tab.get_by_label("Later").select_option(label="After 1 s")
    expect(late).to_have_text(early.text_content())
    before = cells_shown(tab)
    click_cells(tab, *([square("f3"), square("h4")] if game is CHESS else [0]))
    expect(tab.locator(".movable").last).not_to_have_attribute("data-cells", before)


def test_a_resnet_run_of_the_first_format_can_be_searched_and_played(open_view):
    folder = RunFolder(ROOT / "tests/fixtures/format-1/resnet")
    tab = open_view(azasync.load_net(folder.path).game, folder, "search")
    run_simulations(tab, "+10", 10)
    go_to(tab, "Play")
    tab.get_by_role("button", name="Play as").last.click()
    expect(tab.locator(".move")).to_have_count(1)


def test_an_old_run_without_games_opens_and_every_view_fits_a_phone(open_view, tmp_path):
    folder = finished_run(tmp_path, CHESS)
    folder.games.unlink()
    tab = open_view(CHESS, folder, "watch", width=400)
    ready = {
        "Watch": "text=has kept no games",
        "Search": "tbody tr",
        "Learn": ".policy-loss",
        "What it has learnt": ".game-board",
        "Play": "text=Your move",
    }
    for view, selector in ready.items():
        go_to(tab, view)
        expect(tab.locator(selector).first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth") == 400
