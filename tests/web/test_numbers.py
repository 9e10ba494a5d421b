"""Every number that Search and Learn show is self-play's, and follows from those beside it. In a real browser."""

import dataclasses
import math

import numpy as np
import pytest
from playwright.sync_api import expect

import azasync
from azasync import Position
from azasync.batch import wave_of
from azasync.inference.queue import InferenceQueue
from azasync.presets import config_of
from azasync.runs.store.folder import RunFolder
from azasync.selfplay.game import new_tree, self_play_search
from azasync.selfplay.plans import plan_game
from azasync.support.machine import run
from tests.helpers import CHESS, CONNECT4, TICTACTOE
from tests.small_games import Harvest, SmallPig
from tests.web.serving import add_stage, finished_run, go_to, press, says, type_position

SMALL_RESNET = {"n_blocks": 1, "n_channels": 8}
ROWS = "rows => rows.map(row => [...row.children].map(cell => cell.textContent))"


def number(text):
    return float(text.replace("\u2212", "-").rstrip("%"))


def own_net(game, **arguments):
    net = azasync.new_net(game, **arguments)
    return dataclasses.replace(net, provenance=net.provenance.model_copy(update={"games": 6000}))


def self_plays_choice(net, position):
    """The move and the policy target, by label, with the noise that the page starts with."""
    config = config_of(net)
    plan = plan_game(net.game, config, net.provenance.all_games)._replace(seed=0)

    async def choose():
        async with InferenceQueue(net.game, net.evaluator()) as queue:
            tree = new_tree(net.game, config)
            tree.set_root(await queue.expand(wave_of(position.state)), position.keys)
            return await self_play_search(net.game, config, plan).choose(tree, queue.expand, 0)

    choice, labels = run(choose()), [position.name_of(action, for_people=True) for action in position.legal_actions]
    return labels[choice.played], dict(zip(labels, 100 * choice.policy / choice.policy.sum(), strict=True))


def check_gumbel_search(tab, net, position):
    type_position(tab, position.game.position_name(position))
    expect(tab.locator(".count")).to_have_text("0 simulations")
    expect(tab.locator("tbody tr")).to_have_count(len(position.legal_actions))
    press(tab, "Finish the search")
    played, targets = self_plays_choice(net, position)
    expect(tab.locator(".choices li").first).to_contain_text(f"Self-play would play {played} ")
    expect(tab.locator(".under-board")).to_contain_text("the policy target")
    weight, rows = number(tab.locator(".sigma-weight").inner_text()), tab.locator("tbody tr").evaluate_all(ROWS)
    improved = {}
    for label, _, q, logit, noise, sigma, score, target in rows:
        sigma, *bonus = map(number, sigma.split())
        assert number(target) == pytest.approx(targets[label], abs=0.06)
        assert sigma == pytest.approx(weight * number(q), abs=0.011 + 0.0005 * weight)
        assert number(score) == pytest.approx(number(logit) + number(noise) + sigma + sum(bonus), abs=0.026)
        improved[label] = number(logit) + sigma + sum(bonus)
    shares = np.exp(np.array(list(improved.values())) - max(improved.values()))
    assert 100 * shares / shares.sum() == pytest.approx([number(row[-1]) for row in rows], abs=1)


def open_gumbel_search(open_view, game, folder):
    tab = open_view(game, folder, "search")
    expect(tab.locator("tbody tr").first).to_be_visible()
    tab.get_by_role("combobox", name="Search").select_option("gumbel")
    expect(tab.get_by_role("button", name="Finish the search")).to_be_visible()
    return tab


@pytest.mark.parametrize("game", [CHESS, CONNECT4, TICTACTOE], ids=lambda game: game.name)
def test_gumbel_search_is_self_plays_in_twenty_positions(open_view, game):
    net, tab = azasync.load_net("bundled", game), open_gumbel_search(open_view, game, None)
    positions = {"": CHESS.parse_position("startpos moves e2e4 e7e5 g1f3 d8h4 f3h4")} if game is CHESS else {}
    rng = np.random.default_rng(0)
    while len(positions) < 20:
        position = Position.start(game).play_randomly(int(rng.integers(1, 7 if game is TICTACTOE else 30)), rng)
        positions[position.key] = game.parse_position(game.position_name(position))
    for position in positions.values():
        check_gumbel_search(tab, net, position)


@pytest.mark.parametrize(
    ("game", "moves", "arguments"),
    [
        (CONNECT4, "4455", {"settings": {"games_per_simulation": 500, "gumbel_candidates": 4, "c_puct": 0.7}}),
        (CONNECT4, "445", {"config": "small-resnet", "settings": SMALL_RESNET}),
        (SmallPig(), "roll 4", {}),
        (Harvest(), "[0,6,0]", {}),
    ],
    ids=["sparse", "resnet", "dice", "scores"],
)
def test_the_numbers_of_a_run_that_is_training_add_up(open_view, tmp_path, game, moves, arguments):
    folder = finished_run(tmp_path / "run", game, own_net(game, **arguments))
    add_stage(folder, own_net(game, **arguments), 70)
    says(folder, "training")
    net, tab = azasync.load_net(folder.path, game), open_gumbel_search(open_view, game, folder)
    check_gumbel_search(tab, net, game.parse_position(moves))
    go_to(tab, "Learn")
    check_learning(tab)
    assert (tab.locator(".planes svg").count() == 3) == ("config" in arguments)


@pytest.mark.parametrize("game", [CHESS, CONNECT4, TICTACTOE], ids=lambda game: game.name)
def test_learn_opens_on_a_real_choice_and_no_step_leads_away(open_view, game):
    tab = open_view(game, None, "learn")
    check_learning(tab)
    assert tab.locator(".policy tbody tr").count() >= 3
    assert tab.get_by_label("Ply", exact=True).input_value() != tab.get_by_label("The other ply").input_value()


def check_learning(tab):
    def shown(selector):
        return number(tab.locator(selector).inner_text()) if tab.locator(selector).count() else 0.0

    def cross_entropy(target, chance):
        return -target * math.log(chance) - (1 - target) * math.log1p(-chance)

    expect(tab.locator(".policy-loss")).to_be_visible()
    parts = tab.locator(".value tbody tr:not(.value-target, .draw-target)").evaluate_all(ROWS)
    target = shown(".value-target b")
    assert sum(number(row[-1]) for row in parts) == pytest.approx(target, abs=0.003)
    history = []
    for step in range(4):
        expect(tab.locator(".count")).to_have_text(f"{step} step{'s' * (step != 1)}")
        policy, value, draw = (shown(f".{term}-loss") for term in ("policy", "value", "draw"))
        rows = [
            (number(row[4]) / 100, number(row[5]) / 100) for row in tab.locator(".policy tbody tr").evaluate_all(ROWS)
        ]
        least, most = (
            sum(-share * math.log(max(prior + slack, 1e-12)) for share, prior in rows) for slack in (5e-4, -5e-4)
        )
        assert least - 0.02 <= policy <= most + 0.02
        chance = min(max((1 + shown(".value-now")) / 2, 2e-4), 1 - 2e-4)
        assert value == pytest.approx(cross_entropy((1 + target) / 2, chance), abs=0.02)
        if draw:
            chance = min(max(shown(".draw-now") / 100, 5e-5), 1 - 5e-5)
            assert draw == pytest.approx(cross_entropy(shown(".draw-target b") / 100, chance), abs=0.02, rel=0.05)
        assert shown(".total-loss") == pytest.approx(policy + 4 * (value + draw / 4), abs=0.0005)
        assert policy >= shown(".policy-floor") and value >= shown(".value-floor") and draw >= shown(".draw-floor")
        history.append((shown(".total-loss"), policy, max(abs(shown(".value-now") - target), 0.006)))
        press(tab, "Take a gradient step")
    assert (np.diff(history, axis=0) <= 1e-4).all() and history[-1][0] < history[0][0]


def test_the_docs_gumbel_example_can_be_set_up(open_view):
    tab = open_view(TICTACTOE, None, "search")
    press(tab, "Their Gumbel search")
    expect(tab.locator(".choices li")).to_contain_text("Its rounds have 4, 2, 2 moves")
    press(tab, "Finish the search")
    expect(tab.locator(".choices li").first).to_contain_text("Self-play would play 3")
    targets = {row[0]: row[-1] for row in tab.locator("tbody tr").evaluate_all(ROWS)}
    assert targets == {"3": "96.7%", "6": "0.5%", "7": "0.5%", "8": "1.8%", "9": "0.5%"}


def test_a_puzzle_is_played_and_its_curves_show_scores(open_view, tmp_path):
    settings = {"num_workers": 1, "num_simulations": 2, "positions_per_iteration": 30}
    azasync.train(Harvest(), games=100, settings=settings, run=tmp_path / "run")
    tab = open_view(Harvest(), RunFolder(tmp_path / "run"), "watch")
    expect(tab.locator(".outcome").first).to_contain_text("Score ")
    expect(tab.locator(".curves")).to_contain_text("The mean score of self-play")
    go_to(tab, "Play")
    for score in 4, 8:
        press(tab, "Play sure")
        expect(tab.locator(".status")).to_have_text(f"Your move (score {score})")
    press(tab, "Undo")
    expect(tab.locator(".status")).to_have_text("Your move (score 4)")
    press(tab, "Watch the net")
    expect(tab.locator(".status")).to_contain_text("The score is")
    go_to(tab, "What it has learnt")
    expect(tab.locator("main")).to_contain_text("crop")
