"""Games that can show a dense net more than one set of planes.

Planes are made from a state alone. So planes that show more, such as earlier positions, need a *variant* of the game:
one with the same name, rules and actions, whose states hold more.
"""

from abc import ABC, abstractmethod

from azasync.games.features import PLANES
from azasync.games.game import Game


class PlaneEncodings(ABC):
    """What a game with variants adds to `Game`."""

    plane_encodings: tuple[str, ...]  # Their names. The first is `PLANES`.

    @abstractmethod
    def variant(self, encoding: str) -> Game:
        """The variant whose states suit a net of this encoding, which may also be a feature set's name."""


def plane_encodings(game: Game) -> tuple[str, ...]:
    """The names of the planes that a dense net can read."""
    return game.plane_encodings if isinstance(game, PlaneEncodings) else (PLANES,)


def variant_for(game: Game, encoding: str) -> Game:
    """The game as a net of this encoding plays it: nearly always `game` itself."""
    return game.variant(encoding) if isinstance(game, PlaneEncodings) else game
