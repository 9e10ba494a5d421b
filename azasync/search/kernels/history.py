"""The history heuristic: a move that has done well elsewhere in the tree is tried sooner in a new position.

A small net misses the same fork or mate below every one of a position's moves. With history, it is found only once.
A move has two entries: one for the move itself, and one for it as the reply to the move before.
"""

from typing import Any

from azasync.batch import Array
from azasync.search.kernels.arrays import TreeArrays
from azasync.support.jit import kernel

RATE = 0.03  # How far one simulation moves an entry. A reply is seen more rarely, so its entry moves twice as far.
YOUNG_VISITS = 16  # Only a move's first visits count, or the main line would drown the rest.
MOVE, REPLY = 0, 1
_SCATTER = 40_503  # Spreads the replies to different moves over the entries.


@kernel
def _slots(tree: TreeArrays, node: Any, action: int) -> tuple[int, int]:
    """Where a move's two entries are. Moves may share an entry, which only blurs it."""
    last = tree.history.shape[1] - 1
    move = 2 * int(action) + int(node.side)
    return move & last, (move + _SCATTER * int(node.last_action)) & last


@kernel
def update_history(tree: TreeArrays, node: Any, edge: Any, advantage: float) -> None:
    """Note by how much a simulation through an edge did better than its node's mean."""
    if edge.visits < YOUNG_VISITS:
        move, reply = _slots(tree, node, edge.action)
        tree.history[MOVE, move] += RATE * (advantage - tree.history[MOVE, move])
        tree.history[REPLY, reply] += 2 * RATE * (advantage - tree.history[REPLY, reply])


@kernel
def add_history(tree: TreeArrays, node: Any, actions: Array, logits: Array, weight: float) -> None:
    """Add each move's mean advantages, times `weight`, to `logits` [moves]."""
    for i in range(len(actions)):
        move, reply = _slots(tree, node, actions[i])
        logits[i] += weight * (tree.history[MOVE, move] + tree.history[REPLY, reply])
