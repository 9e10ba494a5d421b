"""The process of a `TimedNetPlayer` at one table. It reads turns and writes actions, as one JSON object a line."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

from azasync.engine.clock import TREE_MEGABYTES, Pace, seconds_for_move
from azasync.engine.searcher import Searcher
from azasync.errors import AzasyncError
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.nets.devices import use_threads
from azasync.nets.net import read_net
from azasync.support.machine import run


async def serve(net_file: Path, device: str, reply: Callable[[dict[str, Any]], None]) -> None:
    """Say when the net is ready, and then answer each turn on stdin."""
    net = read_net(net_file)
    if net.architecture.kind.is_dense:
        use_threads(1)
    async with InferenceQueue(net.game, net.evaluator(device)) as queue:
        searcher = Searcher(queue, net.play_settings, TREE_MEGABYTES << 20)
        await searcher.warm_up(Position.start(net.game))
        reply({"ready": True})
        game_number = None
        for line in sys.stdin:
            received = time.monotonic()
            turn = json.loads(line)
            is_same_game = turn["game_number"] == game_number
            if not is_same_game:
                game_number = turn["game_number"]
                position = Position.start(net.game, turn["state"], turn["mover"])
                known_plies = 0
            for action in turn["actions"][known_plies:]:
                position = position.play_on(action)
            known_plies = len(turn["actions"])

            even_share = seconds_for_move(turn["clock"], turn["increment"])
            pace = Pace.on_clock(even_share, turn["clock"], searcher.tree.agreement)
            await searcher.set_position(position, reuse=is_same_game)
            await searcher.think(partial(_has_time, pace, received), is_on_clock=True)
            reply({"action": searcher.report(1).moves[0].action})


def _has_time(pace: Pace, received: float) -> bool:
    return pace.has_time(time.monotonic() - received)


def main(net_file: str, device: str) -> None:
    """Serve until stdin is closed, and pass on an error as a reply."""
    replies = sys.stdout

    def reply(message: dict[str, Any]) -> None:
        print(json.dumps(message), file=replies, flush=True)

    with redirect_stdout(sys.stderr), suppress(BrokenPipeError):  # A user's game may print.
        try:
            run(serve(Path(net_file), device, reply))
        except AzasyncError as error:
            reply({"error": str(error)})


if __name__ == "__main__":
    main(*sys.argv[1:])
