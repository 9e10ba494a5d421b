"""The path of a CUDA card, on a stand-in, and what is said when there is none."""

import asyncio
import logging
import threading

import pytest
import torch

import azasync
from azasync import AzasyncError
from azasync.config import Config
from azasync.nets import devices
from azasync.nets.devices import gpu_obstacle
from azasync.nets.torch_evaluator import fastest_dtype
from azasync.presets import Recipe
from azasync.runs.machine.advice import advise_on_device, what_suits
from azasync.runs.settings import settings_for
from azasync.training.learner import Learner
from bin.bench.stand_ins.gpu import stand_in_gpu
from tests.helpers import CHESS, QUICK, RESNET, SPARSE, same_weights
from tests.training.test_learner import one_batch

without_gpu = pytest.mark.skipif(devices.present_gpu() is not None, reason="there is a GPU")


def new_learner(**settings):
    return Learner(CHESS, Config(**RESNET.model_dump(), device="cuda", inference="central", **settings))


@pytest.mark.parametrize(
    ("capability", "dtype"), [((6, 1), torch.float32), ((7, 5), torch.float16), ((8, 0), torch.bfloat16)]
)
def test_a_card_gets_the_fastest_numbers_that_it_has(capability, dtype):
    with stand_in_gpu("cuda", capability):
        assert (fastest_dtype(RESNET.kind, "cuda"), fastest_dtype(SPARSE.kind, "cuda")) == (dtype, torch.float32)


def test_float16_learns_and_skips_a_step_that_overflows():
    with stand_in_gpu("cuda"):
        learner, examples, losses = new_learner(learning_rate=5e-3), one_batch().pick([0, 1]), []
        for _ in range(10):
            losses.append(learner.find_gradients(examples).policy)
            learner.apply_gradients(0.0)
        learner.find_gradients(examples)
        before = {name: weight.detach().numpy().copy() for name, weight in learner.module.named_parameters()}
        next(learner.module.parameters()).grad.fill_(torch.inf)
        learner.apply_gradients(0.0)
    assert losses[-1] < 0.9 * losses[0]
    assert same_weights(before, {name: weight.detach().numpy() for name, weight in learner.module.named_parameters()})


async def test_the_loop_turns_during_a_step():
    has_turned = threading.Event()
    with stand_in_gpu("cuda"):
        learner, seen = new_learner(), []
        learner.module.register_forward_pre_hook(lambda *_: seen.append(has_turned.wait(10)))
        asyncio.get_running_loop().call_soon(has_turned.set)
        await learner.step(one_batch().pick([0, 1]), 0.0)
    assert seen == [True]


def test_a_run_on_a_card_goes_on_on_a_cpu():
    settings = {**QUICK, **RESNET.model_dump(exclude_unset=True)}
    with stand_in_gpu("cuda", capability=(6, 1)):
        first = azasync.train("connect4", settings=settings, games=4).provenance
    second = azasync.train("connect4", settings={**settings, "device": "cpu"}, games=2).provenance
    assert (first.config["device"], second.config["device"]) == ("cuda", "cpu") and second.steps > first.steps > 0


@pytest.fixture
def card_without_kernels(monkeypatch):
    def to(*_):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging, ...")

    monkeypatch.setattr(devices, "present_gpu", lambda: "cuda")
    monkeypatch.setattr(torch, "ones", lambda _: type("Tensor", (), {"to": to})())


def test_a_card_without_kernels_gets_one_line(card_without_kernels, cli):
    status, _, err = cli("train", "chess", "--config", "chess-gpu", "--device", "cuda")
    assert status == 1 and err.count("\n") == 1 and "no kernel image is available" in err
    assert devices.pick_device("auto", RESNET) == "cpu"


@without_gpu
@pytest.mark.parametrize(("preset", "changes"), [("chess-gpu", {}), ("chess-gpu", {"device": "cpu"}), ("chess", {})])
def test_falling_back_to_the_cpu_is_said_with_its_reason_and_the_better_command(preset, changes, caplog):
    recipe = Recipe.read("chess", preset, changes)
    with caplog.at_level(logging.INFO):
        advise_on_device(CHESS, settings_for(CHESS, recipe)[1], recipe)
    is_fallback = preset == "chess-gpu" and not changes
    assert [record.levelname for record in caplog.records] == ["WARNING"] * is_fallback
    assert (devices.gpu_obstacle() in caplog.text and "`azasync train chess`" in caplog.text) == is_fallback


@without_gpu
def test_without_a_gpu_bench_says_why_and_advises_the_default():
    reason, advice = what_suits(CHESS, speed_of=None)
    assert "torch" in reason and "azasync train chess (sparse" in advice
    with pytest.raises(AzasyncError, match=r"no cuda device.*\(torch "):
        devices.pick_device("cuda", RESNET)


@pytest.mark.parametrize(("gpu_speed", "is_advised"), [(1_000, False), (90_000, True)])
def test_bench_advises_a_gpu_only_if_it_is_fast(gpu_speed, is_advised):
    with stand_in_gpu("cuda"):
        advice = "\n".join(what_suits(CHESS, lambda config: gpu_speed if config.device == "cuda" else 100_000))
    assert f"{gpu_speed:,} on cuda" in advice and ("--config chess-gpu --device cuda" in advice) == is_advised


@pytest.mark.parametrize(
    "failure", ["The NVIDIA driver on your system is too old", "CUDA error: no kernel image is available"]
)
def test_the_owner_of_an_older_card_or_driver_is_told_what_to_install(monkeypatch, failure):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr("azasync.nets.devices._failure_on", lambda _: failure)
    assert gpu_obstacle().endswith("torch --index-url https://download.pytorch.org/whl/cu126")


def test_so_is_one_whose_torch_has_no_cuda_as_on_windows(monkeypatch):
    monkeypatch.setattr("azasync.nets.devices.present_gpu", lambda: None)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert "whl/cu130" in gpu_obstacle()
