"""Each built-in game's conventional players. Their evaluations are set by hand."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from azasync.baselines import chess_alpha_beta, connect4_alpha_beta, tictactoe_solver


class Baseline(NamedTuple):
    """One such player."""

    title: str  # What reports call it.
    move: Callable[..., Awaitable[int]]  # A `MoveFunction`. If it has a depth, that is an extra first argument.
    usual_depth: int = 0  # In plies; 0 if it has no depth.
    max_depth: int = 0  # The greatest at which a move takes a reasonable time.
    is_perfect: bool = False


_SOLVER = {"tictactoe": Baseline("the perfect solver", tictactoe_solver.perfect_move, is_perfect=True)}

#: By the name that `eval --opponent` takes, and then by game.
BASELINES = {
    "minimax": {
        "chess": Baseline("alpha-beta", chess_alpha_beta.alpha_beta_move, usual_depth=3, max_depth=6),
        "connect4": Baseline("alpha-beta", connect4_alpha_beta.alpha_beta_move, usual_depth=8, max_depth=14),
    },
    "solver": _SOLVER,
    "perfect_solver": _SOLVER,
}
