import asyncio
from types import SimpleNamespace

import numpy as np
import pytest

from azasync.inference import central
from azasync.inference.central import CentralServer, EvalRequest
from azasync.selfplay.workers.supervisor import _send_in_order
from tests.helpers import TICTACTOE
from tests.inference.test_queue import turns

REQUEST = EvalRequest(*TICTACTOE.describe(np.array([TICTACTOE.initial_state()] * 7))[:3])


class Device:
    def __init__(self):
        self.passes, self.gate = [], asyncio.Event()

    async def evaluate(self, batch):
        self.passes.append(len(batch.rows))
        await self.gate.wait()


@pytest.mark.parametrize(("max_rows", "passes"), [(100, [28, 28]), (14, [14, 14])])
async def test_a_pass_waits_for_every_shard_and_the_next_is_queued_behind_it(max_rows, passes, monkeypatch):
    monkeypatch.setattr(central, "PATIENCE_SECONDS", 1_000)
    async with CentralServer(device := Device(), max_rows, lambda: 4) as server:
        for _ in range(8):
            server.submit(REQUEST, 7)
            await turns()
        assert device.passes == passes


async def test_a_shard_that_asks_nothing_holds_up_no_other():
    async with CentralServer(device := Device(), 100, lambda: 4) as server:
        device.gate.set()
        for _ in range(3):
            await asyncio.wait_for(server.submit(REQUEST, 7), 60)
    assert device.passes == [7] * 3


async def test_replies_go_back_in_the_order_of_the_requests():
    first, second, replies, sent = asyncio.Future(), asyncio.Future(), asyncio.Queue(), []
    sender = asyncio.create_task(_send_in_order(replies, SimpleNamespace(send=sent.append)))
    for reply in (first, second):
        replies.put_nowait(reply)
    for reply, result in [(second, 2), (first, 1)]:
        reply.set_result(result)
        await turns()
    sender.cancel()
    assert sent == [1, 2]
