"""What the trainer and a shard say to each other."""

from typing import NamedTuple

from azasync.config import Config
from azasync.errors import AzasyncError, GameRaisedError, with_its_place
from azasync.games.game import Game
from azasync.games.own.faults import explain
from azasync.nets.architecture import Architecture
from azasync.selfplay.examples import GameRecord
from azasync.support.storage import Arrays


class Setup(NamedTuple):
    """What a shard is told once, when it starts."""

    game: Game
    config: Config
    first_number: int  # It numbers its games from here, in steps of `config.num_workers`.


class Order(NamedTuple):
    """An order to play one round. The round ends with `positions` new positions, or when no game is left to play."""

    net: tuple[Architecture, Arrays] | None  # None when the net runs centrally.
    games: int  # How many more games may be started.
    positions: float
    #: Whether the shard plays on past its positions until it hears `StopRound`, and so makes up for slower ones.
    is_open_ended: bool = False


class StopRound:
    """Ends the oldest open-ended round for which it has not been said yet."""


class Report(NamedTuple):
    """What a shard has done since its last report. It also shows that the shard is alive."""

    games: list[GameRecord]
    simulations: int
    ends_round: bool


class Failure(NamedTuple):
    """The error that has ended a shard."""

    message: str
    is_final: bool  # Whether a new shard would only fail in the same way.

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        """`error` in one line. An exception in a game's own code may be a rare one, so it is not final."""
        error = explain(error) or error
        if isinstance(error, AzasyncError):
            return cls(str(error), is_final=not isinstance(error, GameRaisedError))
        return cls(with_its_place(error), is_final=False)
