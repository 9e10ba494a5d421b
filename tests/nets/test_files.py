import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from azasync import AzasyncError, load_net
from azasync.support import storage
from tests.helpers import CHESS, CONNECT4, RESNET, SPARSE, random_net, same_weights

PATH = Path("net.safetensors")


@pytest.mark.parametrize("architecture", [SPARSE, RESNET], ids=["sparse", "resnet"])
def test_a_net_comes_back_as_it_was_saved(architecture):
    (net := random_net(CONNECT4, architecture)).save(PATH)
    loaded = load_net(PATH)
    assert (loaded.game.name, loaded.architecture) == ("connect4", architecture.for_game(CONNECT4))
    assert same_weights(loaded.weights, net.weights)


def test_any_flipped_bit_or_cut_is_noticed():
    random_net(CONNECT4).save(PATH)
    whole, rng = PATH.read_bytes(), np.random.default_rng(0)
    for place in [*rng.integers(0, 700, 60), *rng.integers(len(whole), size=20)]:
        flipped = whole[:place] + bytes([whole[place] ^ 1 << rng.integers(8)]) + whole[place + 1 :]
        for damaged in (flipped, whole[:place]):
            PATH.write_bytes(damaged)
            with pytest.raises(AzasyncError, match="damaged"):
                load_net(PATH)


def test_other_files_are_refused_by_name(monkeypatch):
    def refusal(game=None):
        with pytest.raises(AzasyncError) as caught:
            load_net(PATH, game)
        return str(caught.value)

    assert "there is no net at" in refusal()
    safetensors.numpy.save_file({"weight": np.zeros(3)}, PATH)
    assert "not an azasync net" in refusal()
    storage.write_arrays(PATH, "replay", {}, {"values": np.zeros(3)})
    assert "is a replay file" in refusal()
    (net := random_net(CONNECT4)).save(PATH)
    assert "for connect4, not for chess" in refusal("chess")
    replace(net, game=CHESS).save(PATH)
    assert "do not fit" in refusal()
    replace(net, weights={**net.weights, "head_bias": net.weights["head_bias"] * np.nan}).save(PATH)
    assert "not finite" in refusal()
    replace(net, architecture=SPARSE.model_copy(update={"hidden_units": 10**9})).save(PATH)
    assert "limits" in refusal()
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        net.save(PATH)
    assert "upgrade azasync" in refusal()


def test_a_net_gets_the_permissions_of_any_new_file_and_clears_away_a_write_that_was_cut_short():
    Path(f".{PATH}.partial").mkdir()
    Path(f".{PATH}.partial/half").touch()
    random_net(CONNECT4).save(PATH)
    assert os.listdir() == [PATH.name]
    Path("plain").touch()
    assert PATH.stat().st_mode == Path("plain").stat().st_mode


def test_a_full_disk_leaves_the_old_file(monkeypatch):
    def no_space(_):
        raise OSError(28, "No space left on device")

    (old := random_net(CONNECT4)).save(PATH)
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(AzasyncError, match="No space left"):
        random_net(CONNECT4, seed=1).save(PATH)
    assert same_weights(load_net(PATH).weights, old.weights) and os.listdir() == [PATH.name]
