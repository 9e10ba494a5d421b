"""The search for one player, rewards and chance, in plain Python. Read `textbook` first: this differs in four ways.

1. A value changes sign only where the mover does.
2. A move is worth its reward plus the position after it.
3. Where chance moves, nobody chooses: the position is worth the average of its outcomes.
4. PUCT measures a position's moves against the spread of their values, as in MuZero, so no range needs other settings.

In a game with none of this, it is the same search. The fast one is tested to equal it.
"""

import math
from dataclasses import dataclass

from azasync.batch import EvalFn, State
from azasync.games.game import Game
from azasync.games.own.one_by_one import chances_in, keeps_turn
from azasync.search.settings import least_spread
from azasync.search.textbook import Node


@dataclass
class GeneralNode(Node):
    """A `Node`, with what the position itself is worth to its own mover."""

    net_value: float = 0.0
    mean: float = 0.0  # After the search so far.


def general_search(game: Game, state: State, eval_fn: EvalFn, simulations: int, c_puct: float = 1.5) -> Node:
    """Search from `state` and return the root, whose children's visits add up to `simulations`."""
    root = GeneralNode()
    for _ in range(1 + simulations):
        simulate(game, state, root, eval_fn, c_puct)
    return root


def simulate(game: Game, state: State, node: GeneralNode, eval_fn: EvalFn, c_puct: float) -> None:
    """Walk down to a leaf, expand it, and bring the means on the way up to date."""
    if (result := game.terminal_value(state)) is not None:
        node.mean = game.traits.value_of(result)
    elif not node.children:
        node.net_value = node.mean = expand(game, state, node, eval_fn)
    elif game.is_chance_turn(state):
        visit(game, state, node, next_outcome(node), eval_fn, c_puct)
    else:
        visit(game, state, node, select(game, node, c_puct), eval_fn, c_puct)
    node.visits += 1


def visit(game: Game, state: State, node: GeneralNode, action: int, eval_fn: EvalFn, c_puct: float) -> None:
    """Run a simulation through one move or outcome, and bring its Q and the node's mean up to date."""
    child, after = node.children[action], game.apply_or_sample(state, action)
    assert isinstance(child, GeneralNode)
    simulate(game, after, child, eval_fn, c_puct)
    reward = game.move_reward(state, action) / game.traits.score_per_value
    q = reward + (child.mean if keeps_turn(game, state, after) else -child.mean)
    child.value_sum = q * child.visits
    children = node.children.values()
    if not game.is_chance_turn(state):
        node.mean = (node.net_value + sum(each.value_sum for each in children)) / (
            1 + sum(each.visits for each in children)
        )
    elif all(each.visits for each in children):  # The average of only some outcomes would be luck.
        node.mean = sum(each.prior * each.value for each in children)


def next_outcome(node: Node) -> int:
    """Each outcome is tried once, and then as often as it is likely. How good it is has no part in this."""

    def need(outcome: int) -> float:
        child = node.children[outcome]
        return child.prior / (1 + child.visits) + (child.visits == 0)

    return max(node.children, key=need)


def select(game: Game, node: GeneralNode, c_puct: float) -> int:
    """PUCT, with exploration in units of the spread. A move that is untried counts as the position's mean."""
    weight = c_puct * spread(game, node) * math.sqrt(node.visits)
    untried = 0.0 if game.traits.is_provable else node.mean

    def score(action: int) -> float:
        child = node.children[action]
        return (child.value if child.visits else untried) + weight * child.prior / (1 + child.visits)

    return max(node.children, key=score)


def spread(game: Game, node: GeneralNode) -> float:
    """How far apart a position's mean and the values of its tried moves lie. Wins and losses need no such unit."""
    values = [node.mean, *(child.value for child in node.children.values() if child.visits)]
    return 1.0 if game.traits.is_provable else max(max(values) - min(values), least_spread(game.traits))


def expand(game: Game, state: State, node: Node, eval_fn: EvalFn) -> float:
    """Ask the net about a new position. Chance's priors are the game's own probabilities."""
    priors, value = eval_fn(state)
    is_chance = game.is_chance_turn(state)
    weights = chances_in(game, state) if is_chance else {action: priors[action] for action in game.legal_actions(state)}
    node.children = {action: GeneralNode(weight / sum(weights.values())) for action, weight in weights.items()}
    return value
