"""From the flags of `train` and `bench` to a game and its settings."""

from azasync.games.game import Game
from azasync.games.registry import load_game
from azasync.presets import Recipe
from azasync.support.text import parse_assignments


def read_recipe(name: str, config: str | None, changes: list[str] | None, **flags: object) -> tuple[Game, Recipe]:
    """The game and the settings. `flags` are config keys that have a flag of their own."""
    game = load_game(name)
    given = {key: value for key, value in flags.items() if value is not None}
    return game, Recipe.read(game.name, config, {**parse_assignments(changes), **given})
