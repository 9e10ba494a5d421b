"""How fast self-play is, and whether a change has left its games as they were."""

import asyncio
import time
from collections import defaultdict

from azasync.config import Config
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net
from azasync.resident.players import ResidentPlayers, check_device, open_players, slots_that_fit
from azasync.runs.machine.warm_up import warm_up
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.selfplay.plans import NUMBERS_PER_RANK
from azasync.selfplay.workers.pool import Quota, SelfPlayPool
from azasync.support.machine import in_background

WARM_UP_SHARE = 0.2
SIGNATURE_GAMES = 16


async def simulations_per_second(net: Net, config: Config, seconds: float) -> float:
    """Root visits a wall-clock second, in endless self-play with a fixed net. Start-up is not counted."""
    await warm_up(net.game, config)
    endless = config.model_copy(update={"games_per_iteration": 0, "positions_per_iteration": 2**62})
    async with SelfPlayPool(net, endless, Quota()).running() as pool:
        pool.order(net)
        await _next_simulation_counts(pool, pool.simulation_counts())
        await asyncio.sleep(WARM_UP_SHARE * seconds)
        before = pool.simulation_counts()
        await asyncio.sleep(seconds)
        after = await _next_simulation_counts(pool, before)
        return sum((new - old) / (now - then) for (then, old), (now, new) in zip(before, after, strict=True))


async def resident_speed(net: Net, config: Config, seconds: float) -> tuple[float, dict[str, float]]:
    """The same for resident self-play with all its slots in use, and the share of the time that each part takes."""
    await check_device(net, config)
    slots = slots_that_fit(net.game, config)
    endless = config.model_copy(update={"games_per_iteration": 0, "concurrent_games": slots})
    grown = Quota(first_number=NUMBERS_PER_RANK // 2)  # So its games have the searches and starts of a long run.
    async with open_players(net.game, endless, grown) as players, in_background(_play_on(players, net)):
        await _next_move(players)
        await asyncio.sleep(WARM_UP_SHARE * seconds)
        then, before = await _next_move(players)
        await asyncio.sleep(seconds)
        now, after = await _next_move(players)
        parts = players.games.seconds = defaultdict(float)  # Timing makes the host wait, so it comes afterwards.
        await asyncio.sleep(WARM_UP_SHARE * seconds)
        total = (await _next_move(players))[0] - now
    shares = {part: spent / total for part, spent in parts.items()}
    return (after - before) / (now - then), shares | {"new games and the rest": 1 - sum(shares.values())}


async def _play_on(players: ResidentPlayers, net: Net) -> None:
    while True:
        await players.play_round(net)


async def _next_move(players: ResidentPlayers) -> tuple[float, int]:
    """The time and the count of simulations, once a move has ended."""
    before = players.simulations
    while players.simulations == before:
        await asyncio.sleep(0.001)
    return time.perf_counter(), players.simulations


async def _next_simulation_counts(pool: SelfPlayPool, earlier: list[tuple[float, int]]) -> list[tuple[float, int]]:
    """The counts, once each shard has reported more simulations than in `earlier`. A slow net reports rarely."""
    while any(new <= old for (_, old), (_, new) in zip(earlier, pool.simulation_counts(), strict=True)):
        await asyncio.sleep(0.05)
    return pool.simulation_counts()


async def node_signature(net: Net, config: Config) -> int:
    """The simulations in the seed's first games. One move that differs all but surely changes it."""
    async with InferenceQueue(net.game, net.evaluator("cpu" if config.kind.is_fast else config.device)) as queue:
        self_play = SelfPlay(net.game, config, queue.expand)
        await asyncio.gather(*(self_play.play(number, new_tree(net.game, config)) for number in range(SIGNATURE_GAMES)))
    return self_play.simulations
