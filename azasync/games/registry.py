"""Finding a game by its name, and making again the game that a stored file is for."""

import logging
import re
import shlex
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import pydantic

from azasync.errors import GameError
from azasync.games.game import Game
from azasync.games.own.arguments import Arguments, takes_arguments
from azasync.games.own.calls import call_text, has_arguments, parse_arguments, without_arguments
from azasync.games.own.conformance import check_game
from azasync.games.own.openspiel import PREFIX, OpenSpielGame
from azasync.support.classes import class_path, import_class

log = logging.getLogger(__name__)

BUILT_IN = {
    "chess": "azasync.games.chess:Chess",
    "connect4": "azasync.games.connect4:Connect4",
    "tictactoe": "azasync.games.tictactoe:TicTacToe",
}


class StoredGame(pydantic.BaseModel):
    """The keys of a file's header that say which game it is for. Format 1 has only `game`."""

    game: str  # Its name.
    game_class: str | None = None  # As `module:Class`, if the name does not lead to it.
    game_arguments: dict[str, Any] | None = None  # `Arguments.plain`
    game_arguments_not_kept: dict[str, str] = {}  # `Arguments.described`

    @classmethod
    def of(cls, game: Game) -> Self:
        """What to store of `game`."""
        path = class_path(type(game))
        is_found_by_name = ":" in game.name or (game.name in BUILT_IN and path.startswith("azasync."))
        arguments = arguments_of(game)
        return cls(
            game=game.name,
            game_class=None if is_found_by_name else path,
            game_arguments=arguments.plain,
            game_arguments_not_kept=arguments.described,
        )

    def mismatch(self, game: Game) -> str | None:
        """Words such as "a:Nim with sticks=5, not sticks=7" if `game` is not the stored game, or else None."""
        if self.game != game.name:
            return f"{self.game}, not {game.name}"
        if self.game_arguments is None:
            return None
        stored = Arguments(self.game_arguments, self.game_arguments_not_kept)
        difference = stored.difference(arguments_of(game), type(game))
        return difference and f"{self.game} with {difference}"

    def rebuild(self, source: Path, name: str | None = None) -> Game:
        """The game itself, of the class that `name` leads to if one is given.

        Raises `GameError` if it cannot be made from what the file `source` holds, or `name` has other arguments.
        """
        if name and has_arguments(name):
            game = load_game(name)
            if mismatch := self.mismatch(game):
                raise GameError(f"{source} is for {mismatch}")
            return game
        if names := ", ".join(self.game_arguments_not_kept):
            problem = f"{source} cannot keep the argument {names} of {self.game}, which is not a plain JSON value"
            raise GameError(f"{problem}: give the game itself, as in load_net(path, game)")
        game = _construct(name or self.game_class or self.game, Arguments(self.game_arguments or {}, {}))
        if self.game_arguments is None and takes_arguments(type(game)):
            log.warning("%s does not say with what arguments %s was made, so it gets its defaults", source, self.game)
        return game


def load_game(name: str) -> Game:
    """A built-in game, or a user's `module:Class` or `module:Class(size=9)`, which is checked first.

    Raises `GameError` if that fails.
    """
    kind = game_class(name)
    if kind is OpenSpielGame:
        return _construct(name, Arguments({"game": "".join(name.removeprefix(PREFIX).split())}, {}))
    return _construct(name, Arguments(parse_arguments(name, kind), {}))


def name_with_arguments(game: Game) -> str:
    """The text for which `load_game` gives a game like this one, provided that its arguments are literals."""
    if isinstance(game, OpenSpielGame):
        return game.name
    stored = StoredGame.of(game)
    return call_text(stored.game_class or stored.game, type(game), arguments_of(game))


def train_command(game: Game | str) -> str:
    """What to type to train a game, with its arguments."""
    return f"azasync train {shlex.quote(game if isinstance(game, str) else name_with_arguments(game))}"


def name_of(game: Game | str) -> str:
    """The name under which a game's nets are stored. Raises `GameError` for text that leads to no game."""
    if isinstance(game, Game):
        return game.name
    kind = game_class(game)
    if isinstance(kind.name, str):
        return kind.name
    return class_path(kind) if kind.name is Game.name else load_game(game).name


def game_class(name: str) -> type[Game]:
    """The class that `load_game` would make a game of. Raises `GameError` if there is none."""
    if not isinstance(name, str):
        raise GameError(f"a game's name must be text, not {name!r}")
    if name.startswith(PREFIX):
        return OpenSpielGame
    bare = without_arguments(name)
    if built_in := BUILT_IN.get(bare.lower().replace("-", "")):
        return resolve_name(built_in)
    module, _, attribute = bare.partition(":")
    if not (module and attribute):
        raise GameError(f"unknown game {name!r}: use {', '.join(BUILT_IN)}, module:Class or {PREFIX}NAME")
    try:
        return import_class(bare, Game, "azasync.Game")
    except Exception as error:
        raise GameError(f"cannot load the game {name}: {error}") from error


def arguments_of(game: Game) -> Arguments:
    """The arguments that `game` was made with."""
    return vars(game).get("_azasync_arguments", Arguments({}, {}))


def _construct(name: str, arguments: Arguments) -> Game:
    kind = game_class(name)
    try:
        game: Game = arguments.construct(kind)
    except GameError:
        raise
    except Exception as error:
        raise GameError(f"cannot load the game {name}: {error}") from error
    if class_path(kind) not in BUILT_IN.values():
        check_game(game)
    return game


def folder_name(name: str) -> str:
    """What the folder of a game's default run is called."""
    return re.sub(r"\W+", "-", name.rpartition(":")[2].lower()).strip("-")
