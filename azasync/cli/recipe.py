"""From the flags of `train` and `bench` to a game and its settings."""

from azasync.games.game import Game
from azasync.games.registry import load_game
from azasync.presets import Recipe
from azasync.runs.lineage import Parent
from azasync.support.text import parse_assignments


def read_recipe(name: str, config: str | None, changes: list[str] | None, **flags: object) -> tuple[Game, Recipe]:
    """The game and the settings. `flags` are config keys that have a flag of their own."""
    game = load_game(name)
    given = {key: value for key, value in flags.items() if value is not None}
    return game, Recipe.read(game.name, config, {**parse_assignments(changes), **given})


def starting_from(checkpoint: str | None, game: Game, recipe: Recipe) -> tuple[Game, Recipe, Parent | None]:
    """The net that `--from` names, after the game and the recipe that suit it."""
    if checkpoint is None:
        return game, recipe, None
    parent = Parent.find(checkpoint, game)
    return parent.net.game, parent.adapt(recipe), parent
