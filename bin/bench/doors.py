"""Each feature through each interface that users call, on a small and a large input: `python bin/bench/doors.py`.

A row has the seconds from launching a process to its answer, with a warm cache of kernels. With `--cold`, each
interface's first row is also timed with an empty cache. Of the page, only the server is asked: `page.py` has the rest.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import aiohttp

BIN = Path(sys.executable).parent
SMALL, LARGE = 100, 200_000  # Simulations.
LOAD = "import azasync; net = azasync.load_net('bundled', 'chess'); start = azasync.Position.start(net.game); "
BUNDLED = "--checkpoint bundled"


def command(arguments: str, typed: str = "") -> None:
    subprocess.run([BIN / "azasync", *arguments.split()], input=typed, capture_output=True, text=True, check=True)


def python(code: str) -> None:
    subprocess.run([sys.executable, "-c", LOAD + code], capture_output=True, check=True)


def uci(nodes: int) -> None:
    with subprocess.Popen([BIN / "azasync-uci"], stdin=-1, stdout=-1, stderr=-3, text=True) as engine:
        assert engine.stdin and engine.stdout
        print(f"uci\nisready\nposition startpos\ngo nodes {nodes}", file=engine.stdin, flush=True)
        next(line for line in engine.stdout if line.startswith("bestmove"))


def page(level: str) -> None:
    """The net's reply in Play."""

    async def ask(address: str) -> None:
        game = {"net": "bundled", "level": level, "human": 1, "opening": {}}
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{address}socket", origin=address[:-1]) as socket,
        ):
            await socket.send_json({"id": 1, "channel": "play", "request": game})
            while not (await socket.receive_json()).get("data", {}).get("actions"):
                pass

    with subprocess.Popen(
        [BIN / "azasync", "ui", "--no-browser", "--port", "0"], stdout=-1, stderr=-2, text=True
    ) as server:
        assert server.stdout
        address = next(word for line in server.stdout for word in line.split() if word.startswith("http"))
        try:
            asyncio.run(ask(address))
        finally:
            server.terminate()


def train(games: int) -> str:
    return f"azasync.train('chess', games={games}, fresh=True, run='python', settings={{'num_workers': 1}})"


#: For each interface and feature: a function, and its small and its large argument.
DOORS = {
    ("command", "search"): (lambda n: command(f"analyse startpos {BUNDLED} --simulations {n}"), SMALL, LARGE),
    ("command", "match"): (
        lambda n: command(f"eval {BUNDLED} --opponent bundled --games 2 --workers 1 --simulations {n}"),
        2,
        1_000,
    ),
    ("command", "play"): (lambda n: command(f"play {BUNDLED} --simulations {n}", "e4\nquit\n"), SMALL, LARGE),
    ("command", "train"): (lambda n: command(f"train chess --games {n} --workers 1 --fresh --run command"), 1, 200),
    ("Python", "search"): (lambda n: python(f"azasync.search_position(start, net, {n})"), SMALL, LARGE),
    ("Python", "match"): (lambda n: python(f"azasync.play_match(net, net, games=2, simulations={n})"), 2, 1_000),
    ("Python", "train"): (lambda n: python(train(n)), 1, 200),
    ("UCI", "search"): (uci, SMALL, LARGE),
    ("page", "play"): (page, "casual", "best"),
}


def seconds(door: tuple[str, str], size: int) -> str:
    started = time.perf_counter()
    DOORS[door][0](DOORS[door][size])
    return f"{time.perf_counter() - started:.1f}"


def main() -> None:
    os.chdir(tempfile.mkdtemp())
    print("| Interface | Feature | Small | Large | Small, with a cold cache |\n|---|---|---|---|---|")
    timed_cold = set()
    for door in DOORS:
        cold = ""
        if "--cold" in sys.argv and door[0] not in timed_cold:
            timed_cold.add(door[0])
            with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
                cold = seconds(door, 1)
        seconds(door, 1)  # That fills the cache.
        print(f"| {door[0]} | {door[1]} | {seconds(door, 1)} | {seconds(door, 2)} | {cold} |", flush=True)


if __name__ == "__main__":
    main()
