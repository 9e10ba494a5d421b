"""Searching from Python, beside self-play with the same net: `python bin/bench/python_search.py`."""

import asyncio
import time
from statistics import median

import numpy as np

import azasync
from azasync.presets import Recipe
from azasync.runs.machine.bench import simulations_per_second
from azasync.runs.settings import settings_for

SEARCHES, SIMULATIONS, LONG_SEARCH = 2_000, 32, 100_000
TICK_SECONDS = 0.001


async def worst_lateness(work: asyncio.Task[azasync.Analysis]) -> float:
    """By how many seconds a timer on this loop is late at most, while `work` runs."""
    worst = 0.0
    while not work.done():
        due = time.perf_counter() + TICK_SECONDS
        await asyncio.sleep(TICK_SECONDS)
        worst = max(worst, time.perf_counter() - due)
    return worst


def print_speed(name: str, analyses: list[azasync.Analysis], started: float) -> None:
    speed = sum(analysis.simulations for analysis in analyses) / (time.perf_counter() - started)
    print(f"{name}: {speed:,.0f} simulations/s", flush=True)


async def main() -> None:
    net, rng = azasync.load_net("bundled", "chess"), np.random.default_rng(0)
    positions = [azasync.Position.start(net.game).play_randomly(number % 40, rng) for number in range(SEARCHES)]
    _, config = settings_for(net.game, Recipe.read("chess", None, {"num_workers": 1, "device": "cpu"}))
    print(f"self-play on one core: {await simulations_per_second(net, config, 3):,.0f} simulations/s")
    async with azasync.Searcher(net) as searcher:
        started = time.perf_counter()
        print_speed("search_positions", azasync.search_positions(positions, net, SIMULATIONS), started)
        started = time.perf_counter()
        searches = (searcher.search(position, SIMULATIONS) for position in positions)
        print_speed("asyncio.gather", await asyncio.gather(*searches), started)
        seconds = []
        for position in positions[:200]:
            started = time.perf_counter()
            await searcher.search(position, SIMULATIONS)
            seconds.append(time.perf_counter() - started)
        print(f"one search alone: a median of {1e3 * median(seconds):.2f} ms")
        late = await worst_lateness(asyncio.create_task(searcher.search(positions[20], LONG_SEARCH)))
        print(f"a timer during {LONG_SEARCH:,} simulations: at most {1e3 * late:.1f} ms late")


if __name__ == "__main__":
    asyncio.run(main())
