"""Monte Carlo tree search as it was before nets: UCT, with random playouts for values. It also proves results."""

from __future__ import annotations

import math
from random import Random

from azasync.baselines.playouts import Playout
from azasync.batch import WIN
from azasync.games.position import Position

EXPLORATION = math.sqrt(2)  # For results from -1 to 1. Scores are measured against the spread of those that were seen.


class Node:
    """A position, with the results of the playouts that came through it. They are all for the first player."""

    __slots__ = ("children", "highest", "lowest", "position", "proof", "sign", "untried", "value_sum", "visits")

    def __init__(self, position: Position) -> None:
        self.position = position
        self.sign = -1 if position.mover else 1  # Turns a result to the view of its mover.
        self.untried = [] if position.chances else list(position.legal_actions)
        self.children: dict[int, Node] = {}
        self.visits = 0
        self.value_sum = 0.0
        self.lowest, self.highest = math.inf, -math.inf
        self.proof = None if position.result is None else self.sign * position.result  # With best play, once known.


def simulate(root: Node, playout: Playout, rng: Random) -> None:
    """Walk down to a new position, play the game out from there, and back the result up."""
    path = [root]
    while path[-1].proof is None and (path[-1].visits or path[-1] is root):
        path.append(_next(path[-1], rng))
    leaf, position = path[-1], path[-1].position
    value = leaf.sign * (position.rewards + playout(position.state, rng)) if leaf.proof is None else leaf.proof
    for node in path:
        node.visits += 1
        node.value_sum += value
        node.lowest, node.highest = min(node.lowest, value), max(node.highest, value)
    for node in reversed(path[:-1] if leaf.proof is not None else []):
        node.proof = _proof_from_children(node)


def best_action(root: Node) -> int:
    """A proven win or else, of the moves not proven to lose, the most visited. With scores, the best mean."""

    def sort_key(child: Node) -> tuple[float, ...]:
        if root.position.game.traits.has_scores:
            return (root.sign * (child.value_sum / child.visits if child.proof is None else child.proof),)
        return root.sign * (child.proof or 0), child.visits, root.sign * child.value_sum

    return max(root.children.values(), key=sort_key).position.last_action


def _next(node: Node, rng: Random) -> Node:
    """The child that a simulation goes to: chance's draw, an untried move, or else UCB1's choice."""
    if node.position.chances:
        action = rng.choices(node.position.legal_actions, node.position.chances)[0]
    elif node.untried:
        action = node.untried.pop(rng.randrange(len(node.untried)))
    else:
        return _select(node)
    if action not in node.children:
        node.children[action] = Node(node.position.play(action))
    return node.children[action]


def _select(node: Node) -> Node:
    """UCB1: the best mean result, plus a bonus for a move that is little tried. A proven move needs none."""
    half_spread = (node.highest - node.lowest) / 2 if node.position.game.traits.has_scores else 1
    weight = EXPLORATION * half_spread * math.sqrt(math.log(node.visits))

    def score(child: Node) -> float:
        if child.proof is None:
            return node.sign * child.value_sum / child.visits + weight / math.sqrt(child.visits)
        return node.sign * child.proof

    return max(node.children.values(), key=score)


def _proof_from_children(node: Node) -> float | None:
    """One winning move decides a position. Otherwise all its moves must be proven. Chance proves nothing."""
    position = node.position
    proofs = [node.sign * child.proof for child in node.children.values() if child.proof is not None]
    is_won = WIN in proofs and not position.game.traits.has_scores
    if position.chances or not (is_won or len(proofs) == len(position.legal_actions)):
        return None
    return node.sign * max(proofs)
