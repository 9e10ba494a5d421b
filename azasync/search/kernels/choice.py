"""Which move a simulation takes at a node: by PUCT, by chance, or at the root because it is owed a visit."""

from typing import Any, NamedTuple

import numpy as np

from azasync.batch import Array
from azasync.search.kernels.arrays import (
    LAST_MARK,
    ROOT,
    SCORE_LANES,
    UNKNOWN,
    TreeArrays,
    edge_value,
    edges_of,
)
from azasync.support.bits import Bitboard, bit, squares
from azasync.support.jit import inlined, kernel

PROOF_WEIGHT = 1e6  # A proof outweighs any estimate.
NO_EDGE = -1
ONE, WORST_SCORE = np.float32(1), np.float32(-1e30)
GROWTH_VISITS = 200  # Exploration starts to grow at about so many visits.
USUAL_SPREAD = 0.2  # Of the results of a position's simulations. It counts as two of them.


@inlined
def _variance(node: Any) -> float:
    """How much the results of a node's simulations differ."""
    return float((node.squared_errors + 2 * USUAL_SPREAD * USUAL_SPREAD) / (node.visits + 2))


@inlined
def _exploration_weight(settings: Any, node: Any) -> float:
    """The weight of a node's priors in PUCT. With the paper's settings, that is c_puct * sqrt(visits)."""
    weight = settings.c_puct * np.sqrt(np.float32(node.visits))
    if settings.c_puct_growth:
        weight *= 1 + settings.c_puct_growth * np.log(np.float32(1 + node.visits / GROWTH_VISITS))
    if settings.variance_weight and node.visits > 1:
        spread = np.sqrt(_variance(node))
        weight *= 1 + settings.variance_weight * (spread / USUAL_SPREAD - 1)
    return float(weight)


@kernel
def value_spread(tree: TreeArrays, node_index: int) -> float:
    """The unit of a node's values: 1 or, with a `least_spread`, how far apart its mean and its tried moves lie."""
    if not tree.header[0].least_spread:
        return 1.0
    node = tree.nodes[node_index]
    low = high = node.value_sum / node.visits
    for edge in edges_of(tree, node):
        if edge.visits:
            low, high = min(low, edge_value(edge)), max(high, edge_value(edge))
    return float(max(high - low, tree.header[0].least_spread))


@inlined
def first_play_urgency(settings: Any, node: Any, unit: float) -> float:
    """FPU: what a move that has not been tried is taken to be worth."""
    if not settings.first_play_is_parent:
        return 0.0
    reduction = settings.first_play_reduction + settings.tried_prior_reduction * np.sqrt(node.tried_prior)
    return float(node.value_sum / node.visits - unit * reduction)


class Weights(NamedTuple):
    """What the scores of one node's moves share. They are in float32, since most GPUs are very slow at float64."""

    exploration: Any
    first_play_urgency: Any
    virtual_loss: Any
    proof: Any


@inlined
def weights_of(tree: TreeArrays, node_index: int) -> Weights:
    """They hold until the node's next visit is counted."""
    settings, node, unit = tree.header[0], tree.nodes[node_index], value_spread(tree, node_index)
    return Weights(
        np.float32(unit * _exploration_weight(settings, node)),
        np.float32(first_play_urgency(settings, node, unit)),
        np.float32(unit * settings.virtual_loss),
        np.float32(PROOF_WEIGHT if settings.mate_proofs else 0),
    )


@kernel
def score_of(edge: Any, weights: Weights) -> Any:
    """PUCT: Q + U. A simulation in flight counts as a visit that went somewhat badly, so the next goes elsewhere."""
    q = np.float32(edge.value_sum) / max(np.float32(edge.visits), ONE) + weights.proof * np.float32(edge.proof)
    q += weights.first_play_urgency * np.float32(edge.visits == 0)
    u, loss = weights.exploration * edge.prior, weights.virtual_loss * np.float32(edge.in_flight)
    visits = np.float32(edge.visits + edge.in_flight)
    # This is u / (1 + visits) - loss / visits, with one division. It is the search's hottest line.
    return q + (u * max(visits, ONE) - loss * (ONE + visits)) / (max(visits, ONE) * (ONE + visits))


@kernel
def _contenders(tree: TreeArrays, node: Any) -> Bitboard:
    """The marks of the moves that need a score. Of the untried ones, only that with the highest prior can win."""
    if node.next_mark == UNKNOWN:
        best, best_prior = 0, -ONE
        for move in range(min(node.edge_count, LAST_MARK + 1)):
            is_tried = node.tried_marks >> move & 1
            prior = tree.edges[node.first_edge + move].prior - np.float32(2 * is_tried)  # A branch would be slower.
            if prior > best_prior:
                best, best_prior = move, prior
        node.next_mark = best
    return node.tried_marks | bit(node.next_mark)


@kernel
def _puct(tree: TreeArrays, node_index: int) -> int:
    """The index of the node's edge that has the highest PUCT score."""
    node, weights = tree.nodes[node_index], weights_of(tree, node_index)
    best, best_score = 0, WORST_SCORE
    for move in squares(_contenders(tree, node)):
        score = score_of(tree.edges[node.first_edge + move], weights)
        if score > best_score:
            best, best_score = move, score
    for move in range(LAST_MARK + 1, node.edge_count):
        score = score_of(tree.edges[node.first_edge + move], weights)
        if score > best_score:
            best, best_score = move, score
    return int(node.first_edge) + best


@kernel
def best_edge(tree: TreeArrays, node_index: int) -> int:
    """The index of the edge that a simulation takes at a node."""
    return _next_outcome(tree, node_index) if tree.nodes[node_index].is_chance else _puct(tree, node_index)


@inlined
def score_all(tree: TreeArrays, node: Any, weights: Weights) -> Array:
    """The scores [moves] of a node at which several simulations choose. After a choice, only that move's changes."""
    scores = tree.scores[: node.edge_count + -node.edge_count % SCORE_LANES]
    for move in range(len(scores)):
        scores[move] = WORST_SCORE
    for move, edge in enumerate(edges_of(tree, node)):
        scores[move] = score_of(edge, weights)
    return scores


@kernel
def highest(scores: Array, moves: int) -> int:
    """`scores.argmax()`, as two loops that the compiler can vectorise. Even with NaN it is one of the `moves`."""
    top, first = WORST_SCORE, np.int32(len(scores))
    for move in range(len(scores)):
        top = max(top, scores[move])
    for move in range(len(scores)):
        first = min(first, np.int32(move) if scores[move] == top else np.int32(len(scores)))
    return min(int(first), moves - 1)


@kernel
def _next_outcome(tree: TreeArrays, node_index: int) -> int:
    """Each outcome of chance is tried once, and then as often as it is likely. How good it is has no part in this."""
    best, best_need = 0, 0.0
    for i, edge in enumerate(edges_of(tree, tree.nodes[node_index])):
        visits = edge.visits + edge.in_flight
        need = edge.prior / (1 + visits) + (visits == 0)
        if need > best_need:
            best, best_need = i, need
    return int(tree.nodes[node_index].first_edge) + best


@kernel
def forced_root_edge(tree: TreeArrays) -> int:
    """A root move with less than its part of `root_share`, or NO_EDGE. A mate's first move often has a tiny prior."""
    root = tree.nodes[ROOT]
    least_visits = int(tree.header[0].root_share * root.visits / root.edge_count)
    if least_visits:
        for i, edge in enumerate(edges_of(tree, root)):
            if edge.visits < least_visits and not edge.in_flight and not edge.proof:
                return i
    return NO_EDGE


@kernel
def sharp_root_edge(tree: TreeArrays) -> int:
    """The root move with the fewest visits for its sharpness, if it is the sharp moves' turn. Otherwise NO_EDGE.

    A sacrifice looks as bad as a blunder until its point is found. But its results differ more, and it often leaves
    few replies.
    """
    header, root = tree.header[0], tree.nodes[ROOT]
    simulation = root.visits + header.leaf_count  # Those in flight count too.
    is_their_turn = int(simulation * header.root_share) > int((simulation - 1) * header.root_share)
    if simulation <= header.sharp_share_after or not is_their_turn:
        return NO_EDGE
    best, best_need = NO_EDGE, 0.0
    for i, edge in enumerate(edges_of(tree, root)):
        if edge.child > ROOT and not edge.in_flight and not edge.proof:
            child = tree.nodes[edge.child]
            sharpness = _variance(child) / np.sqrt(child.edge_count)
            if sharpness / edge.visits > best_need:
                best, best_need = i, sharpness / edge.visits
    return best
