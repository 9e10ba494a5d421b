"""Resident self-play, as a loop on the CPU with bounds checks, against the coroutines."""

import asyncio

import chess
import numpy as np
import pytest
import torch

import azasync
from azasync.config import Config
from azasync.inference.queue import InferenceQueue
from azasync.nets.architecture import Architecture
from azasync.nets.devices import present_gpu
from azasync.nets.torch_evaluator import TorchEvaluator
from azasync.resident.backend import ResidentBackend
from azasync.resident.evaluator import LeafEvaluator
from azasync.resident.planner import Planner
from azasync.resident.players import ResidentPlayers, check_device
from azasync.resident.replay import ResidentReplay
from azasync.selfplay.examples import augment, examples_of
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.selfplay.plans import plan_game
from azasync.selfplay.workers.pool import Quota
from azasync.support.children import start_helpers
from azasync.training.learner import Learner
from azasync.training.replay import Replay
from tests.helpers import CHESS, CONNECT4, RESNET, TICTACTOE, open_run, random_net
from tests.nets.test_nets import DEEP, shaken
from tests.nim import Nim
from tests.test_learning import lost_lines

RECIPE = {
    "search": "gumbel",
    "num_simulations": 12,
    "games_per_simulation": 1,
    "max_simulations": 16,
    "gumbel_candidates": 4,
    "first_play": "parent",
    "mate_proofs": True,
    "games_per_iteration": 0,
    "concurrent_games": 3,
    "random_plies": 4,
    "max_plies": 40,
    "decided_value": 0.3,
    "tree_example_visits": 3,
    "td_lambda": 0.9,
    "discount": 0.99,
    "policy_top_k": 4,
}
OWN_NET = Architecture(net="tests.nets.own_nets:Plain")
TWO_TOWERS = Architecture(net="sparse", hidden_units=70, policy_hidden_units=32, policy_units=33)
CASES = [(TICTACTOE, DEEP), (CONNECT4, TWO_TOWERS), (CHESS, DEEP), (CONNECT4, RESNET), (CONNECT4, OWN_NET)]
EACH_CASE = pytest.mark.parametrize(
    ("game", "design"), CASES, ids=[f"{game.name}-{design.net}" for game, design in CASES]
)
ON_A_GPU = [pytest.mark.gpu, pytest.mark.skipif(present_gpu() != "cuda", reason="there is no CUDA device")]
EACH_DEVICE = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=ON_A_GPU)])


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setattr("azasync.nets.torch_evaluator.has_bfloat16", lambda _: False)
    monkeypatch.setattr("azasync.nets.torch_evaluator.has_float16", lambda _: False)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


def set_up(game, design, device):
    net = shaken(random_net(game, design))
    starts = "ending 0.5, shuffled 0.2" if game is CHESS else ""
    return net, Config(**RECIPE, **net.architecture.model_dump(), starts=starts, device=device)


async def coroutine_games(net, config, count):
    async with InferenceQueue(net.game, TorchEvaluator(net.game, net.architecture, net.weights, "cpu")) as queue:
        self_play = SelfPlay(net.game, config, queue.expand)
        games = await asyncio.gather(*(self_play.play(number, new_tree(net.game, config)) for number in range(count)))
    return games, self_play.simulations


def dense_policies(examples, game):
    policies = np.zeros((examples.size, game.num_actions))
    np.add.at(policies, (np.arange(examples.size)[:, None], examples.actions), examples.weights / 65_535)
    return policies


@EACH_DEVICE
@EACH_CASE
async def test_both_paths_choose_the_same_moves_and_write_the_same_targets(game, design, device):
    net, config = set_up(game, design, device)
    expected, simulations = await coroutine_games(net, config, 6)
    players = ResidentPlayers(game, config, Quota(games=6))
    games = sorted(await players.play_round(net), key=lambda record: record.number)
    assert players.simulations == simulations
    assert [(each.actions, each.result, each.is_resigned) for each in games] == [
        (each.actions, each.result, each.is_resigned) for each in expected
    ]
    ours, theirs = examples_of(games), examples_of(expected)
    assert np.array_equal(ours.states, theirs.states) and not ours.has_policy.all()
    assert dense_policies(ours, game) == pytest.approx(dense_policies(theirs, game), abs=2e-3)
    assert np.c_[ours.values, ours.draws] == pytest.approx(np.c_[theirs.values, theirs.draws], abs=1e-4)


async def test_both_paths_see_the_same_repetitions(monkeypatch):
    walled_in = "k1b5/1p1p3p/1P1P4/8/8/1p1p4/1P1P3P/K1B5 w"  # Once the pawns have met, the kings can only shuffle.
    monkeypatch.setattr("azasync.games.chess.random_ending", lambda _: chess.Board(walled_in))
    net, _ = set_up(CHESS, DEEP, "cpu")
    config = Config(
        **RECIPE | {"decided_value": 1.0, "max_plies": 100},
        **net.architecture.model_dump(),
        starts="ending 1",
        device="cpu",
    )
    expected, _ = await coroutine_games(net, config, 8)
    games = await ResidentPlayers(CHESS, config, Quota(games=8)).play_round(net)
    assert sorted(each.actions for each in games) == sorted(each.actions for each in expected)
    endings = set()
    for record in games:
        position = azasync.Position.start(CHESS, record.start)
        for action in record.actions:
            position = position.play(action)
        endings.add(position.ending)
    assert "threefold repetition" in endings


@EACH_DEVICE
@EACH_CASE
async def test_a_batch_that_is_made_on_the_device_has_the_hosts_losses_and_gradients(game, design, device):
    net, config = set_up(game, design, device)
    games, _ = await coroutine_games(net, config, 4)
    config = config.model_copy(update={"replay_buffer_capacity": examples_of(games).size - 3, "batch_size": 16})
    host, on_device = Learner(game, config), Learner(game, config, backend=ResidentBackend)
    for learner in (host, on_device):
        learner.start_from(net.weights)
        learner.module.eval()  # No dropout.
    replay = Replay(game, config)
    replay.add(games[:2])
    resident = ResidentReplay(replay, game, config, on_device.module)
    resident.add(games[2:])
    for step in range(6):  # On a GPU, the last steps are replays of graphs.
        batch = resident.sample(step)
        places, views = resident._drawn[:, : len(batch.values)].cpu().numpy()
        examples = replay.ring.at(places)
        augment(examples, game.symmetries(), views)
        assert examples.has_policy.tolist() == [True] * 16 + [False] * (examples.size - 16)
        assert on_device.find_gradients(batch) == pytest.approx(list(host.find_gradients(examples)), rel=1e-4)
        for ours, theirs in zip(on_device.tensors_to_average(), host.tensors_to_average(), strict=True):
            torch.testing.assert_close(ours, theirs, rtol=1e-2, atol=1e-3 * float(theirs.abs().max()) + 1e-6)


async def test_batches_are_drawn_from_the_whole_window_with_its_share_of_tree_examples():
    net, config = set_up(CONNECT4, DEEP, "cpu")
    replay = Replay(CONNECT4, config)
    resident = ResidentReplay(replay, CONNECT4, config, None)
    resident.add((await coroutine_games(net, config, 4))[0])
    drawn = torch.cat([resident._drawn[0, : len(resident.sample(step).values)].clone() for step in range(60)])
    assert drawn.unique().tolist() == list(range(len(replay)))
    held = replay.ring.newest(len(replay)).has_policy.mean()
    assert replay.ring.has_policy(drawn.numpy()).mean() == pytest.approx(max(held, 1 / 3), abs=0.04)


async def test_plans_that_helpers_make_ahead_are_those_of_the_coroutines():
    net, config = set_up(CONNECT4, DEEP, "cpu")
    (previous,), _ = await coroutine_games(net, config, 1)
    config = config.model_copy(update={"starts": "fork 0.3"})
    async with start_helpers(1) as helpers:
        planner = Planner(CONNECT4, config, 7, helpers)
        plans = await planner.take([previous] * 200) + await planner.take([previous] * 100)
        await planner.close()
    expected = [plan_game(CONNECT4, config, number, previous) for number in range(7, 307)]
    assert [(each.number, each.opening_actions, each.seed) for each in plans] == [
        (each.number, each.opening_actions, each.seed) for each in expected
    ]


async def test_a_device_that_answers_wrongly_is_found_at_the_start(monkeypatch):
    net, config = set_up(TICTACTOE, DEEP, "cpu")
    await check_device(net, config)
    write = LeafEvaluator._write_values
    monkeypatch.setattr(
        LeafEvaluator, "_write_values", lambda own, part, values, draws: write(own, part, values + 0.5, draws)
    )
    with pytest.raises(azasync.AzasyncError, match=r"differ from the CPU's.*self_play=coroutines"):
        await check_device(net, config)


@pytest.mark.slow
def test_the_loop_on_the_cpu_learns_tictactoe_until_it_loses_no_line():
    settings = {"self_play": "resident", "device": "cpu"}
    for _ in range(6):
        net = azasync.train("tictactoe", iterations=40, settings=settings)
        lost = [line for side in (0, 1) for line in lost_lines(net, side, azasync.Position.start(net.game))]
        if not lost:
            break
    assert not lost and net.provenance.config["self_play"] == "resident"


@EACH_DEVICE
def test_a_chess_run_goes_on_across_both_paths(device):
    quick = {"num_simulations": 4, "max_plies": 12, "batch_size": 16, "num_workers": 1}
    steps = []
    for call, path in enumerate(["resident", "coroutines", "resident"], 1):
        place = {"self_play": path, "device": device if path == "resident" else "cpu"}
        past = azasync.train("chess", games=5, settings=quick | place).provenance
        assert past.games == 5 * call and past.config["self_play"] == path
        steps.append(past.steps)
    assert 0 < steps[0] < steps[1] < steps[2]
    assert open_run("runs/chess").replay.ring.newest(10**6).has_policy.sum() == past.positions


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        (Nim(), {}, "as a FastGame"),
        ("connect4", {"search": "puct"}, "gumbel"),
        ("chess", {"encoding": "planes"}, "encoding planes"),
    ],
)
def test_what_cannot_be_resident_is_refused_with_the_reason(game, settings, message):
    with pytest.raises(azasync.AzasyncError, match=message):
        azasync.train(game, games=1, settings={"self_play": "resident", **settings})


def test_bench_says_where_the_time_goes(cli):
    out = cli("bench", "--game", "tictactoe", "--set", "self_play=resident", "--seconds", 1).out
    assert all(part in out for part in ("simulations a second", "% net", "% tree", "% rules and features"))
