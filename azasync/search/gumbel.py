"""Gumbel search (Danihelka et al., 2022), which improves on the net with very few simulations.

A few root moves are drawn from the net's policy, and meet in a knockout: each round visits those
that are left, and drops the worse half. Below the root, PUCT chooses as usual.
"""

import functools

import numpy as np

from azasync.batch import Expand
from azasync.search.kernels.gumbel import CANDIDATE, draw_candidates, improve_policy, visit_best
from azasync.search.tree import Choice, Tree


class GumbelSelfPlay:
    """Chooses self-play moves by Gumbel search.

    A position with fewer moves than `candidates` is given fewer simulations too.
    """

    def __init__(self, simulations: int, candidates: int, value_scale: float) -> None:
        self.schedule = halving_schedule(simulations, candidates)
        self.value_scale = value_scale

    async def choose(self, tree: Tree, expand: Expand, rng: np.random.Generator, ply: int) -> Choice:
        """Search a tree that holds only its root."""
        moves = tree.move_count
        candidates = np.empty(min(self.schedule[0], moves), CANDIDATE)
        draw_candidates(tree.arrays, rng.standard_exponential(moves), candidates)
        for width in self.schedule:
            leaves = visit_best(tree.arrays, candidates, width, self.value_scale)
            tree.back_up(await expand(tree.arrays.wave[:leaves]))
        policy = np.empty(moves)
        action, value = improve_policy(tree.arrays, candidates, self.value_scale, policy)
        return Choice(action, policy, value)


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
