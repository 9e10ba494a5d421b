"""Cutting a tree down in place, to follow the game or to make room."""

from azasync.batch import copy_into
from azasync.search.kernels.arrays import REPEATED, ROOT, UNEXPANDED, TreeArrays, edges_of
from azasync.support.jit import kernel


@kernel
def keep_subtree(tree: TreeArrays, new_root: int, least_visits: int) -> None:
    """Keep `new_root` and those nodes below it that have `least_visits`, and pack them together.

    Children come after their parents, so one pass does it: a node that stays tells its children
    whether they stay too, and where it went. An edge that loses its child keeps its statistics.
    """
    header = tree.header[0]
    end = header.node_count
    header.node_count = header.edge_count = 0
    tree.nodes[new_root].is_kept = True
    for old in range(new_root, end):
        if tree.nodes[old].is_kept:
            new = _move_node(tree, old)
            for i, edge in enumerate(edges_of(tree, tree.nodes[new])):
                if edge.child > ROOT:
                    child = tree.nodes[edge.child]
                    edge.child = UNEXPANDED  # A child that stays fills this in when it is moved.
                    child.parent = new
                    child.parent_edge = tree.nodes[new].first_edge + i
                    child.is_kept = child.visits >= least_visits
                elif edge.child == REPEATED and new_root != ROOT:  # It may be no draw from the new root.
                    edge.child = UNEXPANDED
                    edge.visits = 0
                    edge.value_sum = 0.0


@kernel
def _move_node(tree: TreeArrays, old: int) -> int:
    """Move a node and its edges to the first free places, and return its new index."""
    header = tree.header[0]
    new = int(header.node_count)
    tree.nodes[old].is_kept = False
    tree.nodes[new] = tree.nodes[old]
    node = tree.nodes[new]
    copy_into(tree.states[new], tree.states[old])
    copy_into(tree.edges[header.edge_count :], edges_of(tree, node))
    node.first_edge = header.edge_count
    if new != ROOT:
        tree.edges[node.parent_edge].child = new
    header.node_count += 1
    header.edge_count += node.edge_count
    return new
