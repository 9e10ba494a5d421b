"""A run that starts from a net."""

from dataclasses import replace

import pytest

import azasync
from azasync.nets.net import Provenance
from azasync.presets import Recipe
from azasync.runs.lineage import LONGEST_WARMUP, Parent
from azasync.selfplay.plans import plan_game
from azasync.training.learner import Learner
from tests.helpers import TICTACTOE, open_run, random_net


def net_after(**counts):
    return replace(random_net(TICTACTOE), provenance=Provenance(**counts))


def train_from(cli, parent, run, *settings):
    flags = [word for setting in settings for word in ("--set", setting)]
    assert cli("train", "tictactoe", "--from", parent, "--run", run, "--games", 2, "--workers", 1, *flags).status == 0
    return azasync.load_net(run).provenance


def test_a_net_counts_the_games_and_steps_of_every_run_before(cli):
    net_after(games=700, steps=900).save("parent.safetensors")
    first, second = train_from(cli, "parent.safetensors", "a"), train_from(cli, "a", "b")
    assert first.steps and (second.inherited_games, second.inherited_steps) == (702, 900 + first.steps)


def test_the_warm_up_tells_the_inherited_steps_of_a_net_of_format_2():
    stored = Provenance(steps=3, ancestors=("started from the bundled net",), config={"warmup_steps": 900})
    assert stored.all_steps == 903


@pytest.mark.parametrize(("steps", "warmup_steps"), [(0, 200), (900, 900), (10**6, LONGEST_WARMUP)])
def test_the_warm_up_is_as_long_as_the_nets_training_up_to_a_limit(steps, warmup_steps):
    recipe = Parent(net_after(steps=steps), "parent").adapt(Recipe.read("tictactoe", changes={}))
    assert recipe.resolve().warmup_steps == warmup_steps


def test_the_search_and_the_learning_rate_go_on_from_where_the_nets_run_had_got_to(cli, monkeypatch):
    rates, apply_gradients = [], Learner.apply_gradients

    def note_rate(learner, budget_used):
        apply_gradients(learner, budget_used)
        rates.append(learner.optimizer.param_groups[0]["lr"])

    monkeypatch.setattr(Learner, "apply_gradients", note_rate)
    net_after(games=700, steps=1_499).save("parent.safetensors")
    search = "num_simulations=8", "games_per_simulation=100"
    rate = "learning_rate=0.004", "slowdown_steps=100", "warmup_steps=0", "decay_share=0"
    train_from(cli, "parent.safetensors", "run", *search, *rate)
    run = open_run("run")
    assert plan_game(TICTACTOE, run.config, run.next_game).simulations == 8 + 7
    assert rates[0] == pytest.approx(0.004 / 4)
    assert run.learner.inherited_steps == 1_499
