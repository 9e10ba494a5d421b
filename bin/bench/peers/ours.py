"""azasync's self-play, with all that it does besides searching."""

import asyncio
import time
from contextlib import suppress
from itertools import count

from azasync import load_net
from azasync.batch import Batch
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import random_net
from azasync.presets import Recipe
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.support.machine import run
from peers.common import CHESS, NO_NET, RESNET, SECONDS, SIMULATIONS, WITH_RESNET

BUNDLED = load_net("bundled")
NETS = NO_NET, WITH_RESNET, BUNDLED.architecture.describe()


class NoNet:
    """Leaves every logit and value at zero."""

    async def evaluate(self, batch: Batch) -> None:
        pass


async def _self_play_speed(queue: InferenceQueue, games: int) -> float:
    config = Recipe.read("chess", None, {"num_simulations": SIMULATIONS}).resolve()
    self_play, numbers = SelfPlay(CHESS, config, queue.expand), count()

    async def play_on() -> None:
        tree = new_tree(self_play.game, self_play.config)
        for number in numbers:
            await self_play.play(number, tree)

    async with queue:
        await self_play.play(0, new_tree(self_play.game, self_play.config))  # Not counted, since it may compile.
        before, began = self_play.simulations, time.perf_counter()
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(play_on() for _ in range(games))), SECONDS)
        return (self_play.simulations - before) / (time.perf_counter() - began)


def speed(net: str, games: int) -> float:
    player = random_net(CHESS, RESNET) if net == WITH_RESNET else BUNDLED
    return run(_self_play_speed(InferenceQueue(CHESS, NoNet() if net == NO_NET else player.evaluator()), games))
