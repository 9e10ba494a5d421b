"""A net for `docs/examples/pig.py` against the exact optimum, with the first move shared.

Run `python bin/bench/own_games/pig_optimum.py RUN [GAMES] [SIMULATIONS]` with `docs/examples` on the path.
"""

import sys

import numba
import numpy as np

import azasync

GOAL = 100
ROLL, HOLD = range(2)


@numba.njit
def worth_of_holding() -> tuple[np.ndarray, float]:
    """By how much holding beats rolling [mine, theirs, turn], and how often the first player wins."""
    wins = np.zeros((GOAL, GOAL, GOAL))
    holds = np.zeros((GOAL, GOAL, GOAL))
    for total in range(2 * GOAL - 2, -1, -1):  # Points are never lost, so each sum of them needs only larger ones.
        change = 1.0
        while change > 1e-12:
            change = 0.0
            for mine in range(max(total - GOAL + 1, 0), min(total, GOAL - 1) + 1):
                theirs = total - mine
                for turn in range(GOAL - mine - 1, -1, -1):
                    roll = (1 - wins[theirs, mine, 0]) / 6
                    for die in range(2, 7):
                        roll += (1.0 if mine + turn + die >= GOAL else wins[mine, theirs, turn + die]) / 6
                    hold = 1 - wins[theirs, mine + turn, 0] if turn else 0.0
                    change = max(change, abs(max(roll, hold) - wins[mine, theirs, turn]))
                    wins[mine, theirs, turn], holds[mine, theirs, turn] = max(roll, hold), hold - roll
    return holds, wins[0, 0, 0]


def main(run: str, games: int = 20_000, simulations: int = 32) -> None:
    net, rng = azasync.load_net(run), np.random.default_rng(0)
    holds, first_wins = worth_of_holding()
    nets_holds: dict[tuple[int, ...], bool] = {}  # A search always gives the same, so each position is searched once.
    states = np.zeros((games, 3), int)  # Mine, theirs, the turn's.
    is_nets_turn = np.arange(games) % 2 == 0
    won, regret = 0, 0.0
    while len(states):
        asks = is_nets_turn & (states[:, 2] > 0)
        new = list({key for key in map(tuple, states[asks].tolist()) if key not in nets_holds})
        positions = [azasync.Position.start(net.game, np.array([*key, 0, 0])) for key in new]
        for key, found in zip(new, azasync.search_positions(positions, net, simulations), strict=True):
            nets_holds[key] = found.moves[0].action == HOLD
        edges = holds[tuple(states.T)]
        is_hold = edges > 0
        is_hold[asks] = [nets_holds[key] for key in map(tuple, states[asks].tolist())]
        regret += np.abs(edges[is_hold != (edges > 0)]).sum()
        dice = rng.integers(1, 7, len(states))
        mine, theirs, turn = states.T
        passes = is_hold | (dice == 1)
        passed = np.column_stack([theirs, mine + turn * is_hold, 0 * turn])
        states = np.where(passes[:, None], passed, np.column_stack([mine, theirs, turn + dice]))
        is_nets_turn ^= passes
        is_over = states[:, 0] + states[:, 2] >= GOAL
        won += int((is_over & is_nets_turn).sum())
        states, is_nets_turn = states[~is_over], is_nets_turn[~is_over]
    print(f"Between two optimal players, the first wins {first_wins:.2%}")
    print(f"The net wins {won / games:.2%} ± {0.98 / games**0.5:.2%} of {games:,} games, at {simulations} simulations")
    print(f"Its errors cost {regret / games:.2%} a game, so with no luck it would win {0.5 - regret / games:.2%}")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
