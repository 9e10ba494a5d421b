"""The first half of a simulation: walk down from the root to a move that has not been tried."""

from azasync.batch import Array, copy_into
from azasync.search.kernels.arrays import (
    LAST_MARK,
    REPEATED,
    ROOT,
    UNEXPANDED,
    UNKNOWN,
    TreeArrays,
    edge_value,
    edges_of,
)
from azasync.search.kernels.backup import add_visit, enter, release
from azasync.search.kernels.choice import (
    NO_EDGE,
    WORST_SCORE,
    best_edge,
    forced_root_edge,
    highest,
    score_all,
    score_of,
    sharp_root_edge,
    weights_of,
)
from azasync.search.kernels.transpositions import record_path_step, restore_parents
from azasync.support.bits import bit, count, lowest, squares
from azasync.support.instructions.prefetch import prefetch
from azasync.support.jit import kernel

PREFETCHED_MOVES = 32


@kernel
def start(tree: TreeArrays, node_index: int, edge_index: int) -> None:
    """Add a simulation to the wave, which has come as far as a node's edge. `descend` takes it from there."""
    slot = tree.header[0].leaf_count
    tree.header[0].leaf_count += 1
    _take(tree, slot, node_index, edge_index)
    while node_index != ROOT:
        edge_index = tree.nodes[node_index].parent_edge
        node_index = tree.nodes[node_index].parent
        tree.edges[edge_index].in_flight += 1
        record_path_step(tree, slot, node_index, edge_index)


@kernel
def _take(tree: TreeArrays, slot: int, node_index: int, edge_index: int) -> None:
    """Have a simulation go on by a node's edge."""
    leaf, edge = tree.leaves[slot], tree.edges[edge_index]
    leaf.node, leaf.edge = node_index, edge_index
    leaf.is_second = edge.in_flight > 0
    edge.in_flight += 1
    record_path_step(tree, slot, node_index, edge_index)
    prefetch(tree.nodes, edge.child)
    if not edge.visits:
        node = tree.nodes[node_index]
        node.tried_marks |= bit(min(edge_index - node.first_edge, LAST_MARK))
        node.next_mark = UNKNOWN


@kernel
def descend(tree: TreeArrays) -> int:
    """Follow PUCT with all simulations that were started, until each is at a leaf. Returns the size of the wave.

    They go down together, a ply at a time, so that the memory of all their next nodes is fetched at once.
    """
    going = 0
    for slot in range(tree.header[0].leaf_count):
        going |= bit(slot)
    while going:
        for slot in squares(going):
            leaf = tree.leaves[slot]
            edge = tree.edges[leaf.edge]
            if edge.child > ROOT:
                enter(tree, leaf.node, leaf.edge)
            if edge.child <= ROOT or edge.proof:
                going ^= bit(slot)
            else:
                child = tree.nodes[edge.child]
                for move in range(0, PREFETCHED_MOVES, 2):  # Two edges fit one line of the cache.
                    prefetch(tree.edges, child.first_edge + move)
                child.arrivals |= bit(slot)
        waiting = going
        while waiting:
            node_index = tree.edges[tree.leaves[lowest(waiting)].edge].child
            waiting ^= tree.nodes[node_index].arrivals
            _send_on(tree, node_index)
    return _make_wave(tree)


@kernel
def _send_on(tree: TreeArrays, node_index: int) -> None:
    """Have the simulations that have arrived at a node choose their moves, one after the other."""
    node = tree.nodes[node_index]
    slots, node.arrivals = node.arrivals, 0
    if count(slots) == 1 or node.is_chance:
        for slot in squares(slots):
            _take(tree, slot, node_index, best_edge(tree, node_index))
        return
    weights = weights_of(tree, node_index)
    scores = score_all(tree, node, weights)
    for slot in squares(slots):
        move = highest(scores, node.edge_count)
        _take(tree, slot, node_index, node.first_edge + move)
        scores[move] = score_of(tree.edges[node.first_edge + move], weights)


@kernel
def _make_wave(tree: TreeArrays) -> int:
    """Ask for the position after each leaf that is new. The wave ends before a leaf that it would have twice."""
    size, is_ended = 0, False
    for slot in range(tree.header[0].leaf_count):
        leaf = tree.leaves[slot]
        edge = tree.edges[leaf.edge]
        is_known = edge.child != UNEXPANDED or edge.proof != 0
        is_ended = is_ended or (leaf.is_second and not is_known)
        if is_ended:
            release(tree, slot)
        elif is_known:  # No need to ask the net.
            value = 0.0 if edge.child == REPEATED and not edge.proof else edge_value(edge)
            restore_parents(tree, slot)
            add_visit(tree, leaf.node, leaf.edge, value, 0.0 if value else 1.0)
        else:
            leaf.transposition = UNKNOWN
            if size < slot:
                tree.leaves[size] = leaf
                copy_into(tree.paths[size], tree.paths[slot])
            tree.wave[size, 0] = edge.action
            copy_into(tree.wave[size, 1:], tree.states[leaf.node])
            size += 1
    tree.header[0].leaf_count = size
    return size


@kernel
def select_leaves(tree: TreeArrays, simulations: int, unproven_only: bool) -> int:
    """Start up to `simulations` simulations, until two reach the same leaf. Returns the size of the wave.

    With `unproven_only`, they begin with the root's unproven moves, of which there must be one.
    """
    weights = weights_of(tree, ROOT)
    scores = score_all(tree, tree.nodes[ROOT], weights)
    for move, edge in enumerate(edges_of(tree, tree.nodes[ROOT])):
        if unproven_only and edge.proof:
            scores[move] = WORST_SCORE
    is_owed = True  # Once no move is owed a visit, none will be in this wave.
    for _ in range(simulations):
        move = forced_root_edge(tree) if is_owed else NO_EDGE
        if move == NO_EDGE:
            is_owed = False
            move = sharp_root_edge(tree)
        if move == NO_EDGE:
            move = highest(scores, tree.nodes[ROOT].edge_count)
        start(tree, ROOT, move)
        scores[move] = score_of(tree.edges[move], weights)
    return descend(tree)


@kernel
def select_below(tree: TreeArrays, node_index: int, edge_indices: Array) -> int:
    """Start one simulation through each of a node's `edge_indices` [n]. Returns the size of the wave."""
    for edge_index in edge_indices:
        start(tree, node_index, edge_index)
    return descend(tree)
