import subprocess
import sys

import numpy as np
import pytest
import torch
from othello import Othello

from azasync import Position, search_position
from azasync.errors import AzasyncError, ConfigError
from azasync.nets import devices
from azasync.nets.architecture import Architecture
from azasync.nets.modules import load_weights, new_module, value_and_draw
from azasync.nets.net import Net
from azasync.nets.sparse.ops import score_moves, sum_rows
from azasync.nets.torch_evaluator import TorchEvaluator
from bin.bench.stand_ins.gpu import stand_in_gpu
from tests.helpers import CHESS, CONNECT4, RESNET, SPARSE, TICTACTOE, random_net

TWO_TOWERS = Architecture(net="sparse", hidden_units=32, policy_hidden_units=24, value_units=5, policy_units=20)
DEEP = Architecture(
    net="sparse", hidden_units=32, squared_units=True, second_units=12, heads_by_phase=True, draw_head=True
)
WIDE = Architecture(net="sparse", hidden_units=70, value_units=32, policy_units=33)  # Its rows end inside their lanes.
GAMES = pytest.mark.parametrize("game", [CHESS, CONNECT4, TICTACTOE, Othello()], ids=lambda game: game.name)


def some_positions(game):
    history = Position.start(game).play_randomly(400, np.random.default_rng(0)).history()
    history = history[:: len(history) // 40 + 1]
    return game.describe(np.array([position.state for position in history]))


def shaken(net):
    """A net none of whose weights is at its starting value."""
    rng = np.random.default_rng(0)
    noise = {name: rng.normal(0, 0.05, array.shape).astype(array.dtype) for name, array in net.weights.items()}
    return Net(net.game, net.architecture, {name: np.array(net.weights[name] + noise[name]) for name in noise})


async def assert_equals_module(net, evaluator, tolerance):
    batch, module = some_positions(net.game), new_module(net.game, net.architecture).eval()
    load_weights(module, net.weights)
    logits, values = module(*map(torch.from_numpy, module.inputs(batch)))
    await evaluator.evaluate(batch)
    assert logits.std() > 5 * tolerance
    assert batch.logits == pytest.approx(logits.detach().numpy(), abs=tolerance)
    for name, expected in zip(("value", "draw"), value_and_draw(values.detach()), strict=True):
        assert batch.rows[name] == pytest.approx(expected.numpy(), abs=tolerance)


@GAMES
@pytest.mark.parametrize(
    "architecture", [SPARSE, TWO_TOWERS, DEEP, WIDE, RESNET], ids=["sparse", "two towers", "deep", "wide", "resnet"]
)
async def test_the_evaluator_equals_the_torch_module(game, architecture, monkeypatch):
    monkeypatch.setattr("azasync.nets.torch_evaluator.has_bfloat16", lambda _: False)
    net = shaken(random_net(game, architecture))
    await assert_equals_module(net, net.evaluator(), 1e-3)


async def test_sixteen_bits_and_the_torch_path_of_the_sparse_net_give_nearly_the_same(monkeypatch):
    monkeypatch.setattr("azasync.nets.torch_evaluator.has_bfloat16", lambda _: True)
    for net in (shaken(random_net(CHESS, RESNET)), shaken(random_net(CHESS))):
        await assert_equals_module(net, TorchEvaluator(CHESS, net.architecture, net.weights, "cpu"), 0.03)


@pytest.mark.parametrize("width", [6, 70])
def test_compiled_gradients_equal_torchs(width):
    generator = torch.Generator().manual_seed(0)
    table = (torch.randn(10, width, generator=generator) * (6 / width) ** 0.5).requires_grad_()
    active, rows = torch.tensor([1, 1, 4, 9, 0]), torch.randint(10, (4, 6), generator=generator)
    results = []
    for compiled in (True, False):
        sums = sum_rows(table, active, torch.tensor([0, 3, 3, 5]), compiled)
        products = score_moves(sums, table, table[:, 0], rows, torch.tensor([0, 0, 2, 2]), compiled)
        results.append((products, *torch.autograd.grad(products.square().sum(), table)))
    torch.testing.assert_close(*results)


async def test_a_chess_logit_comes_from_the_moves_plane_on_the_square_that_it_leaves():
    module, batch = new_module(CHESS, RESNET).eval(), some_positions(CHESS)
    planes, legal = map(torch.from_numpy, module.inputs(batch))
    policy_planes = module.policy_head(module.tower(planes))
    assert policy_planes.shape[1:] == (73, 8, 8)
    expected = policy_planes[batch.move_owners(), batch.moves // 64, batch.moves % 64 // 8, batch.moves % 8]
    torch.testing.assert_close(module(planes, legal)[0], expected)


def test_playing_a_sparse_net_does_not_import_torch():
    random_net(TICTACTOE).save("net.safetensors")
    script = "import azasync, sys; azasync.play_match(azasync.load_net('.'), games=2); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("answer", [([1] * 8, 0), ([-1] * 9, 0), ([1] * 9, 2), ([1] * 9, float("nan"))])
def test_a_wrong_eval_fn_is_told_so(answer):
    with pytest.raises(AzasyncError, match="eval_fn must return 9 priors"):
        search_position(Position.start(TICTACTOE), lambda _: answer)


def test_auto_takes_a_gpu_only_for_the_resnet_and_an_absent_device_is_refused():
    with stand_in_gpu("mps"):
        assert (devices.pick_device("auto", SPARSE), devices.pick_device("auto", Architecture())) == ("cpu", "mps")
        with pytest.raises(ConfigError, match="no cuda device"):
            devices.pick_device("cuda", RESNET)


@pytest.mark.gpu
@pytest.mark.skipif(not devices.present_gpu(), reason="there is no GPU")
@pytest.mark.parametrize("architecture", [SPARSE, RESNET], ids=["sparse", "resnet"])
async def test_a_gpu_agrees_with_the_cpu(architecture):
    net = shaken(random_net(CHESS, architecture))
    await assert_equals_module(net, net.evaluator(devices.present_gpu()), 0.04)
