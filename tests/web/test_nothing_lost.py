"""The page keeps a person's work, a refused action changes nothing, and what it says of a run is so."""

import dataclasses
import os
import re
import shutil
import time
from pathlib import Path

from playwright.sync_api import expect

from azasync.nets.net import Provenance
from azasync.runs.store.folder import RunFolder
from azasync.runs.store.samples import SampleKeeper
from azasync.web.source import Source, Trainer
from tests.helpers import CHESS, CONNECT4, TICTACTOE, random_net
from tests.web.serving import (
    add_stage,
    await_moves,
    cells_shown,
    click_cells,
    finished_run,
    go_to,
    point_of,
    press,
    random_game,
    says,
    serving,
    square,
    type_position,
)
from tests.web.test_play import wait_for_turn


def test_a_new_game_can_be_undone_and_so_can_a_resignation(open_view):
    tab = open_view(CONNECT4, None, "play")
    click_cells(tab, 3)
    wait_for_turn(tab, 2)
    game = cells_shown(tab)
    type_position(tab, " ")
    expect(tab.locator(".position .problem")).to_contain_text("Type something first")
    for side, plies in ("Yellow", 1), ("Red", 0):
        press(tab, f"Play as {side}")
        wait_for_turn(tab, plies)
    expect(tab.locator(".position .problem")).to_be_hidden()
    tab.reload()
    press(tab, "Back to the last game")
    wait_for_turn(tab, 2)
    press(tab, "Resign")
    expect(tab.locator(".status")).to_contain_text("you resigned")
    press(tab, "Undo")
    wait_for_turn(tab, 2)
    assert cells_shown(tab) == game


def test_a_bad_paste_and_a_reload_leave_the_review_where_it_was(open_view):
    tab = open_view(CHESS, None, "review")
    paste = tab.get_by_label("PGN", exact=True)
    paste.fill("1. f3 e5 2. g4 Qh4# 0-1")
    press(tab, "Review")
    press(tab, "g4??")
    expect(tab.locator(".summary")).to_contain_text("Accuracy")
    paste.fill("1. Ke5")
    press(tab, "Review")
    expect(tab.locator(".problem", has_text="not a legal move")).to_be_visible()
    expect(tab.locator(".status")).to_have_text("g4 is a blunder")
    tab.reload()
    expect(tab.locator(".status")).to_have_text("g4 is a blunder")


def test_search_and_learnt_outlast_a_reload_and_take_moves_with_their_result(open_view):
    tab = open_view(CHESS, None, "search")
    type_position(tab, "1. e4 Ke5")
    expect(tab.locator(".position .problem")).to_be_visible()
    press(tab, "Start")
    expect(tab.locator(".position .problem")).to_be_hidden()
    expect(tab.get_by_label("Position", exact=True)).not_to_have_value("1. e4 Ke5")
    type_position(tab, "1. e4 c5 1/2-1/2")
    expect(tab.locator("tbody")).to_contain_text("Bb5")
    press(tab, "+10")
    expect(tab.locator(".count")).to_have_text("10 simulations")
    board = cells_shown(tab)
    tab.reload()
    expect(tab.locator(".count")).to_have_text("10 simulations")
    assert cells_shown(tab) == board
    go_to(tab, "What it has learnt")
    type_position(tab, "e4 c5 1-0")
    expect(tab.locator(".movable").first).to_have_attribute("data-cells", board)
    tab.reload()
    expect(tab.locator(".movable").first).to_have_attribute("data-cells", board)


def test_a_late_answer_does_not_replace_what_has_been_typed_since(open_view):
    tab = open_view(CHESS, None, "search")
    box = tab.get_by_label("Position", exact=True)
    expect(tab.locator("tbody tr")).to_have_count(20)
    box.fill("1. e4 c5")
    box.evaluate("box => { box.form.requestSubmit(); box.value = '1. d4'; box.dispatchEvent(new Event('input')); }")
    expect(tab.locator("tbody")).to_contain_text("Bb5")
    expect(box).to_have_value("1. d4")


def test_typing_replaces_a_position_that_has_come_into_the_box_meanwhile(open_view):
    tab = open_view(CHESS, None, "search")
    box = tab.get_by_label("Position", exact=True)
    expect(tab.locator("tbody tr")).to_have_count(20)
    box.fill("1. e4 c5")
    box.press("Enter")
    expect(tab.locator("tbody")).to_contain_text("Bb5")
    tab.keyboard.type("1. d4")
    expect(box).to_have_value("1. d4")


def test_a_refused_setting_and_a_stopped_server_change_nothing(open_tab):
    with serving(CHESS, None) as address:
        tab = open_tab(f"{address}#search")
        expect(tab.locator("tbody tr")).to_have_count(20)
        tab.get_by_label("c_puct").fill("-1")
        tab.keyboard.press("Enter")
        expect(tab.locator(".growth .problem")).to_contain_text("must be a number from 0.1 to 100")
        expect(tab.get_by_label("c_puct")).to_have_value("0.86")
        tab.locator("tbody tr", has_text="e4").click()
        expect(tab.locator(".under-board")).to_contain_text("Black to move")
        tab.mouse.move(0, 0)
        board = cells_shown(tab)
    expect(tab.locator("#trouble")).to_contain_text("stopped")
    for _ in range(2):
        click_cells(tab, square("e7"), square("e5"))
        expect(tab.locator(".runner .problem")).to_contain_text("nothing was changed")
        assert cells_shown(tab) == board
    with serving(CHESS, None, port=int(address.split(":")[-1].strip("/"))):
        expect(tab.locator("#trouble")).to_be_hidden()
        press(tab, "+10")
        expect(tab.locator(".count")).to_have_text("10 simulations")
        assert cells_shown(tab) == board
        tab.close()


def test_a_double_click_plays_one_move(open_view):
    tab = open_view(CONNECT4, None, "search")
    for discs, place in enumerate([lambda: point_of(tab, 3), lambda: corner_of(tab.locator("tbody tr").first)], 1):
        expect(tab.locator("tbody tr")).to_have_count(7)
        tab.mouse.move(*place())
        for count in 1, 2:
            tab.mouse.down(click_count=count)
            tab.mouse.up(click_count=count)
            expect(tab.get_by_label("Position", exact=True)).to_have_value(re.compile(f"^.{{{discs}}}$"))
            await_moves(tab)
        press(tab, "+10")
        expect(tab.locator(".count")).to_have_text("10 simulations")
        assert cells_shown(tab).count(".") == 42 - discs


def corner_of(locator):
    box = locator.bounding_box()
    return box["x"] + 5, box["y"] + 5


def test_the_page_finds_a_run_that_begins_later_and_switches_between_games(open_view):
    tab = open_view(CHESS, None, "watch")
    expect(tab.get_by_text("There is no run yet")).to_be_visible()
    finished_run(Path("runs/connect4"), CONNECT4)
    expect(tab.locator(".game-board[data-seconds]")).to_have_count(4)
    tab.get_by_label("Run or game").select_option(label="tictactoe, bundled")
    expect(tab).to_have_title("azasync: Tic-tac-toe")
    tab.get_by_label("Run or game").select_option(label="chess, bundled")
    expect(tab.locator("code")).to_have_text("azasync train chess --watch")


def test_after_a_fresh_start_no_old_game_plays_and_a_resigned_game_says_so(open_view, tmp_path):
    folder = finished_run(tmp_path / "run", TICTACTOE)
    tab = open_view(TICTACTOE, folder, "watch")
    expect(tab.locator(".game-board[data-seconds='60']")).to_have_count(4)
    new = RunFolder(tmp_path / "new")
    add_stage(new, random_net(TICTACTOE), 70)
    new.games.unlink()
    SampleKeeper(new.games, 70).offer([random_game(TICTACTOE, 0, 1)._replace(result=1, is_resigned=True)], 70)
    folder.set_aside()
    shutil.copytree(new.path, folder.path, dirs_exist_ok=True)
    expect(tab.locator(".game-board[data-seconds='70']")).to_contain_text("X wins: resignation")
    expect(tab.locator(".game-board[data-seconds='60']")).to_have_count(0)


def test_a_taught_net_is_not_called_untrained_or_untold(open_view, tmp_path):
    folder = RunFolder(tmp_path)
    for seconds in 0, 5:
        past = Provenance(seconds=seconds, inherited_steps=9, outside_sources=("a.pgn",))
        folder.store(dataclasses.replace(random_net(CHESS), provenance=past))
    tab = open_view(CHESS, folder, "learnt")
    expect(tab.locator(".learnt")).to_contain_text("It has learnt from others' games")
    expect(tab.get_by_label("Earlier").locator("option:checked")).to_contain_text("The net that it started from")


def test_a_runs_state_is_what_its_trainer_last_said_unless_that_was_killed(tmp_path):
    folder = finished_run(tmp_path, TICTACTOE)
    source = Source(TICTACTOE, folder)
    assert source.state() == "finished"
    awaited = Source(TICTACTOE, folder, trainer=Trainer(time.time() - 1, is_fresh=True))
    assert (awaited.state(), awaited.samples(), awaited.saved_nets()) == ("starting", [], [])
    for state in "stopped", "training":
        says(folder, state)
        assert source.state() == awaited.state() == state
    os.utime(folder.state, (time.time() - 6,) * 2)
    assert source.state() == "interrupted" and not source.is_training()
