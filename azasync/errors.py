"""The errors that are the user's to mend. The command line prints each as one line."""

import traceback


class AzasyncError(Exception):
    """Something that was asked for cannot be done; the message says why."""


class ConfigError(AzasyncError):
    """A setting is unknown, out of range or without effect."""


class GameError(AzasyncError):
    """A game cannot be loaded, or breaks the contract of `Game`."""


class NetError(AzasyncError):
    """A user's own torch module cannot be loaded, or does not turn planes into logits and values."""


class NotationError(AzasyncError):
    """A move or a position is unreadable or impossible."""


class DamagedFileError(AzasyncError):
    """A stored file is not what was written."""


class EngineError(AzasyncError):
    """An outside chess engine is missing, has died or does not answer."""


class GameRaisedError(GameError):
    """A game's own code has raised an exception, which is this one's cause."""


class OutOfMemoryError(AzasyncError, MemoryError):
    """The computer or its GPU has run out of memory."""


def with_its_place(error: BaseException) -> str:
    """An error that nothing expected, in one line that says where it was raised."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{error!r} in {place.name} ({place.filename}, line {place.lineno})"
