"""The pattern net."""

import numpy as np
import pytest
import torch
from breakthrough import Breakthrough
from kalah import Kalah
from othello import Othello

import azasync
from azasync.games.sampling import sample_positions
from azasync.nets.architecture import Architecture
from azasync.nets.modules import load_weights, new_module, value_and_draw
from azasync.nets.patterns.board import action_cells, find_action_layout
from tests.helpers import CONNECT4, QUICK, TICTACTOE, random_net
from tests.small_games import FiveInARow

PATTERNS = Architecture(net="patterns", hidden_units=20, value_units=5, draw_head=True)
GAMES = [FiveInARow(), Othello(), Breakthrough(), CONNECT4, TICTACTOE, Kalah()]


@pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)
async def test_the_kernels_equal_the_torch_module_in_outputs_and_gradients(game):
    net = random_net(game, PATTERNS)
    batch = game.describe(sample_positions(game).states[5::23][:30])
    await net.evaluator().evaluate(batch)
    module = new_module(game, net.architecture)
    load_weights(module, net.weights)
    planes, legal = map(torch.from_numpy, module.inputs(batch))
    gradients = []
    for given in planes, planes.clone().requires_grad_():  # The second takes the plain path.
        logits, values = module(given, legal)
        value, draw = (each.detach().numpy() for each in value_and_draw(values))
        assert batch.logits == pytest.approx(logits.detach().numpy(), abs=1e-4)
        assert np.r_[batch.rows["value"], batch.rows["draw"]] == pytest.approx(np.r_[value, draw], abs=1e-5)
        gradients.append(torch.autograd.grad(logits.square().sum() + values.sum(), list(module.parameters())))
    for fast, plain in zip(*gradients, strict=True):
        torch.testing.assert_close(fast, plain, atol=1e-3, rtol=1e-3)


def test_the_cell_of_each_action_is_found_from_random_games():
    assert [find_action_layout(game) for game in (Othello(), Breakthrough(), CONNECT4)] == [
        "by_plane",
        "by_cell",
        "none",
    ]
    assert action_cells(Othello(), "by_plane")[0].tolist() == [*range(36), -1]
    assert [each[3 * 10 + 2] for each in action_cells(Breakthrough(), "by_cell")] == [10, 2]


def test_a_block_that_is_taught_in_one_row_is_known_in_the_others():
    game, rng = FiveInARow(), np.random.default_rng(0)

    def four_in(row):
        board, gap = np.zeros(36, int), 6 * row + rng.integers(1, 4)
        board[rng.choice(np.setdiff1d(range(36), range(6 * row, 6 * row + 6)), 4, replace=False)] = [1, 1, 1, -1]
        board[6 * row : 6 * row + 5], board[gap] = -1, 0
        return game.encode(board), gap

    def batch_of(rows):
        planes, gaps = zip(*map(four_in, rows), strict=True)
        return torch.tensor(np.array(planes)).float(), torch.tensor(gaps)

    module = random_net(game, PATTERNS).to_module()
    shared = [weight for name, weight in module.named_parameters() if name.endswith(("pattern_rows", "slot_rows"))]
    optimizer = torch.optim.Adam(shared, 0.02)
    for _ in range(30):
        planes, gaps = batch_of([2] * 32)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(module(planes)[0], gaps).backward()
        optimizer.step()
    planes, gaps = batch_of([0, 1, 4, 5] * 10)
    assert (module(planes)[0].argmax(1) == gaps).float().mean() > 0.9


def test_a_board_gets_it_by_default_and_train_says_why(cli):
    assert "planes are a board" in cli("train", "othello:Othello", "--games", 1, "--workers", 1).err
    assert "since its planes are not those of a board" in cli("train", "kalah:Kalah", "--games", 1, "--workers", 1).err
    kinds = [azasync.new_net(Othello(), **each).architecture.net for each in ({}, {"config": "fast"})]
    assert kinds == ["patterns", "sparse"]
    assert azasync.new_net(Othello(), settings={"policy_units": 8}).architecture.net == "sparse"


def test_a_run_of_the_sparse_net_goes_on_with_it():
    azasync.train(Othello(), games=1, config="fast", settings=QUICK, run="run")
    assert azasync.train(Othello(), games=1, run="run", settings={"num_workers": 1}).architecture.net == "sparse"


def test_it_widens_goes_on_and_is_exported(cli):
    onnxruntime = pytest.importorskip("onnxruntime")
    growth = {"hidden_units": 8, "positions_per_unit": 1, "max_hidden_units": 16, "positions_per_iteration": 20}
    azasync.train(Othello(), games=4, settings=QUICK | growth, run="run")
    net = azasync.train(Othello(), games=1, settings={"num_workers": 1}, run="run")
    assert net.architecture.hidden_units == 16 and cli("export", "net.onnx", "--checkpoint", "run").status == 0
    position = azasync.Position.start(net.game).play_randomly(20, np.random.default_rng(0))
    logits, value, _ = onnxruntime.InferenceSession("net.onnx").run(None, azasync.onnx_inputs(net, [position]))
    (expected,) = azasync.evaluate_positions([position], net)
    priors = torch.tensor(logits[0, position.legal_actions]).softmax(0).tolist()
    assert [*priors, value[0]] == pytest.approx([*expected.priors.values(), expected.value], abs=1e-5)


def test_it_trains_by_resident_self_play():
    settings = {**QUICK, "self_play": "resident", "device": "cpu", "net": "patterns", "concurrent_games": 4}
    assert azasync.train("tictactoe", games=8, settings=settings).provenance.steps > 0
