"""Gumbel search in plain Python: the fast one is tested to equal it. Read `textbook` first.

Names and the numbers of equations are those of Danihelka et al., "Policy improvement by planning with Gumbel", 2022.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from azasync.batch import EvalFn
from azasync.games.game import Game
from azasync.search.gumbel import halving_schedule
from azasync.search.kernels.gumbel import C_VISIT
from azasync.search.textbook import Node
from azasync.search.textbook_general import GeneralNode, simulate, spread, visit


class GumbelResult(NamedTuple):
    """What the search has found."""

    root: Node
    action: int  # To play.
    policy: dict[int, float]  # The paper's pi', by action: the target for the net's priors.


def gumbel_search(
    game: Game,
    state: Any,
    eval_fn: EvalFn,
    g: Mapping[int, float],
    simulations: int,
    m: int,
    c_scale: float = 1.0,
    c_puct: float = 1.5,
) -> GumbelResult:
    """Algorithm 2: sequential halving of `m` moves. `g` has Gumbel noise for each legal action."""
    root = GeneralNode()
    simulate(game, state, root, eval_fn, c_puct)  # This only expands the root.
    moves = root.children
    logits = {a: math.log(move.prior) for a, move in moves.items()}

    def sigma(q: float) -> float:
        """Equation 8: the longer the search, the more Q counts. In a classic game, `spread` is 1."""
        return (C_VISIT + max(move.visits for move in moves.values())) * c_scale * q / spread(game, root)

    def score(a: int) -> float:
        """Before any visit Q is 0. The best by this score are then a draw from the priors, without replacement."""
        return g[a] + logits[a] + sigma(moves[a].value)

    remaining = list(moves)
    for width in halving_schedule(simulations, m):
        remaining = sorted(remaining, key=score, reverse=True)[:width]
        for a in remaining:
            visit(game, state, root, a, eval_fn, c_puct)  # Below the root, PUCT chooses.

    # Equation 10. The paper completes Q with a mix of this mean and the net's own value (its equation 33).
    tried = [move for move in moves.values() if move.visits]
    mean_q = sum(move.prior * move.value for move in tried) / sum(move.prior for move in tried)
    completed_q = {a: move.value if move.visits else mean_q for a, move in moves.items()}

    # Equation 11. The noise has no part in it.
    improved = {a: logits[a] + sigma(completed_q[a]) for a in moves}
    weights = {a: math.exp(logit - max(improved.values())) for a, logit in improved.items()}
    policy = {a: weight / sum(weights.values()) for a, weight in weights.items()}
    return GumbelResult(root, max(remaining, key=score), policy)
