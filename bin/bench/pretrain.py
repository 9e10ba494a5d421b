"""How fast `pretrain` reads games, and its memory: `python bin/bench/pretrain.py FOLDER [TIMES...]`.

The bundled net plays a million positions, which are kept in FOLDER. They are written with a comment on every move, as
Lichess writes them. Each of TIMES (by default 1 and 10) is a file that repeats them so often, packed with zstd.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import chess.pgn
import psutil
from xopen import xopen

import azasync
from azasync.games.chess.notation import to_game_board
from azasync.presets import Recipe
from azasync.runs.settings import fit_to_machine
from azasync.selfplay.workers.pool import Quota, SelfPlayPool
from azasync.support.machine import run

POSITIONS = 1_000_000
RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1", None: "1/2-1/2"}


def pgn_of(game, record):
    position = azasync.Position.start(game)
    for action in record.actions:
        position = position.play(action)
    written = chess.pgn.Game.from_board(to_game_board(position))
    written.headers["Result"] = RESULTS[record.result]
    for node in written.mainline():
        node.set_clock(180)
    return f"{written}\n\n"


async def play_games(path):
    net = azasync.load_net("bundled", "chess")
    recipe = Recipe.read("chess", changes={"num_simulations": 2})
    config = fit_to_machine(net.game, recipe.resolve()).model_copy(update=net.architecture.model_dump())
    texts, positions = [], 0
    async with SelfPlayPool(net, config, Quota()).running() as pool:
        while positions < POSITIONS / 0.98:  # Some are held out.
            for record in await pool.play_round(net):
                texts.append(pgn_of(net.game, record))
                positions += len(record.actions)
    path.write_text("".join(texts))


def measure(path):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "azasync", "pretrain", "chess", "--pgn", path, "--run", folder]
        started, most = time.monotonic(), 0
        trainer = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while trainer.poll() is None:
            with suppress(psutil.Error):
                most = max(most, sum(each.memory_info().rss for each in [trainer, *trainer.children()]))
            time.sleep(0.5)
        seconds = time.monotonic() - started
        positions = azasync.load_net(folder).provenance.positions
    print(f"{positions:,} positions in {seconds:.0f} s: {positions / seconds:,.0f} a second, in {most >> 20:,} MB")


def main():
    games = Path(sys.argv[1], "games.pgn")
    if not games.exists():
        games.parent.mkdir(parents=True, exist_ok=True)
        run(play_games(games))
    for times in map(int, sys.argv[2:] or [1, 10]):
        path = games.with_name(f"games-{times}.pgn.zst")
        with xopen(path, "wb", threads=0) as file:
            for _ in range(times):
                file.write(games.read_bytes())
        measure(path)


if __name__ == "__main__":
    main()
