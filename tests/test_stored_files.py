"""What users have stored keeps opening, and keeps its meaning. The fixtures were written by the releases themselves."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from safetensors.numpy import load_file

import azasync
from azasync.config import Config
from azasync.migrations import ADDED_KEYS
from azasync.presets import PER_CALL, Recipe
from azasync.search.settings import SearchSettings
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


@pytest.mark.parametrize("folder", RUNS, ids=label)
def test_every_key_that_a_stored_run_lacks_has_a_migration(folder):
    missing = Config.model_fields.keys() - azasync.load_net(folder).provenance.config.keys()
    assert missing <= {*ADDED_KEYS, "encoding", *PER_CALL}


def test_a_stored_run_gets_the_old_behaviour_from_the_table_and_not_from_a_default(monkeypatch):
    monkeypatch.setitem(ADDED_KEYS, "slowdown_steps", 7)
    assert open_copy(FIXTURES / "format-1/chess").config.slowdown_steps == 7


def test_naming_its_preset_gives_a_stored_run_todays_and_keeps_what_its_user_chose():
    shutil.copytree(FIXTURES / "format-1/chess", "run")
    before, today = azasync.load_net("run"), Recipe.read("chess").resolve()
    quick = {"num_workers": 1, "c_puct": 1.5}  # The old preset's value, now chosen.
    kept = azasync.train("chess", run="run", games=1, settings={"num_workers": 1}).provenance.config
    assert kept["slowdown_steps"] == kept["strong_decay_steps"] == 0
    azasync.train("chess", run="run", config="chess", games=1, settings=quick)
    after = azasync.train("chess", run="run", config="chess", games=1, settings={"num_workers": 1})
    config = after.provenance.config
    renewed = (
        "slowdown_steps",
        "positions_per_iteration",
        "weight_decay",
        "strong_decay_steps",
        "tree_example_visits",
        "starts",
    )
    assert all(config[key] == getattr(today, key) for key in renewed)
    assert (config["c_puct"], config["max_plies"]) == (1.5, before.provenance.config["max_plies"])
    assert after.architecture == before.architecture


def test_only_tuned_settings_of_play_outlast_a_change_of_the_usual_ones(monkeypatch):
    net = azasync.load_net(FIXTURES / "format-1/chess")
    net.save("plain.safetensors")
    replace(net, own_settings=SearchSettings(c_puct=2)).save("tuned.safetensors")
    monkeypatch.setattr("azasync.nets.net.settings_for_play", lambda *_: SearchSettings(c_puct=3))
    assert [azasync.load_net(f"{name}.safetensors").play_settings.c_puct for name in ("plain", "tuned")] == [3, 2]


def test_what_is_no_longer_offered_is_refused_in_a_call_and_keeps_its_meaning_in_a_config_file():
    Path("old.toml").write_text('base = "chess-long"\nsecond_units = 8\nheads_by_phase = true')
    config = Recipe.read("chess", "old.toml").resolve()
    assert (config.hidden_units, config.positions_per_iteration, config.second_units) == (256, 6_000, 8)
    with pytest.raises(azasync.AzasyncError, match="no preset"):
        Recipe.read("chess", "chess-long")
    with pytest.raises(azasync.AzasyncError, match="second_units is no longer a setting"):
        Recipe.read("chess", None, {"second_units": 8})
