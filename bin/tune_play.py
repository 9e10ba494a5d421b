"""Tune a net's constants of play by SPSA: `python bin/tune_play.py NET OUT [SIMULATIONS [STEPS]]`.

Each step shifts all constants at random, one way for one player and the other way for its opponent. The constants then
move towards the winner of a short match. OUT is the same net with the tuned constants. Check it with `eval --sprt`.
"""

import sys
from dataclasses import replace

import numpy as np

from azasync import Net, load_net, play_match
from azasync.search.settings import SearchSettings

GAMES_PER_STEP = 16
#: How far a step shifts each constant's logarithm. A shift must be worth some Elo, or the match only measures luck.
SHIFTS = {"c_puct": 0.3, "policy_temperature": 0.25, "first_play_reduction": 0.5, "root_share": 0.6}
FIRST_RATE = 1.0  # At first, a clean sweep moves the constants by this many shifts. The rate then falls to a fifth.


def with_constants(net: Net, logarithms: np.ndarray) -> Net:
    constants = dict(zip(SHIFTS, np.exp(logarithms).round(3).tolist(), strict=True))
    return replace(net, own_settings=SearchSettings(**net.play_settings.model_dump() | constants))


def main(checkpoint: str, out: str, simulations: str = "2000", steps: str = "200") -> None:
    net, rng = load_net(checkpoint), np.random.default_rng(0)
    logarithms = np.log([getattr(net.play_settings, name) for name in SHIFTS])
    for step in range(int(steps)):
        shift = rng.choice([-1, 1], len(SHIFTS)) * list(SHIFTS.values())
        up, down = with_constants(net, logarithms + shift), with_constants(net, logarithms - shift)
        score = play_match(up, down, games=GAMES_PER_STEP, simulations=int(simulations), seed=step).score
        rate = FIRST_RATE / (1 + 4 * step / int(steps))
        logarithms += rate * (2 * score - 1) * shift
        tuned = with_constants(net, logarithms)
        tuned.save(out)
        print(step + 1, tuned.play_settings.model_dump(include=set(SHIFTS)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
