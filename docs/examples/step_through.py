"""One game of self-play and the gradient steps after it, for a debugger. `docs/how-it-works.md` has the recipe."""

# ruff: noqa: F401  (The names are imported for the debugger's `tbreak`.)

import azasync
from azasync.search.gumbel import GumbelSelfPlay
from azasync.search.kernels.backup import add_visit, expand
from azasync.search.kernels.gumbel import improve_policy
from azasync.search.kernels.selection import descend
from azasync.selfplay.game import SelfPlay
from azasync.selfplay.targets import value_targets
from azasync.training.learner import Learner

settings = {"num_workers": 1, "random_plies": 0}
breakpoint()
azasync.train("tictactoe", games=1, settings=settings, run="runs/step-through")
