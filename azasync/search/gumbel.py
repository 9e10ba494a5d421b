"""Gumbel search (Danihelka et al., 2022), which improves on the net with very few simulations.

A few root moves are drawn from the net's policy, and meet in a knockout: each round visits those
that are left, and drops the worse half. Below the root, PUCT chooses as usual.
"""

from typing import Any

import numpy as np

from azasync.batch import Array, Expand
from azasync.search.choice import Choice
from azasync.search.kernels.arrays import ROOT, TreeArrays, edge_value, edges_of
from azasync.search.kernels.selection import descend
from azasync.search.tree import Tree
from azasync.support.jit import direct, kernel, record_type

VISIT_OFFSET = 50  # The paper's c_visit.
PROOF_BONUS = 0.25  # In logits, for each ply by which a forced win is shorter.
TINY = 1e-12

CANDIDATE = record_type(edge=np.int64, draw=np.float64, score=np.float64)


def halving_schedule(simulations: int, candidates: int) -> list[int]:
    """How many root moves each wave visits: 16, 8, 4, 4 for 32 simulations and 16 candidates."""
    width = min(candidates, simulations)
    rounds, waves = max((width - 1).bit_length(), 1), list[int]()
    while (left := simulations - sum(waves)) > 0:
        repeats = max(simulations // (rounds * width), 1)
        waves += [width] * min(repeats, left // width) or [left]
        width = max((width + 1) // 2, min(width, 2))
    return waves


class GumbelSelfPlay:
    """A position with fewer moves than `candidates` is given fewer simulations too."""

    def __init__(self, simulations: int, candidates: int, value_scale: float) -> None:
        self.schedule, self.value_scale = halving_schedule(simulations, candidates), value_scale

    async def choose(self, tree: Tree, expand: Expand, rng: np.random.Generator, ply: int) -> Choice:
        """Search a tree that has just been planted."""
        moves = tree.move_count
        candidates = np.empty(min(self.schedule[0], moves), CANDIDATE)
        draw_candidates(tree.arrays, rng.standard_exponential(moves), candidates)
        for width in self.schedule:
            leaves = visit_best(tree.arrays, candidates, width, self.value_scale)
            tree.back_up(await expand(tree.arrays.wave[:leaves]))
        policy = np.empty(moves)
        action, value = conclude(tree.arrays, candidates, self.value_scale, policy)
        return Choice(action, policy, value)


@direct
@kernel
def draw_candidates(tree: TreeArrays, exponentials: Array, candidates: Array) -> None:
    """Draw moves without replacement: those with the highest log prior plus Gumbel noise."""
    odds = exponentials  # Minus the log of an exponential variate is a Gumbel variate.
    for i, edge in enumerate(edges_of(tree, tree.nodes[ROOT])):
        odds[i] = (edge.prior + TINY) / (exponentials[i] + TINY)
    for i in range(len(odds)):
        rank = 0
        for j in range(len(odds)):
            rank += (odds[j] > odds[i]) | ((odds[j] == odds[i]) & (j < i))
        if rank < len(candidates):
            candidates[rank].edge, candidates[rank].draw = i, np.log(odds[i])


@direct
@kernel
def visit_best(tree: TreeArrays, candidates: Array, width: int, value_scale: float) -> int:
    """Start a simulation below each of the `width` best candidates. Returns the size of the wave."""
    _rank(tree, candidates, value_scale)
    for candidate in candidates[:width]:  # Their subtrees are apart, so no two can collide.
        descend(tree, ROOT, candidate.edge)
    return int(tree.header[0].leaf_count)


@kernel
def _rank(tree: TreeArrays, candidates: Array, value_scale: float) -> None:
    """Sort those that are still in the race, which are the first and the most visited, best first."""
    visits = tree.edges[candidates[0].edge].visits
    for i in range(len(candidates) if visits else 0):
        index, draw = candidates[i].edge, candidates[i].draw
        if tree.edges[index].visits < visits:
            return
        score = draw + _gain(tree.edges[index], (VISIT_OFFSET + visits) * value_scale)
        while i > 0 and candidates[i - 1].score < score:
            candidates[i] = candidates[i - 1]
            i -= 1
        candidates[i].edge, candidates[i].draw, candidates[i].score = index, draw, score


@kernel
def _gain(edge: Any, weight: float) -> float:
    """What the search adds to a visited move's logit."""
    return weight * edge_value(edge) + PROOF_BONUS * float(edge.proof)


@direct
@kernel
def conclude(tree: TreeArrays, candidates: Array, value_scale: float, policy: Array) -> tuple[int, float]:
    """Write the improved policy, softmax(log prior + gain), and return the winner and its value."""
    _rank(tree, candidates, value_scale)
    winner = tree.edges[candidates[0].edge]
    weight = (VISIT_OFFSET + winner.visits) * value_scale
    value_sum, prior_sum, top = 0.0, 0.0, -1e30
    for candidate in candidates:
        edge = tree.edges[candidate.edge]
        value_sum += (edge.prior + TINY) * edge_value(edge)
        prior_sum += edge.prior + TINY
        top = max(top, _gain(edge, weight))
    # A move that was not tried is taken to be as good as the average one that was.
    untried = np.exp(weight * value_sum / prior_sum - top)
    for i, edge in enumerate(edges_of(tree, tree.nodes[ROOT])):
        policy[i] = (edge.prior + TINY) * (np.exp(_gain(edge, weight) - top) if edge.visits else untried)
    return int(winner.action), edge_value(winner)
