"""The Learn view, and Gumbel search in the Search view, in a real browser."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import azasync
from azasync.inference.queue import InferenceQueue
from azasync.nets.function import FunctionEvaluator
from azasync.presets import config_of
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.support.machine import run
from azasync.training.learner import Learner
from azasync.training.replay import Replay
from azasync.web.source import Source
from tests.helpers import CHESS, CONNECT4, TICTACTOE
from tests.web.serving import finished_run, press, type_position


def number_in(locator):
    return float(locator.inner_text().replace("\u2212", "-").rstrip("%"))


def example_and_losses(net, number, ply):
    """By the path of training: self-play, replay and the learner."""
    config = config_of(net)

    async def play():
        async with InferenceQueue(net.game, net.evaluator()) as queue:
            return await SelfPlay(net.game, config, queue.expand).play(number, new_tree(net.game, config))

    replay, learner = Replay(net.game, config), Learner(net.game, config)
    replay.add([run(play())])
    example = replay.ring.at(np.array([ply]))
    learner.start_from(net.weights)
    return example, learner.find_gradients(example)


@pytest.mark.parametrize("game", [CHESS, CONNECT4, TICTACTOE], ids=lambda game: game.name)
def test_the_targets_and_losses_are_those_of_replay_and_the_learner(open_view, tmp_path, game):
    folder = finished_run(tmp_path / "run", game, azasync.load_net("bundled", game))
    files = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    tab = open_view(game, folder, "learn")
    expect(tab.locator(".policy-loss")).to_be_visible()
    tab.get_by_label("Ply", exact=True).fill("1")
    expect(tab.locator(".turn")).to_contain_text("position 2 of")
    number = int(re.search(r"\d+", tab.locator(".turn").inner_text().replace(",", ""))[0]) - 1
    example, losses = example_and_losses(azasync.load_net(folder.path), number, 1)
    for action, weight in zip(example.actions[0], example.weights[0], strict=True):
        if weight:
            shown = number_in(tab.locator(f"[data-action='{action}'] .visits"))
            assert shown == pytest.approx(100 * (weight / example.weights[0].sum()), abs=0.051)
    target = number_in(tab.locator(".value-target b"))
    parts = [number_in(tab.locator(".value tbody tr").nth(row).locator("td").last) for row in range(3)]
    assert sum(parts) == pytest.approx(target, abs=0.0021)
    assert target == pytest.approx(example.values[0], abs=0.00051)
    assert number_in(tab.locator(".policy-loss")) == pytest.approx(losses.policy, abs=0.000051)
    assert number_in(tab.locator(".total-loss")) == pytest.approx(losses.policy + 4 * losses.value, abs=0.0001)
    assert tab.locator(".features li").count() > 0

    other = tab.locator("div.other").inner_text()
    press(tab, "+10")
    expect(tab.locator(".count")).to_have_text("10 steps")
    after = number_in(tab.locator(".total-loss"))
    assert after < losses.policy + 4 * losses.value and tab.locator("div.other").inner_text() != other
    tab.reload()
    expect(tab.locator(".count")).to_have_text("10 steps")
    assert files == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}


def test_gumbel_search_shows_its_noise_its_candidates_and_each_halving(open_view):
    tab = open_view(CHESS, None, "search")
    expect(tab.locator("tbody tr")).to_have_count(20)
    tab.get_by_role("combobox", name="Search").select_option("gumbel")
    expect(tab.get_by_label("Budget")).to_have_value("80")
    tab.get_by_label("Budget").fill("32")
    tab.get_by_label("Budget").blur()
    expect(tab.locator(".choices li")).to_contain_text("Its rounds have 16, 8, 4, 4 moves")
    for simulations, left in (16, 8), (24, 4):
        press(tab, "Finish the round")
        expect(tab.locator(".count")).to_have_text(f"{simulations} simulations")
        expect(tab.locator("tbody tr:not(.out)")).to_have_count(left)
    expect(tab.locator(".choices li").nth(1)).to_contain_text(re.compile(r"Round 2 keeps (\S+ \S+ ){4}and drops"))
    before = tab.locator("tbody tr").all_inner_texts()
    press(tab, "New noise")
    expect(tab.locator(".count")).to_have_text("0 simulations")
    assert tab.locator("tbody tr").all_inner_texts() != before


def test_the_search_shows_ties(open_view):
    tab = open_view(TICTACTOE, None, "search")
    press(tab, "The docs' example")
    expect(tab.locator("td.next")).to_have_count(5)
    press(tab, "Run 1 simulation")
    expect(tab.locator(".choices li")).to_contain_text("3 +0.300 (Q 0.000 + 0.300), first of 5 equals")


def test_a_win_that_the_papers_rule_has_not_visited_is_explained(open_view, monkeypatch):
    blind_to_cell_3 = [1, 1, 1e-9, 1, 1, 1, 1, 1, 1]
    monkeypatch.setattr(Source, "evaluator", lambda *_: FunctionEvaluator(TICTACTOE, lambda _: (blind_to_cell_3, 0.0)))
    tab = open_view(TICTACTOE, None, "search")
    type_position(tab, "1428")
    expect(tab.locator("tbody tr")).to_have_count(5)
    press(tab, "+10")
    expect(tab.locator(".choices li").first).to_contain_text("3 wins at once, but has no visit")
