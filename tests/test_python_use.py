"""What a researcher does from Python: replay as arrays, nets as modules, and functions in the place of nets."""

from pathlib import Path

import numpy as np
import pytest
import torch

import azasync
from azasync import AzasyncError, Position
from azasync.nets.function import function_of
from tests.helpers import CHESS, CONNECT4, QUICK, RESNET, SPARSE, TICTACTOE, frozen_net, open_run, random_net
from tests.nets.test_counts import Pile


def files_and_times():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*")}


@pytest.mark.parametrize("places", [{}, {"checkpoint_dir": "elsewhere"}])
def test_replay_comes_as_the_arrays_that_the_learner_is_taught(places):
    net = azasync.train("connect4", games=6, settings={**QUICK, **places, "hidden_units": 8}, run="run")
    before = files_and_times()
    planes, policy, value = azasync.load_replay("run")
    assert files_and_times() == before
    assert planes.shape == (net.provenance.positions, 3, 6, 7) and policy.shape == (len(value), 7)
    assert np.allclose(policy.sum(axis=1), 1) and not policy[planes[:, 2, 0] == 0].any()
    assert np.array_equal(azasync.load_replay("run", newest=5).policy, policy[-5:])
    assert len(azasync.load_replay("run", newest=0).value) == 0
    if not places:
        stored = open_run("run").replay.ring.newest(10**6)
        stored = stored.pick(np.flatnonzero(stored.has_policy))
        assert np.array_equal(planes, CONNECT4.planes(stored.states)) and np.array_equal(value, stored.values)
        assert np.array_equal(policy[np.arange(len(policy)), stored.actions[:, 0]], policy.max(axis=1))


def test_replay_that_is_missing_or_too_large_gets_a_message(monkeypatch):
    with pytest.raises(AzasyncError, match="there is no run in nowhere"):
        azasync.load_replay("nowhere")
    azasync.train("tictactoe", games=2, settings=QUICK, run="run")
    monkeypatch.setattr("azasync.runs.store.replay_arrays.total_memory", lambda: 100)
    with pytest.raises(AzasyncError, match="ask for fewer"):
        azasync.load_replay("run")


@pytest.mark.parametrize(
    "make",
    [
        *(lambda game=game: azasync.load_net("bundled", game) for game in (CHESS, CONNECT4, TICTACTOE)),
        *(lambda game=game: random_net(game, RESNET) for game in (CHESS, CONNECT4)),
        lambda: random_net(Pile(), SPARSE),
    ],
)
def test_a_net_as_a_module_gives_what_the_net_gives(make):
    net = make()
    end = Position.start(net.game).play_randomly(120, np.random.default_rng(0))
    states = [position.state for position in end.history()[::3]]
    module = net.to_module()
    logits, values = module(torch.tensor(net.game.planes(np.array(states))))
    assert logits.shape == (len(states), net.game.num_actions) and values.shape == (len(states),)
    eval_fn = function_of(net)
    for state, own_logits, own_value in zip(states, logits.detach(), values.detach(), strict=True):
        priors, value = eval_fn(state)
        legal = net.game.legal_actions(state)
        assert own_logits[legal].softmax(0).numpy() == pytest.approx(priors[legal], abs=0.02)
        assert own_value.tanh().item() == pytest.approx(value, abs=0.02)
    (logits.logsumexp(1).sum() + values.sum()).backward()
    assert all(parameter.grad is not None for parameter in module.parameters())


def test_the_textbook_search_takes_a_net():
    net = frozen_net(CONNECT4)
    position = CONNECT4.parse_position("11223")
    root = azasync.textbook_search(CONNECT4, position.state, net, 30)
    analysis = azasync.search_position(position, function_of(net), 30)
    assert {move.action: move.visits for move in analysis.moves} == {a: n.visits for a, n in root.children.items()}
    assert analysis.best.action == 3
    with pytest.raises(AzasyncError, match="the net plays connect4, not tictactoe"):
        azasync.textbook_search(TICTACTOE, TICTACTOE.initial_state(), net, 1)


def test_a_match_takes_a_function_on_either_side():
    net = frozen_net(TICTACTOE)
    strong = function_of(net)

    def knows_nothing(_state):
        return np.ones(9), 0.0

    assert azasync.play_match(strong, "random", game="tictactoe", games=10, simulations=4).score > 0.7
    assert azasync.play_match(net, knows_nothing, games=2, simulations=1).score > 0.5
    assert azasync.play_match(knows_nothing, net, games=2, simulations=1).score < 0.5
    with pytest.raises(AzasyncError, match="give game"):
        azasync.play_match(strong, "random")
    with pytest.raises(AzasyncError, match="cannot play on a clock"):
        azasync.play_match(strong, net, clock="1+0")


def test_a_position_takes_a_move_by_its_name():
    position = Position.start(CHESS).play("e4").play("e7e5").play("nf3")
    assert CHESS.position_name(position).startswith("rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2")
    assert Position.start(CONNECT4).play("4").last_action == 3
    with pytest.raises(AzasyncError, match="Ke3"):
        position.play("Ke3")
