import json
from pathlib import Path

import pytest

from azasync import AzasyncError
from azasync.config import Config
from azasync.errors import ConfigError
from azasync.migrations import migrated
from azasync.presets import Recipe, preset_names
from azasync.support.text import parse_assignments
from tests.helpers import ROOT

KEYS = (
    "n_blocks n_channels num_simulations c_puct dirichlet_alpha dirichlet_weight temperature_threshold"
    " games_per_iteration training_steps_per_iteration batch_size replay_buffer_capacity min_buffer_size"
    " eval_interval eval_games num_iterations"
)
CLASSIC = {
    "tictactoe-classic": (4, 32, 50, 1.5, 1.0, 0.25, 6, 100, 500, 64, 50_000, 5_000, 5, 200, 50),
    "chess-classic": (10, 128, 200, 2.5, 0.3, 0.25, 30, 100, 2000, 256, 500_000, 50_000, 5, 100, 80),
    "chess-large": (19, 256, 800, 2.5, 0.3, 0.25, 30, 500, 5000, 512, 500_000, 50_000, 5, 100, 200),
}


def from_file(content, game="chess"):
    Path("mine.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Recipe.read(game, "mine.toml").resolve()


@pytest.mark.parametrize("name", preset_names())
def test_every_preset_is_valid_and_classic_ones_are_the_papers_recipe(name):
    config = Recipe.read("chess", name).resolve()
    is_papers = (config.net, config.search, config.td_lambda, config.weight_averaging) == ("resnet", "puct", 1, 0)
    assert is_papers == ("classic" in name or "large" in name)


@pytest.mark.parametrize(("name", "values"), CLASSIC.items())
def test_classic_presets_have_their_values(name, values):
    config = Recipe.read("chess", name).resolve()
    assert tuple(getattr(config, key) for key in KEYS.split()) == values
    assert (config.learning_rate, config.weight_decay, config.seed, config.device) == (1e-3, 1e-4, 42, "auto")


@pytest.mark.parametrize(
    ("game", "source", "folder"),
    [
        ("chess", None, "chess"),
        ("chess", "classic", "chess-classic"),
        ("chess", "chess-gpu", "chess-gpu"),
        ("othello:Othello", None, "othello"),
        ("othello:Othello", "classic", "othello-classic"),
    ],
)
def test_a_run_is_named_for_its_preset(game, source, folder):
    assert Recipe.read(game, source).name == folder


def test_a_file_stands_on_the_classic_preset_or_on_its_base():
    assert (from_file("n_blocks = 2").n_channels, from_file('base = "chess"').net) == (128, "sparse")


def test_a_file_from_windows_reads_like_a_clean_one():
    assert from_file(b"\xef\xbb\xbf# caf\xe9\r\nseed = 7\r\n") == from_file("seed = 7")


@pytest.mark.parametrize("base", ["chess-classic", "classic"])
def test_a_users_file_keeps_the_meaning_that_it_had(base):
    released = json.loads((ROOT / f"tests/fixtures/format-2/{base}.json").read_text())
    config = from_file(f'base = "{base}"', "nim:Nim").model_dump(mode="json", exclude={"num_workers"})
    assert config == migrated(released, Config)


def test_set_takes_values_as_typed():
    changes = parse_assignments(["learning_rate=3e-4", "overlap = false", "search='puct'", "min_buffer_size=5_000"])
    config = Recipe.read("chess", None, changes).resolve()
    assert (config.learning_rate, config.overlap, config.search, config.min_buffer_size) == (3e-4, False, "puct", 5000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("num_simulation = 5", "did you mean num_simulations"),
        ('base = "chess"\nn_blocks = 5', "n_blocks has no effect .* preset chess-classic"),
        ("hidden_units = 5", "hidden_units has no effect .* preset chess$"),
        ('base = "nope"', "no preset"),
        ("n_blocks = 1000000", "n_blocks = 1000000: .* 80"),
        ("n_blocks = true", "true or false"),
        ("learning_rate = nan", "learning_rate"),
        ("replay_buffer_capacity = 10", "min_buffer_size"),
        ("[training]\nseed = 1", "flat"),
        ("seed: 1", "line 1"),
        ("seed = 1".encode("utf-16"), "UTF-8"),
        ("#" * 70_000, "limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_the_cause(content, message):
    with pytest.raises(AzasyncError, match=message):
        from_file(content)


def test_a_preset_may_be_typed_in_any_case():
    assert Recipe.read("chess", "Chess-GPU").preset == "chess-gpu"


def test_only_a_near_name_is_suggested_and_every_net_that_has_a_setting_is_named():
    with pytest.raises(ConfigError, match=r"unknown setting 'scheduler'$"):
        Recipe.read("chess", None, {"scheduler": "cosine"}).resolve()
    with pytest.raises(ConfigError, match='unless net = "resnet" or "sparse"'):
        Recipe.read("chess", None, {"net": "mine:Net", "draw_head": True}).resolve()
