"""What all commands share: messages on stderr, errors as one line, and stopping on a signal."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from azasync.errors import AzasyncError
from azasync.support.text import printable

INTERRUPTED = 130  # The exit status after Ctrl-C.


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def say(text: str) -> None:
    """Tell the user something that is not the command's result."""
    print(text, file=sys.stderr, flush=True)


@contextmanager
def report_errors() -> Iterator[None]:
    """Show the package's log, and turn an error that is the user's to mend into one line and status 1."""
    logger, handler = logging.getLogger("azasync"), _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (AzasyncError, OSError) as error:
        say(f"error: {printable(str(error))}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        logger.removeHandler(handler)


@contextmanager
def on_stop_signal(callback: Callable[[], object]) -> Iterator[None]:
    """Have Ctrl-C and SIGTERM call `callback` in the running loop."""
    loop = asyncio.get_running_loop()

    def handle(*_: object) -> None:
        loop.call_soon_threadsafe(callback)

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
