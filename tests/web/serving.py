"""Small runs on disk, a server in a thread, and a browser tab, for the tests of the page."""

import asyncio
import dataclasses
import threading
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect

from azasync.games.position import Position
from azasync.nets.net import Provenance
from azasync.runs.store.folder import RunFolder
from azasync.runs.store.journal import open_journal
from azasync.runs.store.samples import SampleKeeper
from azasync.selfplay.examples import GameRecord
from azasync.web.address import address_of, listen
from azasync.web.server import serve
from azasync.web.source import Source
from tests.helpers import random_net

PATIENCE_MS = 120_000  # Kernels may have to be compiled.


def random_game(game, number, most_plies=12):
    rng, position = np.random.default_rng(number), Position.start(game)
    actions = []
    while position.result is None and len(actions) < most_plies:
        actions.append(int(rng.choice(position.legal_actions)))
        position = position.play(actions[-1])
    result = position.result and int(np.sign(position.first_players(position.result)))
    return GameRecord(number, None, result, actions)


def add_stage(folder, net, seconds):
    """Write what a trainer would have written by then: a net, a round and four games."""
    counters = {"seconds": seconds, "games": 100 * seconds, "positions": 1000 * seconds, "steps": seconds}
    folder.store(dataclasses.replace(net, provenance=Provenance(**counters, config=net.provenance.config)))
    games = [random_game(net.game, 10 * seconds + index) for index in range(4)]
    SampleKeeper(folder.games, seconds).offer(games, seconds)
    figures = {"policy_loss": 2.0, "value_loss": 0.7, "simulations_per_second": 9e4, "game_length": 12}
    figures |= {"first_player_wins": 0.4, "draws": 0.2, "second_player_wins": 0.3, "cut_off": 0.1}
    with open_journal(folder) as journal:
        journal.write("round", counters, figures)


def says(folder, state):
    """As a trainer would, just now."""
    folder.state.write_text(state)


def finished_run(path, game, final_net=None):
    """A run with a random net after 1 s, and `final_net` after 60 s."""
    folder = RunFolder(path)
    add_stage(folder, random_net(game), 1)
    add_stage(folder, final_net or random_net(game, seed=1), 60)
    with open_journal(folder) as journal:
        journal.write("stop", {"seconds": 60, "positions": 0}, {})
    return folder


@contextmanager
def serving(game, folder, port=0):
    """Gives the page's address."""
    listener, loop, stop = listen(port), asyncio.new_event_loop(), asyncio.Event()
    thread = threading.Thread(target=loop.run_until_complete, args=(serve(Source(game, folder), listener, stop),))
    address = address_of(listener)
    thread.start()
    try:
        yield address
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
        loop.close()


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def go_to(tab, view):
    """Follow a link of the header. A click returns before the page has changed its view."""
    link = tab.get_by_role("link", name=view, exact=True)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")


def type_position(tab, text):
    tab.get_by_label("Position", exact=True).fill(text)
    press(tab, "Set")


def square(name):
    return 8 * (8 - int(name[1])) + "abcdefgh".index(name[0])


def point_of(tab, cell):
    """The middle of a cell of the first board, counted from the top left of the screen."""
    board = tab.locator(".movable > svg").first
    box, (_, _, columns, rows) = board.bounding_box(), map(int, board.get_attribute("viewBox").split())
    row, column = divmod(cell, columns)
    return box["x"] + box["width"] * (column + 0.5) / columns, box["y"] + box["height"] * (row + 0.5) / rows


def await_moves(tab):
    expect(tab.locator(".movable[data-moves]:not([data-moves='0'])").first).to_be_visible()


def click_cells(tab, *cells):
    await_moves(tab)
    for cell in cells:
        tab.mouse.click(*point_of(tab, cell))


def cells_shown(tab):
    return tab.locator(".movable").first.get_attribute("data-cells")


def downloaded(tab, button):
    with tab.expect_download() as download:
        press(tab, button)
    return download.value.path().read_text()
