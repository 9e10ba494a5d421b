"""AlphaZero on asyncio. The names here are the public API; everything else in the package is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from azasync.api.matches import play_match
    from azasync.api.nets import Evaluation, evaluate_positions, load_net, new_net, onnx_inputs
    from azasync.api.search import Searcher, Solution, search_position, search_positions, solve, textbook_search
    from azasync.api.training import experiment, load_replay, self_play, train, train_async
    from azasync.arena.score import Score
    from azasync.batch import ONGOING
    from azasync.engine.analysis import Analysis, MoveAnalysis
    from azasync.errors import AzasyncError
    from azasync.games.fast import FastGame
    from azasync.games.fast_kernels import uniform
    from azasync.games.game import Game
    from azasync.games.own.conformance import check_game
    from azasync.games.pictures.cells import Cell
    from azasync.games.position import Position
    from azasync.games.registry import load_game
    from azasync.games.symmetry import Symmetry, square_symmetries
    from azasync.nets.net import Net
    from azasync.support.recompile import local_array

__all__ = [
    "ONGOING",
    "Analysis",
    "AzasyncError",
    "Cell",
    "Evaluation",
    "FastGame",
    "Game",
    "MoveAnalysis",
    "Net",
    "Position",
    "Score",
    "Searcher",
    "Solution",
    "Symmetry",
    "check_game",
    "evaluate_positions",
    "experiment",
    "load_game",
    "load_net",
    "load_replay",
    "local_array",
    "new_net",
    "onnx_inputs",
    "play_match",
    "search_position",
    "search_positions",
    "self_play",
    "solve",
    "square_symmetries",
    "textbook_search",
    "train",
    "train_async",
    "uniform",
]

#: The modules that hold the public names, those that are quickest to import first.
_HOMES = (
    "errors",
    "games.pictures.cells",
    "games.symmetry",
    "games.fast_kernels",
    "games.fast",
    "games.own.conformance",
    "games.registry",
    "api.nets",
    "api.search",
    "api.matches",
    "api.training",
    "engine.analysis",
)


def __getattr__(name: str) -> Any:
    """Import a public name on its first use, so that the command line starts quickly."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"azasync.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'azasync' has no attribute {name!r}")
