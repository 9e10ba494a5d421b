"""A net for `docs/examples/twenty48.py`: its mean score and its largest tiles, beside a search with no net.

Run `python bin/bench/own_games/tiles.py RUN [GAMES] [SIMULATIONS] [NO-NET GAMES]` with `docs/examples` on the path.
"""

import asyncio
import sys
from collections import Counter

import azasync
from azasync.arena.setup import set_up_match
from azasync.arena.solo import MeanScore, baselines_for


def main(run: str, games: int = 100, simulations: int = 200, games_with_no_net: int = 100) -> None:
    match = set_up_match(azasync.load_net(run), games=games, simulations=simulations, workers=None)
    no_net = baselines_for(match, simulations)["mcts"]
    no_net.games = games_with_no_net
    for name, each in (("the net", match), ("no net", no_net)):
        if each.games:
            asyncio.run(each.play())
            tiles = Counter(2 ** int(game.end.state[:16].max()) for game in each.finished)
            print(f"{name}: {MeanScore.of(each)}; games by largest tile: {dict(sorted(tiles.items()))}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
