"""Transpositions: move orders that reach the same position share its node, and so all that was learnt below it.

Only positions at the same depth are merged, so no line can run in a circle. A result goes up by the nodes'
parents. So a simulation makes each node on its path the parent of the next, and again when the net has answered.

A position that is also in the tree at another depth gets a node of its own. With `values_across_depths`, that node
starts from the other's mean value, which rests on more than one evaluation.
"""

from typing import Any

from azasync.batch import Array
from azasync.search.kernels.arrays import ROOT, UNEXPANDED, UNKNOWN, TreeArrays
from azasync.support.bits import GOLDEN_RATIO, shift_down, wrapping_product
from azasync.support.instructions.prefetch import prefetch
from azasync.support.jit import kernel

MERGED_PLIES = 64  # Nothing is merged further below the root, so no more of a path has to be noted.
SHORT_CLOCK = 30  # Plies. Up to here, positions are merged whatever their clocks, since no rule of a draw is near.
LONG_CLOCK = 60  # From here on a draw by rule is near, so the value of the position at another depth may be wrong.
BY_SIGNATURE, BY_KEY = 0, 1  # The rows of the transposition table.


@kernel
def signature_of(row: Any, ply: int) -> int:
    """A hash of a position, its depth and, if that is long, its clock."""
    depth_and_clock = ply << 32 | max(int(row.clock), SHORT_CLOCK)
    return int(wrapping_product(row.key ^ wrapping_product(depth_and_clock, GOLDEN_RATIO), GOLDEN_RATIO))


@kernel
def _signature_below(tree: TreeArrays, parent: int, row: Any) -> int:
    return signature_of(row, int(tree.nodes[parent].ply) + 1)


@kernel
def _slot(tree: TreeArrays, signature: int) -> int:
    return int(shift_down(signature, 32) & (tree.transpositions.shape[1] - 1))


@kernel
def _key_slot(tree: TreeArrays, key: int) -> int:
    return _slot(tree, wrapping_product(key, GOLDEN_RATIO))


@kernel
def store_transposition(tree: TreeArrays, node_index: int) -> int:
    """Enter a node in the table, and return the node whose value is best known for its position: often itself.

    It takes the place of any other position's node, which then merely cannot be found.
    """
    node = tree.nodes[node_index]
    tree.transpositions[BY_SIGNATURE, _slot(tree, node.signature)] = node_index
    if not tree.header[0].values_across_depths:
        return node_index
    slot = _key_slot(tree, node.key)
    other = int(tree.transpositions[BY_KEY, slot])
    if other < node_index and tree.nodes[other].key == node.key and tree.nodes[other].visits > 1:
        return other
    tree.transpositions[BY_KEY, slot] = node_index
    return node_index


@kernel
def find_transposition(tree: TreeArrays, parent: int, row: Any) -> int:
    """The node that another line has already made for a new position, or UNEXPANDED."""
    if not tree.header[0].transpositions or _depth(tree, parent) >= tree.paths.shape[1]:
        return UNEXPANDED
    signature = _signature_below(tree, parent, row)
    index = tree.transpositions[BY_SIGNATURE, _slot(tree, signature)]  # Never cleared, so the entry is checked.
    is_same_position = index < tree.header[0].node_count and tree.nodes[index].signature == signature
    return int(index) if is_same_position else UNEXPANDED


@kernel
def note_transpositions(tree: TreeArrays, rows: Array) -> None:
    """Note, once, which of the wave's leaves are in the tree already. `rows` [leaves] need not have been evaluated."""
    leaves, table = tree.leaves[: len(rows)], tree.transpositions
    if not len(leaves) or leaves[0].transposition != UNKNOWN:
        return
    if tree.header[0].transpositions:  # The entries lie far apart, and so do their nodes.
        for i, leaf in enumerate(leaves):
            prefetch(table[BY_SIGNATURE], _slot(tree, _signature_below(tree, leaf.node, rows[i])))
            prefetch(table[BY_KEY], _key_slot(tree, rows[i].key))
        for i, leaf in enumerate(leaves):
            prefetch(tree.nodes, table[BY_SIGNATURE, _slot(tree, _signature_below(tree, leaf.node, rows[i]))])
            prefetch(tree.nodes, table[BY_KEY, _key_slot(tree, rows[i].key)])
    for i, leaf in enumerate(leaves):
        leaf.transposition = find_transposition(tree, leaf.node, rows[i])


@kernel
def set_parent(tree: TreeArrays, node_index: int, edge_index: int) -> None:
    """Make a node the parent of its edge's child."""
    child = tree.nodes[tree.edges[edge_index].child]
    child.parent = node_index
    child.parent_edge = edge_index


@kernel
def record_path_step(tree: TreeArrays, slot: int, node_index: int, edge_index: int) -> None:
    """Note that the path to a leaf of the wave goes through a node's edge."""
    if _depth(tree, node_index) < tree.paths.shape[1]:
        step = tree.paths[slot, _depth(tree, node_index)]
        step.node = node_index
        step.edge = edge_index


@kernel
def restore_parents(tree: TreeArrays, slot: int) -> None:
    """Give the nodes on the path to a leaf of the wave the parents that they had when it was chosen."""
    for step in tree.paths[slot, : _depth(tree, tree.leaves[slot].node)]:
        set_parent(tree, step.node, step.edge)


@kernel
def _depth(tree: TreeArrays, node_index: int) -> int:
    return int(tree.nodes[node_index].ply - tree.nodes[ROOT].ply)
