"""What differs on macOS and its GPU, simulated."""

import asyncio
import socket
import threading
import time

import pytest
import torch
from torch.nn.modules import module as modules

import azasync
from azasync.config import Config
from azasync.nets.resnet.module import ResNet
from azasync.support.link import Link
from azasync.training.learner import Learner
from bin.bench.stand_ins.gpu import stand_in_gpu
from tests.helpers import CHESS, QUICK, RESNET, random_net
from tests.nets.test_nets import assert_equals_module, shaken
from tests.training.test_learner import one_batch

SMALL = {**QUICK, **RESNET.model_dump(exclude_unset=True), "concurrent_games": 12, "positions_per_iteration": 40}


async def test_a_batch_crosses_a_link_in_a_few_turns_though_sockets_start_with_8_kb():
    ends = socket.socketpair()
    for end in ends:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 8 << 10)
    near, far = [await Link.over(end) for end in ends]
    near.send(message := bytes(300_000))
    arrival, turns = asyncio.create_task(far.receive()), 0
    while not arrival.done():
        turns += 1
        await asyncio.sleep(0)
    near.close()
    far.close()
    assert arrival.result() == message and turns < 10


def layouts_and_gradients(device):
    """Whether each input of batch normalisation, and each gradient that it gets, is in the plain layout."""
    learner, is_plain = Learner(CHESS, Config(**RESNET.model_dump(), device=device)), []

    def note(layer, inputs, output):
        if isinstance(layer, torch.nn.BatchNorm2d):
            is_plain.append(inputs[0].is_contiguous())
            output.register_hook(lambda gradient: is_plain.append(gradient.is_contiguous()))

    with modules.register_module_forward_hook(note):
        learner.find_gradients(one_batch())
    return is_plain, [parameter.grad for parameter in learner.module.parameters()]


def test_batch_normalisation_never_meets_channels_last_on_mps_and_learns_the_same(monkeypatch):
    monkeypatch.setattr("azasync.nets.torch_evaluator.has_bfloat16", lambda _: False)
    plain_on_cpu, expected = layouts_and_gradients("cpu")
    with stand_in_gpu("mps"):
        plain_on_mps, gradients = layouts_and_gradients("mps")
    assert not all(plain_on_cpu) and len(plain_on_mps) == 8 and all(plain_on_mps)
    torch.testing.assert_close(gradients, expected, atol=1e-4, rtol=1e-3)


async def test_mps_plays_in_float16_and_agrees_with_the_cpu():
    net = shaken(random_net(CHESS, RESNET))
    with stand_in_gpu("mps"):
        evaluator = net.evaluator("mps")
        await assert_equals_module(net, evaluator, 0.01)
    assert evaluator.dtype == torch.float16


def test_a_run_on_mps_shows_it_few_shapes_and_one_thread_at_a_time(monkeypatch):
    forward, in_use, lengths = ResNet.forward, threading.Lock(), []

    def forward_on_mps(module, planes, legal):
        assert in_use.acquire(blocking=False), "two threads at once"
        time.sleep(0.002)
        in_use.release()
        lengths.extend([len(planes), len(legal)])
        return forward(module, planes, legal)

    with stand_in_gpu("mps"), monkeypatch.context() as patches:
        patches.setattr("azasync.runs.session.warm_up", lambda *_: asyncio.sleep(0))
        patches.setattr(ResNet, "forward", forward_on_mps)
        net = azasync.train("chess", settings={**SMALL, "max_plies": 4, "batch_size": 21}, games=40)
    assert net.provenance.config["device"] == "mps" and net.provenance.steps > 10
    assert set(lengths) <= {16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048}


def test_several_ranks_are_refused_on_mps(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with stand_in_gpu("mps"), pytest.raises(azasync.AzasyncError, match="several ranks cannot use mps"):
        azasync.train("chess", settings=SMALL, games=1)
