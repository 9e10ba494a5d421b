"""The first half of a simulation: walk down from the root to a move that has not been tried."""

from typing import Any

import numpy as np

from azasync.batch import Array, copy_into
from azasync.search.kernels.arrays import REPEATED, ROOT, UNEXPANDED, TreeArrays, edge_value, edges_of
from azasync.search.kernels.backup import add_visit, enter
from azasync.search.kernels.transpositions import record_path_step
from azasync.support.jit import inlined, kernel

PROOF_WEIGHT = 1e6  # A proof outweighs any estimate.
NO_EDGE = -1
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


@inlined
def _puct(tree: TreeArrays, node_index: int, unproven_only: bool) -> int:
    """The index of the node's edge that has the highest PUCT score.

    A simulation in flight counts as a visit that went somewhat badly, which sends the next one elsewhere.
    """
    settings = tree.header[0]
    node = tree.nodes[node_index]
    # This loop is the search's hottest. It keeps to float32, since most GPUs are very slow at float64.
    unit = value_spread(tree, node_index)
    exploration = np.float32(unit * _exploration_weight(settings, node))
    untried = np.float32(first_play_urgency(settings, node, unit))
    virtual_loss = np.float32(unit * settings.virtual_loss)
    proof_weight = np.float32(PROOF_WEIGHT if settings.mate_proofs else 0)
    best, best_score = 0, np.float32(-1e30)
    for i, edge in enumerate(edges_of(tree, node)):
        if edge.visits or edge.in_flight:
            value, visits = untried, np.float32(edge.visits + edge.in_flight)
            if edge.visits:
                value = np.float32(edge.value_sum) / np.float32(edge.visits) + proof_weight * np.float32(edge.proof)
            if edge.in_flight:
                value -= virtual_loss * np.float32(edge.in_flight) / visits
            score = value + exploration * edge.prior / (np.float32(1) + visits)
        else:
            score = untried + exploration * edge.prior
        if score > best_score and not (unproven_only and edge.proof):
            best, best_score = i, score
    return int(node.first_edge) + best


@kernel
def best_edge(tree: TreeArrays, node_index: int) -> int:
    """The index of the edge that a simulation takes at a node."""
    return _next_outcome(tree, node_index) if tree.nodes[node_index].is_chance else _puct(tree, node_index, False)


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
def _forced_root_edge(tree: TreeArrays) -> int:
    """A root move with less than its part of `root_share`, or NO_EDGE. A mate's first move often has a tiny prior."""
    root = tree.nodes[ROOT]
    least_visits = int(tree.header[0].root_share * root.visits / root.edge_count)
    if least_visits:
        for i, edge in enumerate(edges_of(tree, root)):
            if edge.visits < least_visits and not edge.in_flight and not edge.proof:
                return i
    return NO_EDGE


@kernel
def _sharp_root_edge(tree: TreeArrays) -> int:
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


@kernel
def _next_root_edge(tree: TreeArrays, unproven_only: bool) -> int:
    """The root move that the next simulation starts with: one that is owed a visit, or else PUCT's choice."""
    edge_index = _forced_root_edge(tree)
    if edge_index == NO_EDGE:
        edge_index = _sharp_root_edge(tree)
    if edge_index == NO_EDGE:
        edge_index = _puct(tree, ROOT, unproven_only)
    return edge_index


@kernel
def descend(tree: TreeArrays, node_index: int, edge_index: int) -> bool:
    """Follow PUCT from an edge to a leaf, and add it to the wave. False if it is there already."""
    edge = tree.edges[edge_index]
    while edge.child > ROOT:
        enter(tree, node_index, edge_index)
        if edge.proof:
            break
        node_index = edge.child
        edge_index = best_edge(tree, node_index)
        edge = tree.edges[edge_index]
    if edge.child != UNEXPANDED or edge.proof:  # The result is known: no need to ask the net.
        value = 0.0 if edge.child == REPEATED and not edge.proof else edge_value(edge)
        add_visit(tree, node_index, edge_index, value, 0.0 if value else 1.0)
    elif edge.in_flight:
        return False
    else:
        _add_to_wave(tree, node_index, edge_index)
    return True


@kernel
def _add_to_wave(tree: TreeArrays, node_index: int, edge_index: int) -> None:
    """Ask for the position after an edge, and mark the path to it as in flight."""
    slot = tree.header[0].leaf_count
    tree.header[0].leaf_count += 1
    tree.leaves[slot].node = node_index
    tree.leaves[slot].edge = edge_index
    tree.leaves[slot].transposition = UNEXPANDED
    tree.wave[slot, 0] = tree.edges[edge_index].action
    copy_into(tree.wave[slot, 1:], tree.states[node_index])
    while True:
        tree.edges[edge_index].in_flight += 1
        record_path_step(tree, slot, node_index, edge_index)
        if node_index == ROOT:
            return
        edge_index = tree.nodes[node_index].parent_edge
        node_index = tree.nodes[node_index].parent


@kernel
def select_leaves(tree: TreeArrays, simulations: int) -> int:
    """Start up to `simulations` simulations, until two reach the same leaf. Returns the size of the wave."""
    for _ in range(simulations):
        if not descend(tree, ROOT, _next_root_edge(tree, False)):
            break
    return int(tree.header[0].leaf_count)


@kernel
def select_unproven_leaves(tree: TreeArrays, simulations: int) -> int:
    """Like `select_leaves`, but only through the root's unproven moves, of which there must be one."""
    for _ in range(simulations):
        if not descend(tree, ROOT, _next_root_edge(tree, True)):
            break
    return int(tree.header[0].leaf_count)


@kernel
def select_below(tree: TreeArrays, node_index: int, edge_indices: Array) -> int:
    """Start one simulation through each of a node's `edge_indices` [n]. Returns the size of the wave."""
    for edge_index in edge_indices:
        descend(tree, node_index, edge_index)
    return int(tree.header[0].leaf_count)
