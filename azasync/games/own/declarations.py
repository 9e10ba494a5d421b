"""Checking what a game declares about its players, its scores and its chance, before any of it is played."""

from numbers import Real

from azasync.errors import GameError
from azasync.games.fast import FastGame
from azasync.games.game import Game
from azasync.games.traits import MAX_VALUE

MAX_ACTIONS = 32_000  # Actions and outcomes are stored in 16 bits.


def check_declarations(game: Game) -> None:
    """Raise `GameError` unless what the game says of its players, its scores and its chance fits together."""
    if problem := _problem_with_players(game) or _problem_with_range(game) or _problem_with_chance(game):
        raise GameError(f"{type(game).__name__}.{problem}")


def _problem_with_players(game: Game) -> str | None:
    if game.num_players not in (1, 2):
        return "num_players must be 1 or 2: with more, one player's gain is not simply the other's loss"
    if game.traits.is_solo and game.traits.names_mover:
        return "player_to_move has no place in a game for one player"
    return None


def _problem_with_range(game: Game) -> str | None:
    traits, bounds = game.traits, game.value_range
    if bounds is None:
        is_needed = traits.is_solo or traits.has_rewards
        return "value_range must be declared, in a game with one player or with rewards" if is_needed else None
    is_pair = isinstance(bounds, tuple) and len(bounds) == 2 and all(isinstance(each, Real) for each in bounds)
    if not (is_pair and -MAX_VALUE <= bounds[0] < bounds[1] <= MAX_VALUE):
        return f"value_range must be a tuple of the least and the most, from {-MAX_VALUE:,} to {MAX_VALUE:,}"
    if not traits.is_solo and bounds[0] != -bounds[1]:
        return "value_range must reach as far below 0 as above, since one player's gain is the other's loss"
    return None


def _problem_with_chance(game: Game) -> str | None:
    is_fast = isinstance(game, FastGame)
    listing, sampling = ("list_outcomes", "play_chance") if is_fast else ("chance_outcomes", "sample_chance")
    repeats = "clock" if is_fast else "reversible_plies"
    if game.has_own(listing) + game.has_own(sampling) != game.traits.has_chance:
        return f"is_chance_turn needs either {listing} or {sampling}, and they need it"
    if game.has_own(listing) and game.num_outcomes not in range(1, MAX_ACTIONS + 1):
        return f"num_outcomes must be a whole number from 1 to {MAX_ACTIONS:,}"
    if game.has_own(repeats) and not game.traits.is_provable:
        return f"{repeats} makes a repeat a draw, which a game with scores or chance cannot have"
    return None
