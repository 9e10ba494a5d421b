"""Games that draw themselves, in a real browser."""

from hex import Hex
from kalah import Kalah
from playwright.sync_api import expect

from azasync.games.pictures.diagram import cells_of
from azasync.web.boards import Line, describe, film
from tests.web.serving import cells_shown, finished_run, press, type_position

KALAH = Kalah()


def click_on(tab, position, name):
    """Click the cell that plays a move, wherever the page has put it."""
    action = position.game.parse_action(position.state, name)
    places = [cell.action for cell in cells_of(position) if not cell.is_label]
    expect(tab.locator(".movable[data-moves]:not([data-moves='0'])")).to_be_visible()
    box = tab.locator(".movable .place").nth(places.index(action)).bounding_box()
    tab.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def counts_shown(tab):
    return sorted(map(int, tab.locator(".movable .pieces text:not(.label)").all_text_contents()))


def test_kalah_lets_either_side_move_again_with_no_pass(open_view, tmp_path):
    tab = open_view(KALAH, finished_run(tmp_path, KALAH), "play")
    tab.get_by_label("Level").select_option("beginner")
    click_on(tab, KALAH.parse_position(""), "3")
    expect(tab.locator(".move")).to_have_text(["3"])
    expect(tab.locator(".status")).to_have_text("Your move, as South")
    assert counts_shown(tab) == [0, 0, 1, *[4] * 8, 5, 5, 5]
    click_on(tab, KALAH.parse_position("3"), "6")
    expect(tab.locator(".move")).to_have_count(2)
    expect(tab.locator(".move").first).to_have_text("3 6")
    expect(tab.locator(".status")).to_have_text("Your move, as South")
    press(tab, "Undo")
    expect(tab.locator(".move")).to_have_text(["3"])

    type_position(tab, "1")
    expect(tab.locator(".status")).to_have_text("Your move, as North")
    press(tab, "Flip")
    click_on(tab, KALAH.parse_position("1"), "3")
    expect(tab.locator(".move")).to_have_text(["1", "3"])
    expect(tab.locator(".status")).to_have_text("Your move, as North")
    expect(tab.locator(".other-moves button")).to_have_count(0)


def test_the_second_player_of_hex_gets_the_cell_that_was_clicked(open_view, tmp_path):
    game = Hex(4)
    tab = open_view(game, finished_run(tmp_path, game), "play")
    tab.get_by_label("Level").select_option("beginner")
    type_position(tab, "b1")
    expect(tab.locator(".status")).to_have_text("Your move, as White")
    click_on(tab, game.parse_position("b1"), "d2")
    expect(tab.locator(".move")).to_have_count(3)
    expect(tab.locator(".move").nth(1)).to_have_text("d2")
    assert (cells_shown(tab)[1], cells_shown(tab)[7]) == ("x", "o")
    expect(tab.locator(".movable .last rect")).to_have_count(1)


def test_moves_in_a_row_share_a_label():
    actions = 2, 5
    end = Line(actions=actions).position(KALAH)
    assert describe(end)["line"]["actions"] == film(end)["actions"] == [2, 5]
    assert len(film(end)["pictures"]) == 3 and describe(end)["played"] == ["3 6"]
