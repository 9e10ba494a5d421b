"""Whether `mcts` gains from its budget: `python bin/bench_mcts.py [GAME] [GAMES]`.

Each budget plays the one below it. For a game that has a perfect solver, 5,000 playouts play that instead.
"""

import sys
from itertools import pairwise

from azasync import load_game
from azasync.arena.match import Match
from azasync.arena.mcts_player import MctsPlayer
from azasync.arena.openings import random_openings
from azasync.arena.opponents import opponent_named
from azasync.arena.strength import Strength
from azasync.games.profiles import profile_of
from azasync.support.machine import run

BUDGETS = (10, 100, 1_000, 5_000)


def main(name: str = "connect4", games: str = "100") -> None:
    game = load_game(name)
    players = [MctsPlayer(game, playouts) for playouts in BUDGETS]
    if "solver" in profile_of(game).baselines:
        players = [opponent_named("solver", game, Strength()), players[-1]]
    openings = random_openings(game, (int(games) + 1) // 2, 0)
    for other, player in pairwise(players):
        score = run(Match(player, other, openings, int(games)).play())
        elo, low, high = score.rating
        pairing = f"{player.budget} against {other.budget or other.name}"
        print(f"{pairing}: {score}, {elo:+z.0f} ({low:+z.0f} to {high:+z.0f})")


if __name__ == "__main__":
    main(*sys.argv[1:])
