import asyncio

import numpy as np
import pytest

from azasync import Position
from azasync.batch import wave_of
from azasync.inference.batcher import Batcher
from azasync.inference.central import CentralServer, RemoteEvaluator
from azasync.inference.queue import InferenceQueue
from tests.helpers import CHESS, random_net


class Doubler:
    def __init__(self):
        self.batches, self.gate = [], asyncio.Event()
        self.gate.set()

    async def __call__(self, requests):
        self.batches.append(requests)
        await self.gate.wait()
        if "poison" in requests:
            raise ValueError("the net failed")
        return [2 * request for request in requests]


async def turns(count=5):
    for _ in range(count):
        await asyncio.sleep(0)


async def test_a_lone_request_is_answered_within_a_few_turns_of_the_loop():
    async with Batcher(Doubler(), 100) as batcher:
        future = batcher.submit(4, 1)
        await turns()
        assert future.result() == 8


async def test_clients_that_ask_again_at_once_stay_in_one_batch():
    async def client(number):
        return [await batcher.submit(10 * number + turn, 1) for turn in range(3)]

    async with Batcher(net := Doubler(), 1_000) as batcher:
        answers = await asyncio.gather(*map(client, range(200)))
    assert answers == [[20 * number + 2 * turn for turn in range(3)] for number in range(200)]
    assert list(map(len, net.batches)) == [200] * 3


async def test_batches_are_bounded_and_no_request_is_split():
    async with Batcher(net := Doubler(), 8) as batcher:
        await asyncio.gather(*(batcher.submit(rows, rows) for rows in [3, 5, 4, 5, 20, 1]))
    assert net.batches == [[3, 5], [4], [5], [20], [1]]


async def test_an_error_reaches_every_waiter_and_the_queue_goes_on():
    async with Batcher(Doubler(), 8) as batcher:
        results = await asyncio.gather(batcher.submit(1, 1), batcher.submit("poison", 1), return_exceptions=True)
        assert [str(result) for result in results] == ["the net failed"] * 2
        assert await batcher.submit(3, 1) == 6


async def test_cancelling_a_client_disturbs_no_other():
    async with Batcher(net := Doubler(), 8) as batcher:
        net.gate.clear()
        before, during, survivor = (batcher.submit(number, 1) for number in (1, 2, 3))
        before.cancel()
        await turns()
        during.cancel()
        net.gate.set()
        assert await survivor == 6
    assert net.batches == [[2, 3]]


async def test_closing_leaves_nobody_waiting():
    async with Batcher(net := Doubler(), 1) as batcher:
        net.gate.clear()
        futures = [batcher.submit(1, 1), batcher.submit(2, 1)]
        await turns()
    assert all(future.cancelled() for future in futures)


async def test_a_pause_holds_clients_until_it_ends():
    async with Batcher(Doubler(), 8) as batcher:
        batcher.pause()
        future = batcher.submit(1, 1)
        await turns()
        assert not future.done()
        batcher.resume()
        assert await future == 2


async def test_two_lanes_have_two_batches_away_at_once():
    async with Batcher(net := Doubler(), 1, max_in_flight=2) as batcher:
        net.gate.clear()
        for number in range(3):
            batcher.submit(number, 1)
        await turns()
        assert net.batches == [[0], [1]]


@pytest.mark.parametrize("is_central", [False, True])
async def test_each_wave_gets_its_own_positions_and_evaluations(is_central):
    evaluator, rng = random_net(CHESS).evaluator(), np.random.default_rng(0)
    parents = [Position.start(CHESS).play_randomly(plies, rng) for plies in range(12)]
    waves = [
        np.vstack([wave_of(each.state, a) for a in each.legal_actions[: 1 + i % 4]]) for i, each in enumerate(parents)
    ]

    def send(request):
        server.submit(request, len(request.rows)).add_done_callback(lambda done: remote.deliver(done.result()))

    remote = RemoteEvaluator(send)
    async with (
        CentralServer(evaluator, 64) as server,
        InferenceQueue(CHESS, remote if is_central else evaluator, 8, max_in_flight=2) as queue,
    ):
        answers = await asyncio.gather(*map(queue.expand, waves))
    for wave, (batch, first) in zip(waves, answers, strict=True):
        await evaluator.evaluate(alone := CHESS.step(wave))
        own = slice(first, first + len(wave))
        assert np.array_equal(batch.states[own], alone.states)
        assert np.array_equal(batch.rows["value"][own], alone.rows["value"])
        assert np.array_equal(batch.logits[batch.rows[first].first_move :][: len(alone.logits)], alone.logits)
