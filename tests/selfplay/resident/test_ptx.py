"""Every kernel compiles for a GPU, which takes none. That it also runs there, only the tests marked `gpu` can show."""

import sys
from types import SimpleNamespace

import pytest

import azasync
from azasync.config import Config
from azasync.selfplay.resident import kernels, launch
from azasync.selfplay.resident.games import ResidentGames
from bin.bench.stand_ins.gpu import stand_in_gpu

pytest.importorskip("numba_cuda")

T4, H100 = (7, 5), (9, 0)
INPUTS = [
    ("chess", "sparse", "auto"),
    ("chess", "resnet", "planes"),
    ("chess", "resnet", "history"),
    ("connect4", "sparse", "auto"),
    ("connect4", "resnet", "planes"),
    ("tictactoe", "sparse", "auto"),
    ("tictactoe", "resnet", "planes"),
    ("go:Go", "sparse", "auto"),
]


def games_for(name, net="sparse", encoding="auto"):
    game = azasync.load_game(name)
    config = Config(net=net, encoding=encoding, search="gumbel", device="cpu").for_game(game)
    return ResidentGames(config.variant_of(game), config, 2)


def assert_compiles(monkeypatch, kernel, arguments, **names):
    cuda = launch.numba_cuda()
    for module in ("numba.cuda.dispatcher", "numba.cuda", "numba.cuda.api"):
        monkeypatch.setattr(sys.modules[module], "get_current_device", lambda: SimpleNamespace(compute_capability=T4))

    class Table:
        def __init__(self, array):
            self.__cuda_array_interface__ = {**array.__array_interface__, "data": (1 << 32, False)}

    grid = launch.CudaRecompiler(Table).grid_of(kernel, **names)
    typeof = sys.modules["numba.cuda.typing.typeof"].typeof
    for capability in (T4, H100):
        ptx, _ = cuda.compile_ptx(grid, (typeof(2), typeof(arguments)), fastmath=True, cc=capability)
        assert ".entry" in ptx and ".target sm_{}{}".format(*capability) in ptx


@pytest.mark.slow
@pytest.mark.parametrize(("game", "net", "encoding"), INPUTS)
def test_the_rules_and_the_inputs_compile(game, net, encoding, monkeypatch):
    leaves = games_for(game, net, encoding).leaves
    assert_compiles(monkeypatch, leaves.kernel, (1, 1, *leaves.arguments), **leaves.names)


@pytest.mark.slow
def test_the_search_compiles(monkeypatch):
    games = games_for("connect4")  # Its arrays have the same types in every game.
    assert_compiles(monkeypatch, kernels.search, (0, games.tables, games.schedules.array, 1.0))
    assert_compiles(monkeypatch, kernels.choose, (games.tables, 1.0))


def test_without_the_extra_one_line_says_what_to_install(monkeypatch, cli):
    launch.numba_cuda.cache_clear()
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with stand_in_gpu("cuda"):
        status, _, err = cli("train", "connect4", "--set", "self_play=resident")
    assert status == 1 and err.count("\n") == 1 and "azasync[cuda]" in err
