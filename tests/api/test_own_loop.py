"""The parts of the training loop, from Python."""

import numpy as np
import own_loop
import pytest
import torch

import azasync
from azasync import AzasyncError, Position

QUICK = {"num_workers": 1, "positions_per_iteration": 200}
DESIGNS = [{}, {"net": "resnet", "n_blocks": 1, "n_channels": 4}, {"net": own_loop.ThreeHeads}]


@pytest.mark.parametrize("settings", DESIGNS, ids=["sparse", "resnet", "own"])
def test_weights_go_out_as_a_module_and_come_back(settings):
    net, other = (azasync.new_net("tictactoe", settings={**settings, "seed": seed}) for seed in (0, 1))
    before, module = net.digest, other.to_module()
    changed = net.with_module(module)
    torch.nn.init.constant_(next(module.parameters()), float("nan"))
    assert changed.digest == other.digest != net.digest == before
    with pytest.raises(AzasyncError, match="not finite"):
        net.with_module(module)
    with pytest.raises(AzasyncError, match="not of this net's design"):
        net.with_module(torch.nn.Linear(1, 1))


def test_self_play_gives_each_games_positions_targets_and_result():
    net = azasync.new_net("tictactoe")
    games = azasync.self_play(net, 30, settings={"td_lambda": 1, "discount": 1, "concurrent_games": 4})
    assert len(games) == 30 and {game.result for game in games} == {0, 1}  # Nobody loses by their own move.
    for game in games:
        assert np.array_equal(game.value[::-1], game.result * (-1.0) ** np.arange(len(game.planes)))
        assert np.allclose(game.policy.sum(axis=1), 1)
    first, again, other = (np.concatenate([g.policy for g in azasync.self_play(net, 5, seed=s)]) for s in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    with pytest.raises(AzasyncError, match="those of self-play"):
        azasync.self_play(net, 1, settings={"learning_rate": 0.1})


def test_on_round_sees_each_round_and_can_stop_the_run():
    seen = []
    net = azasync.train("tictactoe", minutes=5, settings=QUICK, on_round=lambda p: seen.append(p) or p.rounds == 3)
    assert [progress.rounds for progress in seen] == [1, 2, 3] and "round 3:" in str(seen[-1])
    assert (
        0
        < seen[0].steps
        < seen[-1].steps
        == net.provenance.steps
        == azasync.load_net("runs/tictactoe").provenance.steps
    )


def test_a_run_starts_from_a_saved_net():
    first = azasync.new_net("tictactoe", settings={"hidden_units": 24, "seed": 5})
    first.save("first.safetensors")
    net = azasync.train("tictactoe", games=5, settings=QUICK, start_from="first.safetensors")
    assert net.architecture.hidden_units == 24 and net.provenance.ancestors == ("started from first.safetensors",)


def lines_lost(net, position, nets_side):
    if position.result is not None:
        return int(position.mover == nets_side and position.result < 0)
    is_nets_turn = position.mover == nets_side
    actions = [azasync.search_position(position, net, 50).best.action] if is_nets_turn else position.legal_actions
    return sum(lines_lost(net, position.play(action), nets_side) for action in actions)


def test_the_example_loop_trains_every_head():
    first, trained = own_loop.train(rounds=0), own_loop.train(rounds=1)
    assert not any(np.array_equal(first.weights[name], trained.weights[name]) for name in first.weights)


@pytest.mark.slow
def test_the_example_loop_learns_never_to_lose():
    net = own_loop.train()
    assert [lines_lost(net, Position.start(net.game), side) for side in (0, 1)] == [0, 0]
