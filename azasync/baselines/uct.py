"""Monte Carlo tree search as it was before nets: UCT, with random playouts for values. It also proves results."""

from __future__ import annotations

import math
from random import Random

from azasync.baselines.playouts import Playout
from azasync.batch import LOSS, WIN
from azasync.games.position import Position

EXPLORATION = math.sqrt(2)  # For values from -1 to 1.


class Node:
    """A position, with the results of the playouts that came through it. They are for the player who moved into it."""

    __slots__ = ("children", "position", "proof", "untried", "value_sum", "visits")

    def __init__(self, position: Position) -> None:
        self.position = position
        self.untried = list(position.legal_actions)
        self.children: list[Node] = []
        self.visits = 0
        self.value_sum = 0
        self.proof = None if position.result is None else -position.result  # The result with best play, once known.


def simulate(root: Node, playout: Playout, rng: Random) -> None:
    """Walk down to a move that is untried, play the game out from there, and back the result up."""
    path = [root]
    while path[-1].proof is None and not path[-1].untried:
        path.append(_select(path[-1]))
    if path[-1].proof is None:
        path.append(_expand(path[-1], rng))
    leaf = path[-1]
    value = -playout(leaf.position.state, rng) if leaf.proof is None else leaf.proof
    for node in reversed(path):
        node.visits += 1
        node.value_sum += value
        value = -value
    for node in reversed(path[:-1] if leaf.proof is not None else []):
        node.proof = _proof_from_children(node)


def best_action(root: Node) -> int:
    """A move that is proven to win or else, of those not proven to lose, the most visited."""
    best = max(root.children, key=lambda child: (child.proof or 0, child.visits, child.value_sum))
    return best.position.last_action


def _select(node: Node) -> Node:
    """UCB1: the best mean result, plus a bonus for a move that is little tried. A proven move needs none."""
    weight = EXPLORATION * math.sqrt(math.log(node.visits))

    def score(child: Node) -> float:
        if child.proof is None:
            return child.value_sum / child.visits + weight / math.sqrt(child.visits)
        return child.proof

    return max(node.children, key=score)


def _expand(node: Node, rng: Random) -> Node:
    action = node.untried.pop(rng.randrange(len(node.untried)))
    node.children.append(Node(node.position.play(action)))
    return node.children[-1]


def _proof_from_children(node: Node) -> int | None:
    """One winning move decides a position. Otherwise all its moves must be proven."""
    proofs = [child.proof for child in node.children if child.proof is not None]
    if WIN in proofs:
        return LOSS
    return -max(proofs) if len(proofs) == len(node.position.legal_actions) else None
