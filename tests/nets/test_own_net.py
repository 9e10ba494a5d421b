"""`net = "module:Class"` trains a user's own torch module."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.numpy

import azasync
from azasync import AzasyncError
from azasync.nets.architecture import Architecture
from azasync.support.storage import read_arrays, write_arrays
from tests.helpers import CONNECT4, QUICK, ROOT, TICTACTOE, random_net, same_weights, wait_until
from tests.nets.own_nets import Plain

HOME = "tests.nets.own_nets"
FILE = Path("net.safetensors")


@pytest.mark.parametrize("inference", ["shards", "central"])
def test_it_learns_is_continued_and_plays(inference, cli):
    machine = {"num_workers": 1, "inference": inference}
    first = azasync.train("tictactoe", games=4, settings={**QUICK, **machine, "net": Plain}, run="run")
    second = azasync.train("tictactoe", games=4, settings=machine, run="run")
    assert second.provenance.steps > first.provenance.steps > 0 and not same_weights(first.weights, second.weights)
    assert isinstance(azasync.load_net("run").to_module(), Plain)
    outcome = cli("eval", "--checkpoint", "run", "--opponent", "bundled", "--games", 2, "--simulations", 2)
    assert outcome.status == 0 and f"{HOME}:Plain" in outcome.err


def test_it_plays_chess_with_history_and_without_dropout():
    net = random_net(azasync.load_game("chess"), Architecture(net=Plain, encoding="history"))
    start = azasync.Position.start(net.game)
    assert net.to_module().body[0].in_features == 120 * 64
    assert azasync.search_position(start, net, 4) == azasync.search_position(start, net, 4)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (f"{HOME}:Swapped", "must return logits of shape [3, 9] for planes of shape [3, 3, 3, 3], not [3]"),
        (f"{HOME}:TwoValues", "must return values of shape [3] or [3, 1] for planes of shape [3, 3, 3, 3], not [3, 2]"),
        (f"{HOME}:OnlyLogits", "must return two tensors of floats, logits and values, not one tensor"),
        (f"{HOME}:Masked", "must return finite numbers"),
        (f"{HOME}:WrongLayer", "cannot be multiplied (3x9 and 1x1) (" + str(ROOT / "tests/nets/own_nets.py")),
        (f"{HOME}:NoArguments", "NoArguments(plane_shape, num_actions) raised TypeError"),
        (f"{HOME}:InfiniteBuffer", "its mask is not finite; register a constant with persistent=False"),
        (f"{HOME}:Missing", "has no attribute 'Missing'"),
        ("nowhere:Net", "cannot load the net nowhere:Net: No module named 'nowhere'"),
        ("pathlib:Path", "it is not a subclass of torch.nn.Module"),
        ("transformer", "use resnet, sparse, patterns, or module:class"),
    ],
)
def test_a_mistake_gets_one_line_before_any_folder_is_made(name, message, cli):
    outcome = cli("train", "tictactoe", "--set", f"net={name}", "--games", 1)
    assert outcome.status and message in outcome.err and outcome.err.count("\n") == 1
    assert not list(Path().iterdir())


def test_a_wrong_shape_that_only_learning_meets_is_named_too():
    with pytest.raises(AzasyncError, match=r"WrongInTraining.forward must return logits of shape \[\d+, 9\]"):
        azasync.train("tictactoe", games=2, settings={**QUICK, "net": f"{HOME}:WrongInTraining"})


def test_its_file_is_plain_arrays_and_a_name():
    net = random_net(TICTACTOE, Architecture(net="tests/nets/own_nets.py:Plain"))
    net.save(FILE)
    assert same_weights(safetensors.numpy.load_file(FILE), net.weights)
    assert read_arrays(FILE, "net")[0]["architecture"]["net"] == f"{HOME}:Plain"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("local:make_file", "not a subclass of torch.nn.Module"),
        ("local:MakesFile", "not a subclass of torch.nn.Module"),
        ("program.__main__:Net", "importing it would run a program"),
        ("transformer:Transformer", "do not fit"),
    ],
)
def test_a_file_cannot_have_anything_but_a_torch_module_called(name, message):
    code = "def make_file(*_): open('ran', 'w').close()\nclass MakesFile: __init__ = make_file\n"
    Path("local.py").write_text(code)
    Path("program").mkdir()
    Path("program/__main__.py").write_text(f"{code}make_file()")
    random_net(TICTACTOE, Architecture(net=Plain)).save(FILE)
    header, weights = read_arrays(FILE, "net")
    header["architecture"]["net"] = name
    write_arrays(FILE, "net", header, weights)
    with pytest.raises(AzasyncError, match=message):
        azasync.load_net(FILE)
    assert not Path("ran").exists()


def steps_saved():
    return azasync.load_net("run").provenance.steps if Path("run", FILE).exists() else 0


@pytest.mark.slow
@pytest.mark.parametrize("inference", ["shards", "central"])
def test_the_transformer_learns_connect4_and_goes_on_after_a_kill(inference):
    for example in (ROOT / "docs/examples").glob("transformer.*"):
        shutil.copy(example, ".")
    command = [sys.executable, "-m", "azasync", "train", "connect4", "--config", "transformer.toml", "--run", "run"]
    command += ["--workers", "2", "--set", f"inference={inference}"]
    with subprocess.Popen(command) as trainer:
        try:
            wait_until(lambda: steps_saved() > 0, 600)
        finally:
            trainer.kill()
    before = azasync.load_net("run").provenance
    subprocess.run([*command, "--games", "1500"], check=True)
    net = azasync.load_net("run")
    assert net.provenance.games >= before.games + 1500 and net.provenance.steps > before.steps
    first = random_net(CONNECT4, net.architecture, net.provenance.config["seed"])
    assert same_weights(first.weights, azasync.load_net("run/nets/00000000.safetensors").weights)
    score = azasync.play_match(net, first, games=200, simulations=16)
    print(json.dumps({"killed_at": before.games, "seconds": net.provenance.seconds, "score": str(score)}))
    assert score.score >= 0.85
