"""Every kernel compiles for a GPU, which takes none. That it also runs there, only the tests marked `gpu` can show."""

import sys
from types import SimpleNamespace

import pytest
import torch

import azasync
from azasync.config import Config
from azasync.resident import launch
from azasync.resident.backend import ResidentBackend
from azasync.resident.games import ResidentGames
from azasync.resident.replay import ResidentReplay
from azasync.selfplay.plans import plan_game
from azasync.training.learner import Learner
from azasync.training.replay import Replay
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


@pytest.fixture
def launches(monkeypatch):
    """Each kernel that is launched, with its names and arguments. None of them runs."""
    found = {}

    class Recorder:
        def __init__(self, boundscheck):
            self.bound = lambda kernel, **names: (kernel, tuple(names.items()))
            self.entry = lambda _loop, body: lambda *arguments: found.setdefault(body, arguments)

    monkeypatch.setattr(launch, "Recompiler", Recorder)
    launch.launcher.cache_clear()
    yield found
    launch.launcher.cache_clear()


def play_and_learn(name, net, encoding):
    game = azasync.load_game(name)
    config = Config(net=net, encoding=encoding, search="gumbel", device="cpu", n_blocks=1).for_game(game)
    game = config.variant_of(game)
    learner, games = Learner(game, config, backend=ResidentBackend), ResidentGames(game, config, 2)
    games.use_net(learner.published_net())
    games.start({0: plan_game(game, config, 0)})
    games.queue_moves(1)
    first = torch.zeros(2, dtype=torch.int64)
    learner.find_gradients(ResidentReplay(Replay(game, config), game, config, learner.module).batch_of(first, first, 2))


@pytest.fixture(scope="module")
def compiled():
    return set()


@pytest.mark.slow
@pytest.mark.parametrize(("game", "net", "encoding"), INPUTS)
def test_every_kernel_of_a_move_and_a_gradient_step_compiles(game, net, encoding, launches, compiled, monkeypatch):
    support = launch.cuda_support()
    for module in ("numba.cuda.dispatcher", "numba.cuda", "numba.cuda.api"):
        monkeypatch.setattr(sys.modules[module], "get_current_device", lambda: SimpleNamespace(compute_capability=T4))
    play_and_learn(game, net, encoding)
    assert len(launches) >= (9 if net == "sparse" else 4)
    typeof = sys.modules["numba.cuda.typing.typeof"].typeof
    for kernel, names in launches.keys() - compiled:
        grid = support.CudaRecompiler().grid_of(kernel, **dict(names))
        for capability in (T4, H100):
            ptx, _ = support.cuda.compile_ptx(
                grid, tuple(map(typeof, launches[kernel, names])), fastmath=True, cc=capability
            )
            assert ".entry" in ptx and ".target sm_{}{}".format(*capability) in ptx
            assert "nocopy_reshape" not in ptx  # A kernel that links numba-cuda's helpers cannot be cached.
    compiled.update(launches)


def test_without_the_extra_one_line_says_what_to_install(monkeypatch, cli):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with stand_in_gpu("cuda"):
        status, _, err = cli("train", "connect4", "--set", "self_play=resident")
    assert status == 1 and err.count("\n") == 1 and "azasync[cuda]" in err
