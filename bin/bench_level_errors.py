"""Whether weak levels err as people do: `python bin/bench_level_errors.py PUZZLES.csv`, with Lichess's puzzles.

A puzzle's first move is an error that a person really made. Each level is put in that person's place, and the script
counts how often it makes the very same error. It is then given the puzzle: it should solve easy ones more often.
"""

import csv
import sys

import numpy as np

from azasync import Net, load_net
from azasync.arena.level_player import LevelPlayer
from azasync.arena.players import Turn
from azasync.engine.levels import level_named
from azasync.games.position import Position
from azasync.support.machine import run

LEVELS = ("beginner", "novice", "casual", "improver", "club")
EASY, HARD = 1200, 1700  # Puzzles' ratings.


async def moves_of(name: str, net: Net, positions: list[Position]) -> np.ndarray:
    """The action [positions] that a level plays in each."""
    rng = np.random.default_rng(0)
    async with LevelPlayer(net, level_named(name, net)) as player, player.seat() as move:
        return np.array([await move(Turn(position, rng)) for position in positions])


def main(path: str) -> None:
    net = load_net("bundled", "chess")
    with open(path, encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    games = [net.game.parse_position(row["FEN"]).play_all(row["Moves"].split()[:2]).history() for row in rows]
    before_errors, puzzles, solved = map(list, zip(*games, strict=True))
    errors = np.array([position.last_action for position in puzzles])
    solutions = np.array([position.last_action for position in solved])
    ratings = np.array([int(row["Rating"]) for row in rows])
    is_easy, is_hard = ratings < EASY, ratings > HARD
    print(f"{len(rows)} puzzles: {is_easy.sum()} easy and {is_hard.sum()} hard")
    print(
        f"A random move makes the same error in {np.mean([1 / len(each.legal_actions) for each in before_errors]):.0%}"
    )
    for name in LEVELS:
        is_same = run(moves_of(name, net, before_errors)) == errors
        is_solved = run(moves_of(name, net, puzzles)) == solutions
        print(
            f"| `{name}` | {is_same.mean():.0%} | {is_solved[is_easy].mean():.0%} | {is_solved[is_hard].mean():.0%} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
