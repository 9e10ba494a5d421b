"""Which of a node's moves is best, once the search is over.

The quickest proven win comes first and the quickest proven loss last. Visits order the rest or, with a value margin,
what the well-visited moves are surely worth: visits lag behind a late discovery.
"""

from typing import Any

import numpy as np

from azasync.batch import Array
from azasync.search.kernels.arrays import ROOT, TreeArrays, edge_draw, edge_value, edges_of
from azasync.support.jit import kernel, record_type

CONTENDER_SHARE = 1 / 8  # A move with less than this share of the most visits is ranked by its visits.
NO_MARGIN = -1.0
SORT_KEY_LENGTH = 5  # The length of the tuple that moves are compared by.
_UNSURE = -1e30
#: What a search has found about one move. `length` is that of its best line.
MOVE_STATS = record_type(
    action=np.int64,
    prior=np.float64,
    visits=np.int64,
    proof=np.int64,
    length=np.int64,
    value=np.float64,
    draw=np.float64,
)


@kernel
def _sort_key(edge: Any, most_visits: int, margin: float) -> tuple[float, float, float, float, float]:
    """The better move has the greater tuple."""
    sure_value = _UNSURE
    if margin != NO_MARGIN and edge.visits > CONTENDER_SHARE * most_visits:
        sure_value = edge.value_sum / edge.visits - margin / np.sqrt(np.float64(edge.visits))
    return np.float64(edge.proof), sure_value, np.float64(edge.visits), edge.value_sum, np.float64(edge.prior)


@kernel
def _most_visits(tree: TreeArrays, node_index: int) -> int:
    most = 0
    for edge in edges_of(tree, tree.nodes[node_index]):
        most = max(most, int(edge.visits))
    return most


@kernel
def write_sort_keys(tree: TreeArrays, node_index: int, margin: float, sort_keys: Array) -> None:
    """Fill `sort_keys` [SORT_KEY_LENGTH, moves] with the key of each of a node's moves. The first row counts most."""
    most_visits = _most_visits(tree, node_index)
    for move, edge in enumerate(edges_of(tree, tree.nodes[node_index])):
        for row, number in enumerate(_sort_key(edge, most_visits, margin)):
            sort_keys[row, move] = number


@kernel
def write_move_stats(tree: TreeArrays, moves: Array, margin: float, logits: Array, stats: Array, lines: Array) -> None:
    """For some of the root's `moves` [n], fill `stats` [n] and, for those that were tried, `lines` [n, plies]."""
    for i, move in enumerate(moves):
        edge, record = tree.edges[tree.nodes[ROOT].first_edge + move], stats[i]
        record.action, record.visits, record.proof = edge.action, edge.visits, edge.proof
        if edge.visits:
            record.value, record.draw = edge_value(edge), edge_draw(tree, edge)
            record.length = _write_line(tree, move, margin, lines[i])
    _write_priors(tree, logits, stats)


@kernel
def _write_priors(tree: TreeArrays, logits: Array, stats: Array) -> None:
    """Give `stats` the softmax, over all the root's moves, of the net's own `logits` [actions]."""
    top, total = -1e30, 0.0
    for edge in edges_of(tree, tree.nodes[ROOT]):
        top = max(top, float(logits[edge.action]))
    for edge in edges_of(tree, tree.nodes[ROOT]):
        total += np.exp(np.float64(logits[edge.action]) - top)
    for record in stats:
        record.prior = np.exp(np.float64(logits[record.action]) - top) / total


@kernel
def _write_line(tree: TreeArrays, move: int, margin: float, line: Array) -> int:
    """Fill `line` with the action of a root move, and then those of the best tried moves. Returns their count."""
    edge = tree.edges[tree.nodes[ROOT].first_edge + move]
    line[0] = edge.action
    for length in range(1, len(line)):
        if edge.child <= ROOT or tree.nodes[edge.child].is_chance:  # What comes then is unknown.
            return length
        most_visits = _most_visits(tree, edge.child)
        replies = edges_of(tree, tree.nodes[edge.child])
        edge = replies[0]
        for reply in replies:
            if _sort_key(reply, most_visits, margin) >= _sort_key(edge, most_visits, margin):
                edge = reply
        if not edge.visits:
            return length
        line[length] = edge.action
    return len(line)
