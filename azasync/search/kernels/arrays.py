"""How a search tree lies in memory.

A *node* is a position in which the game goes on, and an *edge* is one of its legal moves. Both
hold values from the view of that position's mover. A node's edges lie side by side.

Most moves are never tried, so a node notes which were. A move's *mark* is its number, as one bit of an integer.
The last bit also stands for any later moves.

With `transpositions`, several edges can lead to one node. Its parent is then the one that the last simulation came by.
"""

from typing import Any, NamedTuple

import numpy as np

from azasync.batch import Array
from azasync.support.jit import inlined, kernel, record_type

ROOT = 0
# What stands in place of an edge's child, when it has none.
UNEXPANDED = 0  # The move has not been tried, or its node was pruned.
FINISHED = -1  # The move ends the game.
REPEATED = -2  # The move repeats a position, which counts as a draw.
LAST_MARK = 63
SCORE_LANES = 32  # So that a vectorised loop over scores has no remainder.
UNKNOWN = -1
MATE = 127  # A proof is `MATE - plies` for a forced win, minus that for a forced loss, else 0.

EDGE = record_type(
    value_sum=np.float64,
    prior=np.float32,
    visits=np.int32,
    child=np.int32,
    action=np.int16,
    in_flight=np.uint8,  # Simulations that came through here and still await the net.
    proof=np.int8,
)
NODE = record_type(
    key=np.int64,
    signature=np.int64,  # Equal for nodes that may be merged.
    value_sum=np.float64,
    draw_sum=np.float64,  # The same for the chance of a draw.
    tried_marks=np.int64,  # A bit for each mark of a move that a simulation has taken.
    arrivals=np.int64,  # While a wave goes down: a bit for each of its simulations that is here.
    squared_errors=np.float32,  # Summed over its simulations: by how much each differed from the mean before it.
    tried_prior=np.float32,  # Summed over the moves that have been visited.
    visits=np.int32,  # Its own evaluation counts as one.
    first_edge=np.int32,
    edge_count=np.int32,
    parent=np.int32,
    parent_edge=np.int32,
    ply=np.int32,  # How far it is below the first root.
    new_index=np.int32,  # Only used while pruning.
    reward=np.float32,  # That of the move that led here.
    last_action=np.int16,  # The move that led here.
    next_mark=np.int8,  # That of the move with the highest prior among the others, or UNKNOWN.
    proof=np.int8,
    side=np.bool_,  # Whether its mover differs from the first root's.
    is_chance=np.bool_,  # Whether its edges are outcomes, with their probabilities as priors.
)
STEP = record_type(node=np.int32, edge=np.int32)
LEAF = record_type(
    node=np.int32,
    edge=np.int32,
    transposition=np.int32,  # A node, UNEXPANDED if there is none, or UNKNOWN before it has been looked for.
    is_second=np.bool_,  # Whether another simulation was in flight through the edge already.
)
#: The `SearchSettings` that kernels read.
KERNEL_SETTINGS: dict[str, type] = {
    "c_puct": np.float64,
    "c_puct_growth": np.float64,
    "first_play_reduction": np.float64,
    "history_weight": np.float64,
    "least_spread": np.float64,
    "policy_temperature": np.float64,
    "root_share": np.float64,
    "temperature_slope": np.float64,
    "tried_prior_reduction": np.float64,
    "variance_weight": np.float64,
    "virtual_loss": np.float64,
    "sharp_share_after": np.int64,
    "first_play_is_parent": np.bool_,
    "mate_proofs": np.bool_,
    "transpositions": np.bool_,
    "values_across_depths": np.bool_,
}
HEADER = record_type(**KERNEL_SETTINGS, node_count=np.int32, edge_count=np.int32, leaf_count=np.int32)


class TreeArrays(NamedTuple):
    """All that the kernels know of a tree."""

    header: Array  # [1] of HEADER: the `SearchSettings`, and how much of each array is in use.
    nodes: Array  # [nodes] of NODE
    edges: Array  # [edges] of EDGE
    states: Array  # [nodes, state width]
    history: Array  # [2, a power of two]: see `history`.
    transpositions: Array  # [2, a power of two]: see `transpositions`.
    scores: Array  # [most moves, padded to SCORE_LANES] Room to work in.
    paths: Array  # [MAX_WAVE, plies] of STEP: the way to each of the leaves.
    leaves: Array  # [MAX_WAVE] of LEAF: the edges whose children have been asked for.
    wave: Array  # [MAX_WAVE, 1 + state width]: the request for those children.

    def __repr__(self) -> str:
        return f"TreeArrays with {self.header['node_count']} nodes and {self.header['edge_count']} edges in use"

    def with_own_wave(self) -> "TreeArrays":
        """The same tree, for another thread."""
        return self._replace(paths=self.paths.copy(), leaves=self.leaves.copy(), wave=self.wave.copy())


@inlined
def edges_of(tree: TreeArrays, node: Any) -> Array:
    """The edges [moves] of a NODE record."""
    return tree.edges[node.first_edge : node.first_edge + node.edge_count]


@inlined
def edges_with(tree: TreeArrays, node: Any, mark: int) -> Array:
    """Those of a node's edges that have a mark."""
    end = node.edge_count if mark == LAST_MARK else mark + 1
    return tree.edges[node.first_edge + mark : node.first_edge + end]


@kernel
def edge_value(edge: Any) -> float:
    """Q: what a visited move is worth to the player who chooses it."""
    if edge.proof:
        return float(np.sign(edge.proof))
    return float(edge.value_sum / edge.visits)


@kernel
def edge_draw(tree: TreeArrays, edge: Any) -> float:
    """The chance of a draw after a visited move."""
    if edge.proof or edge.child == UNEXPANDED:
        return 0.0
    if edge.child < ROOT:
        return 1.0
    return min(float(tree.nodes[edge.child].draw_sum / tree.nodes[edge.child].visits), 1 - abs(edge_value(edge)))


@kernel
def mean_outcome(node: Any) -> tuple[float, float]:
    """A node's mean value, and its mean chance of a draw."""
    return float(node.value_sum / node.visits), float(node.draw_sum / node.visits)


@kernel
def seen_from(node: Any, child: Any, value: float) -> float:
    """A value for the mover of `child`, as the mover of `node` sees it. What is good for one is bad for the other."""
    return value if child.side == node.side else -value
