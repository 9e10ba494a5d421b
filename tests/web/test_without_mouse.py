"""The page with touch, with the keyboard alone, and on a small screen."""

import pytest
from playwright.sync_api import expect

from tests.helpers import CHESS, CONNECT4, TICTACTOE
from tests.web.serving import (
    await_moves,
    cells_shown,
    click_cells,
    finished_run,
    go_to,
    point_of,
    press,
    square,
    type_position,
)

PROMOTION = "7k/P7/6K1/8/8/8/8/8 w"


def tab_to(tab, selector):
    """Press Tab until that has the focus."""
    for _ in range(80):
        if tab.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        tab.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {selector}")


def keys(tab, text):
    for key in text.split():
        tab.keyboard.press({"<": "ArrowLeft", ">": "ArrowRight", "^": "ArrowUp", "v": "ArrowDown"}.get(key, key))


def test_taps_move_and_promote(open_view):
    tab = open_view(CHESS, None, "play", width=400, has_touch=True, is_mobile=True)
    type_position(tab, PROMOTION)
    expect(tab.locator(".movable")).to_have_attribute("data-moves", "10")
    tab.locator(".movable").scroll_into_view_if_needed()
    for name in "a7", "a8":
        tab.touchscreen.tap(*point_of(tab, square(name)))
    tab.get_by_role("button", name="a8=R#").tap()
    expect(tab.locator(".status")).to_have_text("You win: checkmate.")


def test_the_keyboard_moves_and_promotes(open_view):
    tab = open_view(CHESS, None, "play")
    await_moves(tab)
    tab_to(tab, "[aria-label=Position]")
    tab.keyboard.type(f"{PROMOTION}\n")
    expect(tab.locator(".movable")).to_have_attribute("data-moves", "10")
    tab_to(tab, ".movable > svg")
    keys(tab, "< < < < ^ ^ ^ Enter ^ Enter Escape v Enter ^ Enter Tab Enter")
    expect(tab.locator(".move")).to_have_text("a8=R#")


@pytest.mark.parametrize("selector", ["tbody tr", ".node"])
def test_the_keyboard_reaches_rows_and_nodes(open_view, selector):
    tab = open_view(CONNECT4, None, "search")
    expect(tab.locator("tbody tr")).to_have_count(7)
    tab_to(tab, selector)
    keys(tab, "Enter")
    expect(tab.locator(".under-board")).to_contain_text("Yellow to move")


def test_after_a_game_is_picked_the_arrow_key_steps_through_it(open_view):
    tab = open_view(CHESS, None, "review")
    tab.get_by_label("PGN", exact=True).fill('[Date "2024.05.??"]\n1. e4 *\n\n1. d4 d5 *\n\n1. c4 *')
    press(tab, "Review")
    games = tab.locator(".panel select:visible").first
    expect(games.locator("option").first).to_have_text("1. White - Black, 2024.05, *")
    tab_to(tab, ".panel select")
    keys(tab, "v")
    expect(tab.locator(".move-list button")).to_have_text(["d4", "d5"])
    keys(tab, "> >")
    expect(tab.locator(".move.latest")).to_have_text("d5")
    assert games.evaluate("select => select.selectedIndex") == 1


def test_the_king_castles_by_being_dragged_onto_its_rook(open_view):
    tab = open_view(CHESS, None, "search")
    type_position(tab, "4k3/8/8/8/8/8/8/R3K2R w KQ")
    expect(tab.locator("tbody")).to_contain_text("O-O-O")
    tab.mouse.move(*point_of(tab, square("e1")))
    tab.mouse.down()
    tab.mouse.move(*point_of(tab, square("a1")), steps=3)
    tab.mouse.up()
    assert cells_shown(tab)[56:] == "..KR...R"


def test_the_winning_four_stand_out(open_view):
    tab = open_view(CONNECT4, None, "search")
    type_position(tab, "121212")
    expect(tab.locator(".pieces > g")).to_have_count(6)
    click_cells(tab, 0)
    expect(tab.locator(".pieces .won .disc.x")).to_have_count(4)


def test_boards_stand_apart_labels_differ_and_settings_stay_in_their_card(open_view, tmp_path):
    tab = open_view(TICTACTOE, finished_run(tmp_path, TICTACTOE), "watch", width=1366, height=650)
    expect(tab.locator(".chart[data-points='2']")).to_have_count(4)
    tiles = [tile.bounding_box() for tile in tab.locator(".tile").all()]
    assert tiles[9]["x"] - tiles[2]["x"] > tiles[2]["width"] + 30
    labels = tab.evaluate("""() => Object.values(Chart.instances).flatMap((chart) => {
        chart.data.datasets.forEach((curve) => curve.data.forEach((point, index) => (point.y += index / 1000)));
        chart.update();
        return Object.values(chart.scales).map((axis) => axis.ticks.map((tick) => tick.label));
    })""")
    assert all(len(set(axis)) == len(axis) > 1 for axis in labels)
    go_to(tab, "Search")
    expect(tab.locator("tbody tr")).to_have_count(9)
    card = tab.locator(".growth").bounding_box()
    for part in ".settings:not(.gumbel)", ".whole-tree figcaption", ".tree":
        box = tab.locator(part).bounding_box()
        assert card["y"] <= box["y"] <= box["y"] + box["height"] <= card["y"] + card["height"]
