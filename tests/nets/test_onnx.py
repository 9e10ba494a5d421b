from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import azasync
from azasync import Position
from azasync.nets.architecture import Architecture
from azasync.nets.sparse.evaluator import rounding_step
from azasync.nets.sparse.layers import towers
from tests.helpers import CHESS, CONNECT4, RESNET, ROOT, SPARSE, TICTACTOE, random_net
from tests.nets.test_nets import DEEP, shaken

NETS = {
    "bundled": lambda: azasync.load_net("bundled", "chess"),
    "deep sparse": lambda: shaken(random_net(CHESS, DEEP)),
    "sparse on planes": lambda: shaken(random_net(TICTACTOE, SPARSE)),
    "resnet": lambda: shaken(random_net(CHESS, RESNET.model_copy(update={"draw_head": True}))),
    "transformer": lambda: shaken(random_net(CONNECT4, Architecture(net="transformer:Transformer"))),
}


def hundred_positions(game):
    rng = np.random.default_rng(0)
    return [Position.start(game).play_randomly(3 * plies, rng) for plies in range(100)]


def rounded_as_in_play(net):
    """Play rounds a sparse net's first layers, which would hide a small fault in the export."""
    if not net.architecture.kind.reads_features:
        return net
    weights = dict(net.weights)
    for first, *_ in towers(net.architecture, net.architecture.feature_set(net.game)):
        step = rounding_step(weights[first.rows], weights[first.bias])
        weights |= {name: np.rint(weights[name] / step) * step for name in (first.rows, first.bias)}
    return replace(net, weights=weights)


@pytest.mark.parametrize("name", NETS)
async def test_onnxruntime_gives_the_products_outputs(name, cli, monkeypatch):
    monkeypatch.setattr("azasync.nets.torch_evaluator.has_bfloat16", lambda _: False)
    (net := rounded_as_in_play(NETS[name]())).save("net.safetensors")
    status, out, _ = cli("export", "net.onnx", "--checkpoint", "net.safetensors")
    assert status == 0 and "Input" in out and "Output value: [positions]" in out
    assert str(ROOT).encode() not in Path("net.onnx").read_bytes()

    positions = hundred_positions(net.game)
    inputs = azasync.onnx_inputs(net, positions)
    logits, values, draws = onnxruntime.InferenceSession("net.onnx").run(None, inputs)
    batch = net.game.describe(np.array([position.state for position in positions]))
    await net.evaluator().evaluate(batch)
    owners = batch.move_owners()
    columns = batch.moves if "planes" in inputs else np.arange(len(owners)) - batch.rows["first_move"][owners]
    assert logits[owners, columns] == pytest.approx(batch.logits, abs=0.001)
    assert np.c_[values, draws] == pytest.approx(np.c_[batch.rows["value"], batch.rows["draw"]], abs=0.0001)


def test_a_file_that_is_the_users_is_not_replaced(cli):
    export = "export", "mine.onnx", "--game", "tictactoe"
    assert cli(*export).status == 0 and cli(*export).status == 0
    model = Path("mine.onnx").read_bytes()
    for users in (b"Notes on azasync export", model.replace(b"logits", b"scores"), model + b"\n"):
        Path("mine.onnx").write_bytes(users)
        assert cli(*export).status == 1 and Path("mine.onnx").read_bytes() == users


@pytest.mark.filterwarnings("ignore")
def test_a_trace_is_right_or_raises():
    planes = torch.from_numpy(CHESS.planes(np.array([each.state for each in hundred_positions(CHESS)[:7]])))
    module = NETS["resnet"]().to_module()
    torch.testing.assert_close(torch.jit.trace(module, planes[:2])(planes), module(planes))
    with pytest.raises(azasync.AzasyncError, match="azasync export"):
        torch.jit.trace(NETS["bundled"]().to_module(), planes)
