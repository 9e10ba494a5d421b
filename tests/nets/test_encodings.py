import pytest

import azasync
from azasync import AzasyncError
from azasync.games.connect4 import Connect4
from azasync.games.features import FeatureSet
from azasync.support.storage import read_arrays
from tests.helpers import CONNECT4, QUICK

SMALL = {**QUICK, "hidden_units": 8}


class LaterConnect4(Connect4):
    """Connect 4 as a later release might have it: with one more feature set, which numbers its features from 1."""

    @property
    def feature_sets(self):
        earlier = super().feature_sets
        old = earlier["rules-2"]

        def extract(batch):
            features = old.extract(batch)
            return features._replace(active=features.active + 1)

        return {**earlier, "later": FeatureSet(old.position_features + 1, old.move_features, extract)}


def test_a_net_of_a_newer_encoding_trains_and_plays_a_net_of_the_older_one():
    azasync.train(CONNECT4, games=4, settings=SMALL, run="old")
    azasync.train(LaterConnect4(), games=4, settings=SMALL, run="new")
    old, new = (azasync.load_net(run, LaterConnect4()) for run in ("old", "new"))
    assert (old.architecture.encoding, new.architecture.encoding) == ("rules-2", "later")
    assert len(new.weights["feature_rows"]) == len(old.weights["feature_rows"]) + 1
    assert azasync.play_match(new, old, games=4, simulations=8).games == 4


def test_a_run_keeps_its_encoding_when_a_newer_one_exists():
    azasync.train(CONNECT4, games=2, settings=SMALL)
    for preset in (None, "connect4"):
        net = azasync.train(LaterConnect4(), games=2, config=preset, settings=SMALL)
        assert net.architecture.encoding == "rules-2"
    with pytest.raises(AzasyncError, match="encoding cannot change from rules-2 to later"):
        azasync.train(LaterConnect4(), games=2, settings={"encoding": "later"})


def test_the_net_and_the_checkpoint_name_the_encoding_and_every_size(tmp_path):
    sizes = {"encoding": "planes", "hidden_units": 8, "value_units": 3, "policy_units": 5}
    azasync.train(CONNECT4, games=2, settings={**QUICK, **sizes}, run="run")
    net, _ = read_arrays(tmp_path / "run/net.safetensors", "net")
    checkpoint, _ = read_arrays(max(tmp_path.glob("run/checkpoints/checkpoint-*")), "checkpoint")
    assert sizes.items() <= net["architecture"].items() and sizes.items() <= checkpoint["provenance"]["config"].items()
    assert azasync.load_net("run").weights["head_rows"].shape == (8, 3 + 5)


def test_an_unknown_encoding_is_refused_with_the_choices():
    azasync.train(LaterConnect4(), games=2, settings=SMALL, run="new")
    with pytest.raises(AzasyncError, match=r"'later' is unknown: .* reads planes or rules-2"):
        azasync.load_net("new", CONNECT4)
    with pytest.raises(AzasyncError, match=r"'rules-2' is unknown: a resnet net for connect4 reads planes$"):
        azasync.train("connect4", config="classic", settings={"encoding": "rules-2"})
