"""Every command, for a game with one player, rewards, chance and a random start, and for one with dice."""

import json
from pathlib import Path

import pytest

import azasync
from tests.small_games import FastHarvest, Harvest, SmallPig

HARVEST = "tests.small_games:Harvest"
SETTINGS = {"num_workers": 1, "num_simulations": 4, "batch_size": 32, "positions_per_iteration": 150}
BEST, RANDOM = 3 * 46 / 9 + 1, 3 * 4 + 1  # The mean scores.


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harvest")
    azasync.train(Harvest(), games=600, settings=SETTINGS, run=folder)
    return folder


def test_eval_gives_the_mean_score_beside_both_baselines(run, cli):
    status, out, _ = cli("eval", "--checkpoint", run, "--games", 200, "--simulations", 8, "--json")
    found = json.loads(out)
    assert status == 0 and found["mean_score_low"] < BEST < found["mean_score_high"]
    assert found["random"]["mean_score_low"] < RANDOM < found["random"]["mean_score_high"] < found["mean_score_low"]
    assert found["random"]["mean_score"] < found["mcts"]["mean_score"] < found["mean_score"]
    assert cli("eval", "--checkpoint", run, "--games", 3, "--opponent", "random").out.count("mean score") == 2


def test_workers_change_no_score_of_a_compiled_puzzle(cli):
    azasync.new_net(FastHarvest()).save("net.safetensors")
    flags = "--checkpoint", "net.safetensors", "--games", 4, "--simulations", 4, "--json"
    alone, shared = (json.loads(cli("eval", *flags, "--workers", workers).out) for workers in (1, 2))
    assert alone == shared and shared["mcts"]["games"] == 4


@pytest.mark.parametrize("flags", [["--ladder"], ["--opponent", "minimax"], ["--clock", "1+0"], ["--depth", 2]])
def test_eval_refuses_what_needs_two_players(run, cli, flags):
    status, _, err = cli("eval", "--checkpoint", run, *flags)
    assert status and "player" in err


def test_a_net_solves_a_given_instance(run):
    net = azasync.load_net(run)
    start = net.game.parse_position("[0, 8, 0]")
    solution = azasync.solve(start, net, 8, seed=3)
    assert solution.moves[0] == "crop" and start.play_all(solution.moves).result == solution.score >= 17
    assert azasync.solve(start, net, 8, seed=3).moves == solution.moves
    with pytest.raises(azasync.AzasyncError, match=r"use azasync\.solve"):
        azasync.play_match(net, "random")


def test_analyse_gives_scores_and_asks_for_the_outcome_of_chance(run, cli):
    found = json.loads(cli("analyse", "[0,1,0] sure #77 sure #78", "--checkpoint", run, "--json").out)
    assert {move["move"]: move["score"] for move in found["moves"]}["sure"] == pytest.approx(13)
    status, _, err = cli("analyse", "sure", "--checkpoint", run)
    assert status == 1 and "chance moves next" in err


def test_a_person_plays_takes_back_and_watches(run, cli):
    out = cli("play", "--checkpoint", run, "--simulations", 4, stdin="crop\nundo\nsure\nwhy\nsure\nsure\n").out
    assert "The score is 13." in out and "Chance: #" in out and "Before sure:" in out
    assert cli("play", "--checkpoint", run, "--simulations", 4, "--as", "onlooker").out.count("azasync plays") == 3


def test_report_and_experiment_show_scores(run, cli):
    status, out, _ = cli("report", run, "--games", 4, "--simulations", 2)
    assert status == 0 and "mean score" in out and "Elo" not in out and (run / "report.png").exists()
    design = {"game": HARVEST, "games": 4, "seeds": 2, "arms": {"a": {}}, "matches": {"games": 4, "simulations": 2}}
    (arm,) = azasync.experiment(design, "runs/e", workers=1)
    assert arm.is_solo and 1 <= arm.elo <= 25 and "mean_score" in Path("runs/e/results.csv").read_text()


def test_resident_self_play_refuses_it_by_name(cli):
    status, _, err = cli("train", HARVEST, "--set", "self_play=resident")
    assert status and "resident self-play cannot play tests.small_games:Harvest" in err


def test_a_game_of_dice_is_learnt_and_played(cli):
    settings = {**SETTINGS, "num_simulations": 16}
    net = azasync.train(SmallPig(), games=300, settings=settings, run="run")
    assert azasync.play_match(net, "random", games=300, simulations=16).score > 0.53
    assert 0.2 < azasync.play_match(net, "mcts", games=40, simulations=16, nodes=20).score < 0.9
    out = cli("play", "--checkpoint", "run", "--simulations", 4, stdin="roll\nquit\n").out
    assert "Chance: " in out
