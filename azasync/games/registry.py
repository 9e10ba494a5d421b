"""Finding a game by its name."""

import importlib
import sys
from pathlib import Path

from azasync.errors import GameError
from azasync.games.conformance import check_game
from azasync.games.game import Game

BUILT_IN = {
    "chess": "azasync.games.chess:Chess",
    "connect4": "azasync.games.connect4:Connect4",
    "tictactoe": "azasync.games.tictactoe:TicTacToe",
}


def load_game(name: str) -> Game:
    """A built-in game, or a user's `module:Class`, which is checked against the contract first."""
    module, _, attribute = BUILT_IN.get(name.lower().replace("-", ""), name).partition(":")
    if not (module and attribute):
        raise GameError(f"unknown game {name!r}: use {', '.join(BUILT_IN)} or module:Class")
    is_users = f"{module}:{attribute}" not in BUILT_IN.values()
    if is_users and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        kind = getattr(importlib.import_module(module.removesuffix(".py").replace("/", ".")), attribute)
        if not (isinstance(kind, type) and issubclass(kind, Game)):
            raise TypeError("it is not a subclass of azasync.Game")
        game = kind()
    except Exception as error:
        raise GameError(f"cannot load the game {name}: {error}") from error
    if is_users:
        check_game(game)
    return game
