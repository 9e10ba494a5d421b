"""What the commands assume about each built-in game. Packages that name no game ask here."""

from collections.abc import Callable
from dataclasses import dataclass

from azasync.games.game import Game

DEFAULT_GAME = "chess"


@dataclass(frozen=True)
class Profile:
    """The usual choices for one game. The defaults serve a user's own."""

    opponent: str = "mcts"  # What its nets are measured against.
    has_uci_engines: bool = False  # Whether outside engines play it, through the Universal Chess Interface.
    opening_plies: int = 4  # The fewest random moves that a match's games start with.
    #: A fast net's simulations a move in matches and analysis. With None, as many as it trained with.
    fast_net_simulations: int | None = None
    #: With fewer positions of self-play than this, a net plays little better than at random.
    barely_trained: int = 30_000
    gpu_preset: str = "classic"


_PROFILES = {
    "chess": Profile(
        opponent="stockfish",
        has_uci_engines=True,
        opening_plies=2,
        fast_net_simulations=10_000,
        barely_trained=200_000,
        gpu_preset="chess-gpu",
    ),
    "connect4": Profile(opponent="minimax", opening_plies=2),
    "tictactoe": Profile(
        opponent="solver",
        opening_plies=0,  # One careless move loses. The solver varies its own moves.
        barely_trained=10_000,
    ),
}


def profile_of(game: Game) -> Profile:
    """The usual choices for `game`."""
    return _PROFILES.get(game.name, Profile())


def games_where(condition: Callable[[Profile], bool]) -> list[str]:
    """The names of the built-in games whose profiles meet `condition`."""
    return [name for name, profile in _PROFILES.items() if condition(profile)]
