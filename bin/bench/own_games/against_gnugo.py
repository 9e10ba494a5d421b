"""A net for `docs/examples/go.py` against GNU Go at level 10, with area scoring and the same komi.

Run `python bin/bench/own_games/against_gnugo.py RUN [GAMES] [SECONDS A MOVE]` with `docs/examples` on the path.
Each core plays one game at a time.
"""

import asyncio
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import accumulate

import azasync
from azasync.engine.searcher import TreeSearcher
from azasync.inference.queue import DirectQueue
from azasync.support.machine import usable_cores

GNUGO = shutil.which("gnugo") or "/usr/games/gnugo"
# Our rules count every stone on the board as alive, so GNU Go must capture the dead ones before it passes.
FLAGS = "--mode gtp --level 10 --boardsize 9 --komi 7.5 --chinese-rules --capture-all-dead"
TREE_BYTES = 256 << 20
RESIGN_BELOW = -0.95  # That saves time, and can only cost the net games.


async def net_wins(net: azasync.Net, seconds: float, number: int) -> bool:
    """Play one game. The net is Black in those with even numbers."""
    searcher = TreeSearcher(DirectQueue(net.game, net.evaluator()), net.play_settings, TREE_BYTES)
    await searcher.warm_up()
    with subprocess.Popen([GNUGO, *FLAGS.split(), "--seed", str(number + 1)], stdin=-1, stdout=-1, text=True) as gnugo:

        def ask(command: str) -> str:
            assert gnugo.stdin and gnugo.stdout
            print(command, file=gnugo.stdin, flush=True)
            answer, _ = gnugo.stdout.readline(), gnugo.stdout.readline()
            assert answer.startswith("="), answer
            return answer[1:].strip().lower()

        position = azasync.Position.start(net.game)
        while position.result is None:
            if position.mover == number % 2:
                deadline = time.monotonic() + seconds
                await searcher.set_position(position, reuse=True)
                await searcher.think(lambda deadline=deadline: time.monotonic() < deadline)
                analysis = searcher.report(1)
                if analysis.value < RESIGN_BELOW:
                    return False
                move = position.name_of(analysis.moves[0].action)
                ask(f"play {'bw'[position.mover]} {move}")
            elif (move := ask(f"genmove {'bw'[position.mover]}")) == "resign":
                return True
            position = position.play(move)
    return (position.result > 0) == (position.mover == number % 2)


def play_game(run: str, seconds: float, number: int) -> bool:
    return asyncio.run(net_wins(azasync.load_net(run), seconds, number))


def main(run: str, games: str = "100", seconds: str = "0.5") -> None:
    with ProcessPoolExecutor(usable_cores()) as pool:
        results = pool.map(partial(play_game, run, float(seconds)), range(int(games)))
        for played, wins in enumerate(accumulate(results, initial=0)):
            print(f"{wins} wins in {played} games", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
