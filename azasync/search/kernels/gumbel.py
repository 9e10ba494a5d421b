"""The steps of Gumbel search at the root: draw the candidates, visit the best of them, and improve the policy."""

from typing import Any

import numpy as np

from azasync.batch import Array
from azasync.search.kernels.arrays import ROOT, TreeArrays, edge_value, edges_of
from azasync.search.kernels.selection import descend
from azasync.support.jit import direct, kernel, record_type

VISIT_OFFSET = 50  # The paper's c_visit.
PROOF_BONUS = 0.25  # In logits, for each ply by which a forced win is shorter.
TINY = 1e-12

CANDIDATE = record_type(
    edge=np.int64,
    noisy_logit=np.float64,  # The move's log prior plus its Gumbel noise.
    score=np.float64,  # That, plus what the search has found.
)


@direct
@kernel
def draw_candidates(tree: TreeArrays, exponentials: Array, candidates: Array) -> None:
    """Draw moves without replacement: those with the highest log prior plus Gumbel noise.

    `exponentials` is [root moves] random numbers, and is overwritten. Minus the log of one is Gumbel noise.
    """
    odds = exponentials
    for i, edge in enumerate(edges_of(tree, tree.nodes[ROOT])):
        odds[i] = (edge.prior + TINY) / (exponentials[i] + TINY)
    for i in range(len(odds)):
        rank = 0
        for j in range(len(odds)):
            wins_tie = (odds[j] == odds[i]) & (j < i)
            rank += (odds[j] > odds[i]) | wins_tie
        if rank < len(candidates):
            candidates[rank].edge = i
            candidates[rank].noisy_logit = np.log(odds[i])


@direct
@kernel
def visit_best(tree: TreeArrays, candidates: Array, width: int, value_scale: float) -> int:
    """Start a simulation below each of the `width` best candidates. Returns the size of the wave."""
    _sort_candidates(tree, candidates, value_scale)
    for candidate in candidates[:width]:  # Their subtrees are apart, so no two can collide.
        descend(tree, ROOT, candidate.edge)
    return int(tree.header[0].leaf_count)


@direct
@kernel
def improve_policy(tree: TreeArrays, candidates: Array, value_scale: float, policy: Array) -> tuple[int, float]:
    """Write exp(log prior + gain) into `policy` [root moves], and return the winning action and its value."""
    _sort_candidates(tree, candidates, value_scale)
    winner = tree.edges[candidates[0].edge]
    weight = (VISIT_OFFSET + winner.visits) * value_scale
    value_sum = prior_sum = 0.0
    top_gain = -1e30  # Taken off every gain, so that no exponential overflows.
    for candidate in candidates:
        edge = tree.edges[candidate.edge]
        value_sum += (edge.prior + TINY) * edge_value(edge)
        prior_sum += edge.prior + TINY
        top_gain = max(top_gain, _gain(edge, weight))
    # A move that was not tried is taken to be as good as the average one that was.
    untried = np.exp(weight * value_sum / prior_sum - top_gain)
    for i, edge in enumerate(edges_of(tree, tree.nodes[ROOT])):
        factor = np.exp(_gain(edge, weight) - top_gain) if edge.visits else untried
        policy[i] = (edge.prior + TINY) * factor
    return int(winner.action), edge_value(winner)


@kernel
def _sort_candidates(tree: TreeArrays, candidates: Array, value_scale: float) -> None:
    """Sort the candidates that are still in the race, best first. They are at the front, and have the most visits."""
    visits = tree.edges[candidates[0].edge].visits
    if not visits:
        return
    for i in range(len(candidates)):  # An insertion sort.
        edge = candidates[i].edge
        noisy_logit = candidates[i].noisy_logit
        if tree.edges[edge].visits < visits:
            return
        score = noisy_logit + _gain(tree.edges[edge], (VISIT_OFFSET + visits) * value_scale)
        while i > 0 and candidates[i - 1].score < score:
            candidates[i] = candidates[i - 1]
            i -= 1
        candidates[i].edge = edge
        candidates[i].noisy_logit = noisy_logit
        candidates[i].score = score


@kernel
def _gain(edge: Any, weight: float) -> float:
    """What the search adds to a visited move's logit."""
    return weight * edge_value(edge) + PROOF_BONUS * float(edge.proof)
