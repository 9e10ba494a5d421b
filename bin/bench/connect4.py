"""How often a Connect 4 net errs: `python bin/bench/connect4.py FOLDER [CHECKPOINT]`.

FOLDER holds Pascal Pons's test sets, whose lines are a position's moves and its exact score. An error
is a move that turns a win into less, or a draw into a loss. The judge is `pip install bitbully`, which
is AGPL and no dependency of azasync.
"""

import sys
from pathlib import Path

import numpy as np
from bitbully import BitBully, Board

from azasync import Net, load_net, search_position

SIMULATIONS = 600


def is_error(net: Net, solver: BitBully, moves: str, score: int) -> bool:
    if score < 0:
        return False
    column = search_position(net.game.parse_position(moves), net, SIMULATIONS).best.action
    return np.sign(solver.score_move(Board([int(digit) - 1 for digit in moves]), column)) < np.sign(score)


def main(folder: str, checkpoint: str = "bundled") -> None:
    net, solver = load_net(checkpoint, "connect4"), BitBully()
    for path in sorted(Path(folder).glob("Test_*")):
        lines = [line.split() for line in path.read_text().splitlines()]
        errors = sum(is_error(net, solver, moves, int(score)) for moves, score in lines)
        print(f"{path.name}: {errors} errors in {len(lines)} positions, {errors / len(lines):.1%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
