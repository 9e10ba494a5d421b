"""Checking what a game declares about its players, its scores and its chance, before any of it is played."""

from numbers import Real

from azasync.errors import GameError
from azasync.games.fast import FastGame
from azasync.games.game import Game
from azasync.games.traits import MAX_VALUE

MAX_ACTIONS = 32_000  # Actions and outcomes are stored in 16 bits.


def check_declarations(game: Game) -> None:
    """Check that what the game says of its players, its scores and its chance fits together."""
    name, traits, bounds = type(game).__name__, game.traits, game.value_range
    is_fast = isinstance(game, FastGame)
    listing, sampling = ("list_outcomes", "play_chance") if is_fast else ("chance_outcomes", "sample_chance")
    repeats = "clock" if is_fast else "reversible_plies"
    is_pair = isinstance(bounds, tuple) and len(bounds) == 2 and all(isinstance(each, Real) for each in bounds)
    lists_chance = game.has_own(listing)
    problems = {
        "num_players must be 1 or 2: with more, one player's gain is not simply the other's loss": game.num_players
        not in (1, 2),
        f"value_range must be a tuple of the least and the most, from {-MAX_VALUE:,} to {MAX_VALUE:,}": (
            bounds is not None and not (is_pair and -MAX_VALUE <= bounds[0] < bounds[1] <= MAX_VALUE)
        ),
        "value_range must be declared, in a game with one player or with rewards": (
            bounds is None and (traits.is_solo or traits.has_rewards)
        ),
        "value_range must reach as far below 0 as above, since one player's gain is the other's loss": (
            bounds is not None and is_pair and not traits.is_solo and bounds[0] != -bounds[1]
        ),
        "player_to_move has no place in a game for one player": traits.is_solo and traits.names_mover,
        f"is_chance_turn needs either {listing} or {sampling}, and they need it": (
            lists_chance + game.has_own(sampling) != traits.has_chance
        ),
        f"num_outcomes must be a whole number from 1 to {MAX_ACTIONS:,}": lists_chance
        and game.num_outcomes not in range(1, MAX_ACTIONS + 1),
        f"{repeats} makes a repeat a draw, which a game with scores or chance cannot have": (
            not traits.is_provable and game.has_own(repeats)
        ),
    }
    for problem, holds in problems.items():
        if holds:
            raise GameError(f"{name}.{problem}")
