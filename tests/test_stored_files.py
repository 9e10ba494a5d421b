"""What users have stored keeps opening, and keeps its meaning. The fixtures were written by the releases themselves."""

import json
import shutil

import pytest
from safetensors.numpy import load_file

import azasync
from azasync.config import Config
from azasync.presets import Recipe
from tests.helpers import ROOT, open_run

FIXTURES = ROOT / "tests/fixtures"
RUNS = sorted(path.parent for path in FIXTURES.glob("format-*/*/checkpoints"))
NETS_WITH_OUTPUTS = sorted(path.parent for path in FIXTURES.glob("format-*/*/outputs.json"))


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setattr("azasync.nets.torch_evaluator.has_bfloat16", lambda _: False)


def label(folder):
    return f"{folder.parent.name}/{folder.name}"


def assert_gives(net, outputs_file):
    for text, expected in json.loads(outputs_file.read_text()).items():
        position = net.game.parse_position(text)
        analysis = azasync.search_position(position, net, simulations=1)
        priors = {net.game.action_name(position.state, move.action): move.prior for move in analysis.moves}
        assert analysis.net_value == pytest.approx(expected["value"], abs=1e-4)
        assert priors == pytest.approx(expected["priors"], abs=1e-4)


def open_copy(folder):
    shutil.copytree(folder, "run")
    return open_run("run")


@pytest.mark.parametrize("folder", NETS_WITH_OUTPUTS, ids=label)
def test_a_stored_net_gives_the_values_and_priors_that_it_always_gave(folder):
    assert_gives(azasync.load_net(folder), folder / "outputs.json")


@pytest.mark.parametrize("game", ["chess", "connect4"])
def test_a_bundled_net_gives_its_recorded_values_and_priors(game):
    assert_gives(azasync.load_net("bundled", game), FIXTURES / f"bundled/{game}.json")


@pytest.mark.parametrize("folder", RUNS, ids=label)
def test_a_stored_run_opens_whole_and_goes_on(folder, caplog):
    stored, run = azasync.load_net(folder), open_copy(folder)
    past = stored.provenance
    assert (run.positions, run.games, run.learner.steps) == (past.positions, past.games, past.steps)
    assert len(run.replay) == sum(len(load_file(chunk)["values"]) for chunk in folder.glob("checkpoints/replay-*"))
    assert run.replay.positions_played == past.positions + past.inherited_positions
    assert run.publish().architecture == stored.architecture
    if (folder / "outputs.json").exists():
        assert_gives(run.publish(), folder / "outputs.json")
    continued = azasync.train(stored.game, run="run", games=2, settings={"num_workers": 1, "device": "cpu"})
    assert (continued.provenance.games, continued.architecture) == (past.games + 2, stored.architecture)
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_key_that_a_stored_run_lacks_gets_its_old_behaviour_and_not_the_presets_value(monkeypatch):
    folder = FIXTURES / "format-1/connect4"
    assert "value_units" not in azasync.load_net(folder).provenance.config
    monkeypatch.setattr("azasync.presets._preset_values", lambda _: {"net": "sparse", "value_units": 64})
    assert Recipe.read("connect4").resolve().value_units == 64
    assert open_copy(folder).config.value_units == Config().value_units == 16
