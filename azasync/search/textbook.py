"""AlphaZero's search in plain Python. Read this first: the fast search is tested to equal it.

It is for two players who take turns. `textbook_general` adds one player, rewards and chance.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from azasync.batch import EvalFn


class Rules(Protocol):
    """The part of a `Game` that a search needs."""

    def legal_actions(self, state: Any) -> Sequence[int]: ...
    def apply(self, state: Any, action: int) -> Any: ...
    def terminal_value(self, state: Any) -> float | None: ...


@dataclass
class Node:
    """A position, with the statistics of the move that leads to it."""

    prior: float = 1.0
    visits: int = 0
    value_sum: float = 0.0  # For the player who chose this move.
    children: dict[int, Node] = field(default_factory=dict)

    @property
    def value(self) -> float:
        """Q: the mean result of the simulations that came through here."""
        return self.value_sum / self.visits if self.visits else 0.0


def textbook_search(game: Rules, state: Any, eval_fn: EvalFn, simulations: int, c_puct: float = 1.5) -> Node:
    """Search from `state` and return the root, whose children's visits add up to `simulations`."""
    root = Node()
    for _ in range(1 + simulations):  # The first only expands the root.
        simulate(game, state, root, eval_fn, c_puct)
    return root


def simulate(game: Rules, state: Any, node: Node, eval_fn: EvalFn, c_puct: float) -> float:
    """Walk down to a leaf, expand it and back its value up. Returns the value for the side to move."""
    if (result := game.terminal_value(state)) is not None:
        value = float(result)
    elif not node.children:
        value = expand(game, state, node, eval_fn)
    else:
        action = select(node, c_puct)
        # What is good for the next player is bad for this one.
        value = -simulate(game, game.apply(state, action), node.children[action], eval_fn, c_puct)
    node.visits += 1
    node.value_sum -= value
    return value


def select(node: Node, c_puct: float) -> int:
    """PUCT: prefer moves that have done well, and moves that the net likes but that are little tried."""

    def score(action: int) -> float:
        child = node.children[action]
        return child.value + c_puct * child.prior * math.sqrt(node.visits) / (1 + child.visits)

    return max(node.children, key=score)


def expand(game: Rules, state: Any, node: Node, eval_fn: EvalFn) -> float:
    """Ask the net about a new position, and give it a child for each legal move."""
    priors, value = eval_fn(state)
    legal = game.legal_actions(state)
    total = sum(priors[action] for action in legal)
    node.children = {action: Node(priors[action] / total) for action in legal}
    return value
