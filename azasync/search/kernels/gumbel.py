"""The steps of Gumbel search at the root, compiled. `textbook_gumbel` has the same in plain Python.

Names and the numbers of equations are those of Danihelka et al., 2022.
"""

from typing import Any

import numpy as np

from azasync.batch import Array
from azasync.search.kernels.arrays import ROOT, TreeArrays, edge_value, edges_of
from azasync.search.kernels.choice import value_spread
from azasync.search.kernels.selection import descend, start
from azasync.support.bits import GOLDEN_RATIO, mix, shift_down, wrapping_product
from azasync.support.jit import kernel, record_type

C_VISIT = 50
PROOF_BONUS = 0.25  # In logits, for each ply by which a forced win is shorter.
TINY = 1e-12

CANDIDATE = record_type(
    edge=np.int64,
    noisy_logit=np.float64,  # g(a) + logits(a)
    score=np.float64,  # g(a) + logits(a) + sigma(q(a))
)


@kernel
def exponential(seed: int, ply: int, move: int) -> float:
    """A random number whose log, negated, is Gumbel noise. It is a hash, so every processor draws the same."""
    bits = mix(wrapping_product(ply * 65_536 + move + 1, GOLDEN_RATIO) ^ seed)
    return float(-np.log((shift_down(bits, 24) + 0.5) / 2.0**40))


@kernel
def draw_candidates(tree: TreeArrays, seed: int, ply: int, odds: Array, candidates: Array) -> None:
    """Draw moves without replacement: those with the highest g(a) + logits(a). `odds` [root moves] is room to work."""
    for i, edge in enumerate(edges_of(tree, tree.nodes[ROOT])):
        odds[i] = (edge.prior + TINY) / exponential(seed, ply, i)  # exp(g(a) + logits(a))
    for i in range(len(odds)):
        rank = 0
        for j in range(len(odds)):
            wins_tie = (odds[j] == odds[i]) & (j < i)
            rank += (odds[j] > odds[i]) | wins_tie
        if rank < len(candidates):
            candidates[rank].edge = i
            candidates[rank].noisy_logit = np.log(odds[i])


@kernel
def visit_best(tree: TreeArrays, candidates: Array, width: int, c_scale: float) -> int:
    """Start a simulation below each of the `width` best candidates. Returns the size of the wave."""
    _sort_candidates(tree, candidates, c_scale / value_spread(tree, ROOT))
    for candidate in candidates[:width]:  # Their subtrees are apart, so no two can collide.
        start(tree, ROOT, candidate.edge)
    return descend(tree)


@kernel
def improve_policy(tree: TreeArrays, candidates: Array, c_scale: float, policy: Array) -> int:
    """Write equation 11's policy into `policy` [root moves], not yet divided by its sum. Returns the winning move."""
    c_scale /= value_spread(tree, ROOT)
    _sort_candidates(tree, candidates, c_scale)
    winner = int(candidates[0].edge)
    most_visits = int(tree.edges[winner].visits)
    weighted_q = prior_sum = 0.0
    highest = -1e30  # Taken off every sigma, so that no exponential overflows.
    for candidate in candidates:
        edge = tree.edges[candidate.edge]
        weighted_q += (edge.prior + TINY) * edge_value(edge)
        prior_sum += edge.prior + TINY
        highest = max(highest, _sigma_of(tree, edge, most_visits, c_scale))
    # Equation 10 completes Q: a move that was not tried is taken to be as good as the average one that was.
    untried = np.exp(_sigma(weighted_q / prior_sum, most_visits, c_scale) - highest)
    for i, edge in enumerate(edges_of(tree, tree.nodes[ROOT])):
        factor = np.exp(_sigma_of(tree, edge, most_visits, c_scale) - highest) if edge.visits else untried
        policy[i] = (edge.prior + TINY) * factor
    return winner


@kernel
def _sort_candidates(tree: TreeArrays, candidates: Array, c_scale: float) -> None:
    """Sort the candidates that halving has kept, best first. They are at the front, and have the most visits."""
    most_visits = int(tree.edges[candidates[0].edge].visits)
    if not most_visits:
        return
    for i in range(len(candidates)):  # An insertion sort.
        edge = candidates[i].edge
        noisy_logit = candidates[i].noisy_logit
        if tree.edges[edge].visits < most_visits:
            return
        score = noisy_logit + _sigma_of(tree, tree.edges[edge], most_visits, c_scale)
        while i > 0 and candidates[i - 1].score < score:
            candidates[i] = candidates[i - 1]
            i -= 1
        candidates[i].edge = edge
        candidates[i].noisy_logit = noisy_logit
        candidates[i].score = score


@kernel
def _sigma(q: float, most_visits: int, c_scale: float) -> float:
    """Equation 8: what a move's Q adds to its logit."""
    return (C_VISIT + most_visits) * c_scale * q


@kernel
def _sigma_of(tree: TreeArrays, edge: Any, most_visits: int, c_scale: float) -> float:
    return _sigma(edge_value(edge), most_visits, c_scale) + PROOF_BONUS * float(edge.proof) * tree.header[0].mate_proofs
