"""Gumbel search (Danihelka et al., 2022), which improves on the net with very few simulations.

A few root moves are drawn from the net's policy, and compared by sequential halving: each round visits
those that are left, and drops the worse half. Below the root, PUCT chooses as usual.
"""

import functools

import numpy as np

from azasync.batch import Expand
from azasync.search.kernels import gumbel
from azasync.search.tree import Choice, Tree
from azasync.support.jit import direct

_draw_candidates = direct(gumbel.draw_candidates)
_visit_best = direct(gumbel.visit_best)
_improve_policy = direct(gumbel.improve_policy)


class GumbelSelfPlay:
    """Chooses the moves of one game by Gumbel search. All its noise comes from `seed`.

    A position with fewer moves than `candidates` is given fewer simulations too.
    """

    def __init__(self, simulations: int, candidates: int, c_scale: float, seed: int) -> None:
        self.schedule = halving_schedule(simulations, candidates)
        self.c_scale = c_scale
        self.seed = seed

    async def choose(self, tree: Tree, expand: Expand, ply: int) -> Choice:
        """Search a tree that holds only its root."""
        policy = np.empty(tree.move_count)
        candidates = np.empty(min(self.schedule[0], len(policy)), gumbel.CANDIDATE)
        _draw_candidates(tree.arrays, self.seed, ply, policy, candidates)
        for width in self.schedule:
            leaves = _visit_best(tree.arrays, candidates, width, self.c_scale)
            tree.back_up(await expand(tree.arrays.wave[:leaves]))
        winner = _improve_policy(tree.arrays, candidates, self.c_scale, policy)
        return Choice(winner, winner, policy)


@functools.lru_cache(maxsize=16)
def halving_schedule(simulations: int, candidates: int) -> list[int]:
    """How many root moves each wave visits: 16, 8, 4, 4 for 32 simulations and 16 candidates."""
    width = min(candidates, simulations)
    rounds = max((width - 1).bit_length(), 1)
    waves: list[int] = []
    left = simulations
    while left >= width:
        even_share = max(simulations // (rounds * width), 1)
        repeats = min(even_share, left // width)
        waves += [width] * repeats
        left -= width * repeats
        if width > 2:  # The last two meet until the end.
            width = (width + 1) // 2
    return [*waves, left] if left else waves
