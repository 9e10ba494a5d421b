"""The page says what is so, and drops no action. In a real browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from azasync import AzasyncError
from azasync.runs.store.folder import RunFolder
from tests.helpers import CHESS, CONNECT4, TICTACTOE, random_net
from tests.web.serving import add_stage, cells_shown, click_cells, finished_run, press, says, serving, type_position

#: Holds back all answers of the server, until `release()` is called.
HOLD_ANSWERS = """() => {
  const send = WebSocket.prototype.send, held = [];
  WebSocket.prototype.send = function (text) { held.push([this, text]); };
  window.release = () => { WebSocket.prototype.send = send; for (const [socket, text] of held) socket.send(text); };
}"""


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr("azasync.review.search.FAST_NET_SIMULATIONS", 200)


def test_a_dead_server_is_not_training(open_tab, tmp_path, monkeypatch):
    monkeypatch.setattr("azasync.runs.store.state.SILENT_SECONDS", 999)
    folder = finished_run(tmp_path / "run", TICTACTOE)
    says(folder, "training")
    with serving(TICTACTOE, folder) as address:
        tab = open_tab(address)
        expect(tab.locator("#run-state")).to_have_text("training")
    expect(tab.locator("#run-state")).to_have_text("not connected")


def test_a_page_with_no_run_sees_one_of_another_game_start_and_opens_it(open_view, monkeypatch):
    monkeypatch.setattr("azasync.runs.store.state.SILENT_SECONDS", 999)
    tab, folder = open_view(CHESS, None, "play"), RunFolder(Path("runs/connect4"))
    expect(tab.locator("#run-state")).to_have_text("no run yet")
    folder.path.mkdir(parents=True)
    says(folder, "starting")
    expect(tab.locator("#run-state")).to_have_text("runs/connect4 is starting")
    add_stage(folder, random_net(CONNECT4), 1)
    expect(tab.locator("body")).to_have_attribute("data-look", "connect4")


def test_a_renamed_run_is_gone_and_a_folder_that_is_reused_shows_its_new_game(open_view, tmp_path):
    tab = open_view(TICTACTOE, finished_run(tmp_path / "run", TICTACTOE), "watch")
    expect(tab.locator("#run-state")).to_have_text("finished")
    shutil.move(tmp_path / "run", tmp_path / "renamed")
    expect(tab.locator("#run-state")).to_have_text("gone")
    finished_run(tmp_path / "run", CONNECT4)
    expect(tab.locator("body")).to_have_attribute("data-look", "connect4")
    expect(tab.locator(".game-board[data-seconds='60']")).to_have_count(4)


def test_watch_has_a_whole_band_a_slider_that_keeps_to_games_and_a_save_that_can_fail(open_view, tmp_path, monkeypatch):
    def refuse(*_):
        raise AzasyncError("no room")

    monkeypatch.setattr("azasync.web.views.watch.game_text", refuse)
    tab = open_view(CHESS, finished_run(tmp_path, CHESS), "watch")
    expect(tab.locator(".chart[data-points='2']")).to_have_count(4)
    elo, low, high = tab.evaluate(
        "Chart.getChart(document.querySelector('canvas')).data.datasets.map(set => set.data[1].y)"
    )
    assert elo - low == pytest.approx(high - elo) and low < min(elo, 0)
    tab.get_by_label("Time of training").fill("400")
    tab.reload()
    expect(tab.locator(".watch h2").first).to_contain_text("Its games after 1 s")
    expect(tab.locator(".game-board[data-seconds='1']")).to_have_count(4)
    press(tab, "Save PGN")
    expect(tab.locator(".watch .problem")).to_have_text("The games were not saved: no room")


def test_then_and_now_shows_no_old_numbers_under_a_new_position(open_view, tmp_path, monkeypatch):
    tab = open_view(CONNECT4, finished_run(tmp_path, CONNECT4), "learnt")
    expect(tab.locator(".opinion .verdict")).to_have_count(2)

    def refuse(*_):
        raise AzasyncError("no net")

    monkeypatch.setattr("azasync.web.source.Source.evaluator", refuse)
    type_position(tab, "44")
    expect(tab.locator(".comparison .problem").first).to_have_text("No net")
    expect(tab.locator(".opinion .verdict")).to_have_count(0)


def test_a_setting_that_was_just_typed_goes_with_the_next_run(open_view):
    tab = open_view(TICTACTOE, None, "search")
    expect(tab.locator("tbody tr")).to_have_count(9)
    tab.evaluate(HOLD_ANSWERS)
    tab.get_by_label("c_puct").fill("7")
    press(tab, "+10")
    tab.evaluate("release()")
    expect(tab.locator(".count")).to_have_text("10 simulations")
    expect(tab.get_by_label("c_puct")).to_have_value("7")


def test_review_passes_a_bad_game_keeps_its_buttons_and_calls_a_mate_a_mate(open_view):
    tab = open_view(CHESS, None, "review")
    games = ["1. e4 *", "1. Ke2 *", "1. f3 e5 2. g4 Qh4# 0-1"]
    tab.get_by_label("PGN", exact=True).fill("\n\n".join(f'[White "{n}"]\n\n{game}' for n, game in enumerate(games)))
    press(tab, "Review")
    expect(tab.locator(".summary table")).to_be_visible()
    tab.locator(".review select").filter(has_text="Black").press("ArrowDown")
    expect(tab.locator(".review .problem").last).not_to_be_empty()
    tab.locator(".review select").filter(has_text="Black").press("ArrowDown")
    press(tab, "Qh4#")
    expect(tab.locator(".remark")).to_contain_text("Checkmate")
    expect(tab.locator(".review .value-bar")).to_have_text("0\u20131")
    press(tab, "g4??")
    better = tab.locator(".better button").first.element_handle()
    press(tab, "Flip")  # It draws the view again, as each move's review does when it comes in.
    assert better.evaluate("button => button.isConnected")


def test_a_double_click_undoes_one_move_and_earlier_games_are_reached_both_ways(open_view):
    tab, boards = open_view(CONNECT4, None, "play"), []
    for columns in ([0], [6], [0, 1]):
        tab.locator(".row.even button", has_text="Play as").first.click()
        expect(tab.locator(".move")).to_have_count(0)
        for moves, column in enumerate(columns, 1):
            click_cells(tab, column)
            expect(tab.locator(".move")).to_have_count(2 * moves)
        boards.append(cells_shown(tab))
    for name, board in (
        ("Back to the last game", 1),
        ("Back to the last game", 0),
        *[("On to the next game", n) for n in (1, 2)],
    ):
        press(tab, name)
        expect(tab.locator(".movable")).to_have_attribute("data-cells", boards[board])
    tab.get_by_role("button", name="Undo").dblclick(delay=200)
    expect(tab.locator(".status")).to_contain_text("Your move")
    expect(tab.locator(".move")).to_have_count(2)


@pytest.mark.parametrize("width", [910, 1000, 1110])
def test_no_column_of_learn_is_cut_off(open_view, width):
    tab = open_view(CHESS, None, "learn", width=width)
    expect(tab.locator(".learn .count")).to_have_text("0 steps")
    parts = tab.locator(".learn .card, .learn .move-table")
    assert parts.evaluate_all("parts => Math.max(...parts.map(part => part.scrollWidth - part.clientWidth))") <= 1
