"""Cutting a tree down in place, to follow the game or to make room."""

from azasync.batch import Array, copy_into
from azasync.search.kernels.arrays import REPEATED, ROOT, UNEXPANDED, TreeArrays, edges_of, edges_with
from azasync.search.kernels.transpositions import set_parent, store_transposition
from azasync.support.bits import squares
from azasync.support.jit import kernel

DROPPED = -1  # In the place of a node's new index.


@kernel
def keep_subtree(tree: TreeArrays, new_root: int, least_visits: int) -> None:
    """Keep `new_root` and those nodes below it that have `least_visits`, and pack them together.

    An edge that loses its child keeps its statistics.
    """
    header = tree.header[0]
    end = header.node_count
    _choose_nodes(tree, new_root, least_visits)
    header.node_count = header.edge_count = 0
    for old in range(new_root, end):
        if tree.nodes[old].new_index != DROPPED:
            for mark in squares(tree.nodes[old].tried_marks):
                _renumber_children(tree, edges_with(tree, tree.nodes[old], mark), is_new_search=new_root != ROOT)
    for old in range(new_root, end):
        if tree.nodes[old].new_index != DROPPED:
            _move_node(tree, old)
    for index in range(header.node_count):
        _set_parents(tree, index)
        store_transposition(tree, index)


@kernel
def _choose_nodes(tree: TreeArrays, new_root: int, least_visits: int) -> None:
    """Give each node that stays its new index. One pass does it, so a node stays only for a parent that is older."""
    nodes = tree.nodes[: tree.header[0].node_count]
    for node in nodes:
        node.new_index = DROPPED
    nodes[new_root].new_index = ROOT
    kept = 0
    for old in range(new_root, len(nodes)):
        if nodes[old].new_index != DROPPED:
            nodes[old].new_index = kept
            kept += 1
            for mark in squares(nodes[old].tried_marks):
                for edge in edges_with(tree, nodes[old], mark):
                    if edge.child > old and nodes[edge.child].visits >= least_visits:
                        nodes[edge.child].new_index = ROOT  # It gets its own when its turn comes.


@kernel
def _renumber_children(tree: TreeArrays, edges: Array, is_new_search: bool) -> None:
    for edge in edges:
        if edge.child > ROOT:
            new = tree.nodes[edge.child].new_index
            edge.child = UNEXPANDED if new == DROPPED else new
        elif edge.child == REPEATED and is_new_search:  # It may be no draw from the new root.
            edge.child = UNEXPANDED
            edge.visits = 0
            edge.value_sum = 0.0


@kernel
def _move_node(tree: TreeArrays, old: int) -> None:
    """Move a node and its edges to the first free places."""
    header = tree.header[0]
    new = int(header.node_count)
    tree.nodes[new] = tree.nodes[old]
    node = tree.nodes[new]
    copy_into(tree.states[new], tree.states[old])
    copy_into(tree.edges[header.edge_count :], edges_of(tree, node))
    node.first_edge = header.edge_count
    header.node_count += 1
    header.edge_count += node.edge_count


@kernel
def _set_parents(tree: TreeArrays, index: int) -> None:
    node = tree.nodes[index]
    for mark in squares(node.tried_marks):
        for i, edge in enumerate(edges_with(tree, node, mark)):
            if edge.child > ROOT:
                set_parent(tree, index, node.first_edge + mark + i)
