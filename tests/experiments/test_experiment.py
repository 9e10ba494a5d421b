import csv
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import azasync
from azasync.experiments.design import Design
from azasync.experiments.results import compare_arms
from azasync.experiments.runner import Point, _train
from azasync.runs.store.folder import RunFolder
from azasync.training.learner import Learner
from tests.helpers import TICTACTOE, random_net, wait_until

DESIGN = """
game = "tictactoe"
iterations = 12
seeds = 3

[matches]
games = 100
simulations = 2
points = 2
opponents = [{ name = "solver" }, { name = "random" }]

[arms.usual]
[arms."=the same"]
[arms.crippled]
learning_rate = 1e-9
"""


def test_equal_arms_are_level_and_a_crippled_one_is_found_also_after_a_kill(cli):
    Path("trial.toml").write_text(DESIGN)
    with subprocess.Popen([sys.executable, "-m", "azasync", "experiment", "trial.toml"]) as first_call:
        wait_until(Path("runs/trial/usual/seed-0/trained").exists)
        first_call.send_signal(signal.SIGKILL)
    finished = Path("runs/trial/usual/seed-0/net.safetensors").read_bytes()

    status, out, _ = cli("experiment", "trial.toml")
    _, _, usual, same, crippled = out.splitlines()
    assert status == 0 and "within the noise" in same and "learning_rate=1e-09" in crippled and "weaker" in crippled
    assert "learning_rate" not in usual + same
    assert Path("runs/trial/usual/seed-0/net.safetensors").read_bytes() == finished
    rows = list(csv.DictReader(Path("runs/trial/results.csv").read_text().splitlines()))
    assert len(rows) == 3 * 3 * 2 and {row["arm"] for row in rows} == {"usual", "'=the same", "crippled"}
    assert Path("runs/trial/results.png").read_bytes().startswith(b"\x89PNG")
    assert [arm.verdict for arm in azasync.experiment("trial.toml", workers=1)][1:] == ["within the noise", "weaker"]

    Path("trial.toml").write_text(DESIGN.replace("1e-9", "1e-8"))
    assert "has other settings" in cli("experiment", "trial.toml").err


def test_the_interval_comes_from_the_seeds():
    wins = {"first": (500, 640, 360), "second": (600, 740, 460)}
    points = [Point(arm, seed, 0, 60, 1, won, 0, 1000 - won) for arm in wins for seed, won in enumerate(wins[arm])]
    first, second = compare_arms(points, {"first": {}, "second": {}})
    assert first.elos == pytest.approx((0, 100, -100), abs=0.1) and second.difference == pytest.approx(75, abs=1)
    assert first.margin == pytest.approx(2.78 * 102.5 / 3**0.5, abs=1) and second.verdict == "within the noise"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"iterations": None}, "needs a budget"),
        ({"seeds": 1}, "seeds"),
        ({"seed": 1}, "seed: extra"),
        ({"arms": {"a": {"lerning_rate": 1}}}, "in the arm 'a', unknown setting"),
        ({"arms": {"a": {"seed": 1}}}, "set by the experiment"),
        ({"arms": {"a b": {}, "a-b": {}}}, "must differ"),
        ({"matches": {"opponents": [{"name": "nobody"}]}}, "unknown opponent"),
    ],
)
def test_a_bad_design_is_refused_before_any_training(change, message):
    with pytest.raises(azasync.AzasyncError, match=message):
        azasync.experiment({"game": "tictactoe", "iterations": 1, "arms": {"a": {}}} | change)
    assert not list(Path().iterdir())


def test_a_folder_with_other_files_is_left_alone():
    Path("results.csv").write_text("mine")
    with pytest.raises(azasync.AzasyncError, match="no experiment's"):
        azasync.experiment({"game": "tictactoe", "iterations": 1, "arms": {"a": {}}}, ".")


TINY = 'game = "tictactoe"\ngames = 5\nseeds = 2\n[matches]\ngames = 4\nsimulations = 2\npoints = 1\n'


def test_a_config_is_found_beside_the_design_and_an_edit_to_it_is_refused(cli):
    Path("lab").mkdir()
    Path("lab/trial.toml").write_text(TINY + '[arms.mine]\nconfig = "mine.toml"\n')
    Path("lab/mine.toml").write_text('base = "tictactoe"\nlearning_rate = 0.002\n')
    assert cli("experiment", "lab/trial.toml", "--workers", 1).status == 0
    Path("lab/mine.toml").write_text('base = "tictactoe"\nlearning_rate = 0.5\n')
    status, _, err = cli("experiment", "lab/trial.toml")
    assert status == 1 and "learning_rate has changed" in err
    Path("runs/trial/experiment.json").write_text("")
    status, _, err = cli("experiment", "lab/trial.toml")
    assert status == 1 and "experiment.json is damaged" in err


@pytest.mark.filterwarnings("error")
def test_matches_are_played_again_when_the_opponent_has_changed_and_an_edited_csv_is_kept():
    design = tomllib.loads(TINY.replace("games = 4", "games = 40") + 'opponents = [{name = "opp.safetensors"}]')
    design["arms"] = {"学習率を下げた" * 15: {}}
    random_net(TICTACTOE).save("opp.safetensors")
    (against_random,) = azasync.experiment(design, "trial", workers=1)
    Path("trial/results.csv").write_text("With my own column")
    azasync.load_net("bundled", "tictactoe").save("opp.safetensors")
    (against_bundled,) = azasync.experiment(design, "trial", workers=1)
    assert against_bundled.elo < against_random.elo - 50
    assert Path("trial/results.kept1.csv").read_text() == "With my own column"


def test_every_arm_has_one_core_and_differs_only_as_it_says(monkeypatch):
    monkeypatch.setattr("azasync.runs.machine.cores.usable_cores", lambda: 8)
    arms = {"default": {}, "few": {"num_simulations": 8}, "reuse": {"sample_reuse": 10}}
    assert Design.read({"game": "connect4", "minutes": 1, "arms": arms}).differences() == arms


def test_a_run_that_was_cut_short_gets_the_learning_rates_of_one_that_was_not(monkeypatch):
    shares, apply_gradients = [], Learner.apply_gradients
    monkeypatch.setattr(Learner, "apply_gradients", lambda own, used: [shares.append(used), apply_gradients(own, used)])
    design = Design.read({"game": "tictactoe", "iterations": 4, "arms": {"a": {}}})
    azasync.train("tictactoe", iterations=2, run="run", settings={"num_workers": 1})
    shares.clear()
    _train(design, design.recipe("tictactoe", "a", 42), RunFolder(Path("run")))
    assert sorted(set(shares)) == [0.5, 0.75]
