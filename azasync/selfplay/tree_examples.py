"""Value examples from inside a search tree, as in TreeStrap (Veness et al., 2009).

A search learns something about every position that it looks into, not only about its root. Those positions are also
the kind that the net will be asked about: many follow a move that no game would contain.
"""

import numpy as np

from azasync.batch import Array, copy_into
from azasync.search.kernels.arrays import ROOT, TreeArrays, edge_value, edges_of
from azasync.search.tree import Tree
from azasync.support.jit import direct, kernel


def searched_positions(tree: Tree, least_visits: int) -> tuple[Array, Array]:
    """The states [nodes, state width] and values [nodes] of the nodes below the root that have `least_visits`."""
    states = np.empty_like(tree.arrays.states)
    values = np.empty(len(states), np.float32)
    count = _collect(tree.arrays, least_visits, states, values)
    return states[:count].copy(), values[:count].copy()


@direct
@kernel
def _collect(tree: TreeArrays, least_visits: int, states: Array, values: Array) -> int:
    count = 0
    for index in range(ROOT + 1, tree.header[0].node_count):
        if tree.nodes[index].visits >= least_visits:
            copy_into(states[count], tree.states[index])
            values[count] = _searched_value(tree, index)
            count += 1
    return count


@kernel
def _searched_value(tree: TreeArrays, index: int) -> float:
    """A node's proven result, or else the Q of its most visited move. Its own mean would count the bad moves too."""
    node = tree.nodes[index]
    if node.proof:
        return float(np.sign(node.proof))
    edges = edges_of(tree, node)
    best = 0
    for move in range(len(edges)):
        # A move that is proven to lose is left out: the node is not proven, so it has another.
        if edges[best].proof < 0 or (edges[move].visits > edges[best].visits and edges[move].proof >= 0):
            best = move
    return edge_value(edges[best]) if edges[best].visits else float(node.value_sum / node.visits)
