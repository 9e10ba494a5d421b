"""The second half of a simulation: add the new position to the tree, and carry its value to the root."""

from typing import Any

import numpy as np

from azasync.batch import DRAW, ONGOING, Array, Batch, copy_into, moves_of
from azasync.search.kernels.arrays import (
    FINISHED,
    MATE,
    REPEATED,
    ROOT,
    UNEXPANDED,
    UNKNOWN,
    TreeArrays,
    edges_of,
    mean_outcome,
    seen_from,
)
from azasync.search.kernels.history import add_history, update_history
from azasync.search.kernels.transpositions import (
    LONG_CLOCK,
    find_transposition,
    note_transpositions,
    restore_parents,
    set_parent,
    signature_of,
    store_transposition,
)
from azasync.support.instructions.exponential import exp_of_negative
from azasync.support.jit import kernel


@kernel
def set_root(tree: TreeArrays, batch: Batch, index: int) -> None:
    """Start afresh from one position of an evaluated batch."""
    header = tree.header[0]
    header.node_count = header.edge_count = header.leaf_count = 0
    for slot in range(tree.history.shape[1]):
        tree.history[0, slot] = tree.history[1, slot] = 0
    expand(tree, ROOT, 0, batch, index)


@kernel
def back_up(tree: TreeArrays, batch: Batch, first_row: int, seen_twice: Array) -> None:
    """Finish the last wave's simulations, whose answers start at `first_row`. See `_is_repeat` for `seen_twice`."""
    note_transpositions(tree, batch.rows[first_row : first_row + tree.header[0].leaf_count])
    for i, leaf in enumerate(tree.leaves[: tree.header[0].leaf_count]):
        restore_parents(tree, i)
        row = batch.rows[first_row + i]
        edge = tree.edges[leaf.edge]
        if row.outcome != ONGOING:
            edge.child = FINISHED
            outcome = row.outcome if row.keeps_turn else -row.outcome
            value, draw = float(outcome + row.reward), 1.0 if outcome == DRAW else 0.0
            edge.proof = 0 if tree.header[0].least_spread else outcome * (MATE - 1)
            if edge.proof and tree.header[0].mate_proofs:
                _spread_proof(tree, leaf.node)
        elif _is_repeat(tree, leaf.node, row, seen_twice):
            edge.child = REPEATED
            value, draw = float(DRAW), 1.0
        else:
            edge.child = leaf.transposition or find_transposition(tree, leaf.node, row)  # Or one from this wave.
            if edge.child == UNEXPANDED:
                edge.child = expand(tree, leaf.node, leaf.edge, batch, first_row + i)
            value, draw = mean_outcome(tree.nodes[edge.child])
            value = seen_from(tree.nodes[leaf.node], tree.nodes[edge.child], value)
            _take_proof(tree, leaf.node, edge)
        add_visit(tree, leaf.node, leaf.edge, value, draw)
    tree.header[0].leaf_count = 0


@kernel
def expand(tree: TreeArrays, parent: int, parent_edge: int, batch: Batch, index: int) -> int:
    """Add a node, with an edge for each legal move, and return its index."""
    header = tree.header[0]
    row = batch.rows[index]
    added = int(header.node_count)
    node = tree.nodes[added]
    node.key = row.key
    node.value_sum = row.value
    node.draw_sum = row.draw
    node.visits = 1
    node.squared_errors = node.tried_prior = node.tried_marks = node.arrivals = node.proof = 0
    node.next_mark = UNKNOWN
    node.ply = 0 if added == ROOT else tree.nodes[parent].ply + 1
    node.side = added != ROOT and tree.nodes[parent].side == row.keeps_turn
    node.reward = row.reward
    node.is_chance = row.is_chance
    node.signature = signature_of(row, int(node.ply))
    node.last_action = 0 if added == ROOT else tree.edges[parent_edge].action
    node.parent = parent
    node.parent_edge = parent_edge
    node.first_edge = header.edge_count
    node.edge_count = row.move_count
    header.node_count += 1
    header.edge_count += row.move_count
    copy_into(tree.states[added], batch.states[index])
    known = tree.nodes[store_transposition(tree, added)]
    if known.visits > 1 and row.clock < LONG_CLOCK:
        node.value_sum = known.value_sum / known.visits

    moves = moves_of(row, batch.moves)
    priors = moves_of(row, batch.logits)
    temperature = 1.0 if row.is_chance else header.policy_temperature * (1 + header.temperature_slope * row.value)
    if header.history_weight:
        add_history(tree, node, moves, priors, header.history_weight * temperature)
    scale = _exponentiate(priors, np.float32(1 / temperature))
    for i, edge in enumerate(edges_of(tree, node)):
        edge.action = moves[i]
        edge.prior = priors[i] * scale
        edge.child = UNEXPANDED
        edge.value_sum = edge.visits = edge.in_flight = edge.proof = 0
    return added


@kernel
def _exponentiate(logits: Array, sharpness: Any) -> Any:
    """Turn `logits` [moves] into softmax weights in place, and return the factor that makes their sum 1."""
    top = logits[0]
    total = np.float32(0)
    for i in range(len(logits)):
        top = max(top, logits[i])
    for i in range(len(logits)):
        logits[i] = exp_of_negative((logits[i] - top) * sharpness)
        total += logits[i]
    return np.float32(1) / total


@kernel
def add_visit(tree: TreeArrays, node_index: int, edge_index: int, value: float, draw: float) -> None:
    """Count one more visit from an edge up to the root. `value` is for that edge's chooser."""
    settings = tree.header[0]
    while True:
        node = tree.nodes[node_index]
        edge = tree.edges[edge_index]
        advantage = np.float32(value) - np.float32(node.value_sum) / np.float32(node.visits)
        if settings.history_weight:
            update_history(tree, node, edge, float(advantage))
        node.tried_prior += edge.prior * (edge.visits == 0)
        node.squared_errors += advantage * advantage
        node.visits += 1
        edge.visits += 1
        edge.in_flight -= 1
        node.draw_sum += draw
        gain = value
        if (settings.transpositions or settings.least_spread) and edge.child > ROOT and not edge.proof:
            child = tree.nodes[edge.child]
            if (
                child.visits >= edge.visits
            ):  # The edge takes its child's mean, which other lines or chance may have set.
                q = child.reward + seen_from(node, child, child.value_sum / child.visits)
                gain = q * edge.visits - edge.value_sum
        edge.value_sum += gain
        node.value_sum = node.visits * _expectation(tree, node) if node.is_chance else node.value_sum + gain
        if node_index == ROOT:
            return
        node_index = node.parent
        edge_index = node.parent_edge
        value = seen_from(tree.nodes[node_index], node, value)


@kernel
def _expectation(tree: TreeArrays, node: Any) -> float:
    """The average of a chance node's outcomes. Until all are tried, the net's value: some alone would be luck."""
    average = 0.0
    for edge in edges_of(tree, node):
        if not edge.visits:
            return float(node.value_sum / (node.visits - 1))
        average += edge.prior * edge.value_sum / edge.visits
    return average


@kernel
def release_leaves(tree: TreeArrays) -> None:
    """Take back the virtual losses of the last wave. Those of another thread's wave stay."""
    for slot in range(tree.header[0].leaf_count):
        release(tree, slot)
    tree.header[0].leaf_count = 0


@kernel
def release(tree: TreeArrays, slot: int) -> None:
    """Take back the virtual losses of one simulation."""
    restore_parents(tree, slot)
    tree.edges[tree.leaves[slot].edge].in_flight -= 1
    node_index = tree.leaves[slot].node
    while node_index != ROOT:
        tree.edges[tree.nodes[node_index].parent_edge].in_flight -= 1
        node_index = tree.nodes[node_index].parent


@kernel
def _spread_proof(tree: TreeArrays, node_index: int) -> None:
    """Carry a new proof up the tree. One winning move wins a position, and it is lost when all its moves lose."""
    while True:
        node = tree.nodes[node_index]
        best = -MATE
        for edge in edges_of(tree, node):
            best = max(best, int(edge.proof))
        node.proof = best
        if best == 0 or node_index == ROOT:
            return
        tree.edges[node.parent_edge].proof = _proof_before(tree.nodes[node.parent], node)
        node_index = node.parent


@kernel
def _proof_before(node: Any, child: Any) -> int:
    """The proof of the move from a node to a proven child: one ply longer, and for the node's mover."""
    return int(seen_from(node, child, float(np.sign(child.proof) * max(abs(int(child.proof)) - 1, 1))))


@kernel
def _take_proof(tree: TreeArrays, node_index: int, edge: Any) -> None:
    """Give a node's edge the proof of its child, which may have been found by way of another parent."""
    node, child = tree.nodes[node_index], tree.nodes[edge.child]
    if child.proof and edge.proof != _proof_before(node, child):
        edge.proof = _proof_before(node, child)
        _spread_proof(tree, node_index)


@kernel
def enter(tree: TreeArrays, node_index: int, edge_index: int) -> None:
    """Go down an edge whose child may have other parents too."""
    set_parent(tree, node_index, edge_index)
    _take_proof(tree, node_index, tree.edges[edge_index])


@kernel
def _is_repeat(tree: TreeArrays, node_index: int, row: Any, seen_twice: Array) -> bool:
    """Whether a new position repeats one below the root, or one that the game has had twice.

    `seen_twice` [n] holds the keys of the latter, with the low bit flipped where the mover is not the root's.
    """
    plies = 1
    while plies <= row.clock and node_index != ROOT:
        if plies % 2 == 0 and tree.nodes[node_index].key == row.key:
            return True
        node_index = tree.nodes[node_index].parent
        plies += 1
    key_with_mover = row.key ^ (plies % 2)
    for key in seen_twice:  # noqa: SIM110
        if plies <= row.clock and key == key_with_mover:
            return True
    return False
