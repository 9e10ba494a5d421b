"""Saving a person's work however the program ends."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from azasync.cli.terminal.console import say
from azasync.errors import AzasyncError
from azasync.support.text import printable

#: What ends the program from outside: `kill`, and a terminal that closes. Windows has only the first.
ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def at_any_end(save: Callable[[], None]) -> Iterator[None]:
    """Call `save` once: when the block ends, or when a signal is about to end the program.

    The handler saves on the spot. An exception from it could be lost inside an event loop or the compiler.
    """

    def ignore_signals() -> None:
        for number in ENDING_SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    def save_and_die(number: int, _frame: object) -> None:
        ignore_signals()
        try:
            save()
        except AzasyncError as error:
            say(f"error: {printable(str(error))}")
        finally:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    before = {number: signal.getsignal(number) for number in ENDING_SIGNALS}
    for number, handler in before.items():
        if handler != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, save_and_die)
    try:
        yield
    finally:
        ignore_signals()
        try:
            save()
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
