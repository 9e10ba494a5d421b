"""Checking the arguments of the public functions."""

import os
import reprlib
from collections.abc import Callable, Sequence
from typing import Any, TypeGuard, TypeVar

from azasync.batch import EvalFn
from azasync.errors import AzasyncError, ConfigError
from azasync.games.game import Game
from azasync.games.own.conformance import check_game
from azasync.games.own.translation import carry_over
from azasync.games.position import Position
from azasync.games.registry import BUILT_IN, StoredGame, load_game
from azasync.nets.net import Net
from azasync.support.checks import require

Value = TypeVar("Value")


def optional(check: Callable[[str, Any], Value], name: str, value: object) -> Value | None:
    return None if value is None else check(name, value)


def checked_game(game: Game | str) -> Game:
    if isinstance(game, str):
        return load_game(game)
    require(isinstance(game, Game), "game", "a game's name, or an instance of a subclass of azasync.Game", game)
    if game.name not in BUILT_IN:
        check_game(game)
    return game


def game_or_name(game: Game | str | None) -> Game | str | None:
    return game if game is None or isinstance(game, str) else checked_game(game)


def is_function(player: object) -> TypeGuard[EvalFn]:
    return callable(player) and not isinstance(player, type)


def require_net_or_function(name: str, player: object) -> None:
    require(
        isinstance(player, Net) or is_function(player), name, "a Net, such as load_net gives, or a function", player
    )


def checked_settings(settings: Any) -> dict[str, Any]:
    """The settings as a dict, with each path as text."""
    try:
        values = dict(settings or {})
    except (TypeError, ValueError):
        values = None
    if values is None or not all(isinstance(key, str) for key in values):
        raise ConfigError(f"settings must be a dict of config keys and their values, not {reprlib.repr(settings)}")
    return {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in values.items()}


def in_game_of(net: Net, position: Position) -> Position:
    """The position as the net must be given it. Its actions stay the same, since its game must be the net's."""
    if net.game is not position.game and (mismatch := StoredGame.of(net.game).mismatch(position.game)):
        raise AzasyncError(f"the net plays {mismatch}")
    return carry_over(position, net.game)


def require_net(net: object) -> None:
    require(isinstance(net, Net), "net", "a Net, such as load_net gives", net)


def positions_for(net: Net, positions: Sequence[Position]) -> list[Position]:
    """A list of positions, as the net must be given them."""
    is_list = isinstance(positions, Sequence) and all(isinstance(each, Position) for each in positions)
    require(is_list, "positions", "a list of positions", positions)
    return [in_game_of(net, position) for position in positions]
