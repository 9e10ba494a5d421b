"""What all commands share: messages on stderr, errors as one line, and stopping on a signal."""

import asyncio
import atexit
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from azasync.errors import AzasyncError
from azasync.games.own.faults import plain_errors
from azasync.support.signals import ask_then_interrupt, exit_if_unheard
from azasync.support.text import printable

INTERRUPTED = 130  # The exit status after Ctrl-C.
FORCED_STOP = (
    "Stopped in a step that cannot be interrupted. All that was saved is whole, and a run goes on from its last"
    " checkpoint."
)

_STDOUT, _STDERR = 1, 2
_SHOW_CURSOR = "\x1b[?25h"


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def say(text: str) -> None:
    """Tell the user something that is not the command's result. If nobody is left to hear it, the work goes on."""
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr.fileno())


@contextmanager
def report_errors() -> Iterator[None]:
    """Show the package's log, and turn an error that is the user's to mend into one line and status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.encoding.startswith("utf"):
        sys.stdout.reconfigure(errors="backslashreplace")  # A code page, as in a pipe on Windows, lacks most letters.
    logger = logging.getLogger("azasync")
    handler = _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with plain_errors():
            yield
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        _discard(sys.stdout.fileno())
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
    """Have SIGINT, SIGTERM and SIGHUP call `callback` in the running loop, which must make the block end.

    A block that takes too long about it is interrupted, and at last the process is ended: see `support.signals`.
    """
    loop = asyncio.get_running_loop()
    terminals = [stream for stream in (_STDOUT, _STDERR) if os.isatty(stream)]
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` ignores it.
        numbers.append(signal.SIGHUP)

    def ask() -> None:
        for stream in terminals:
            if not os.isatty(stream):  # The terminal has gone, and every write to it would fail.
                _discard(stream)
        atexit.register(gc.freeze)  # Python's last garbage collections would take most of a second.
        loop.call_soon_threadsafe(callback)

    def last_words() -> None:
        # Not `say`: the main thread may be holding the lock of `sys.stderr`.
        start = f"{_SHOW_CURSOR}\n" if os.isatty(_STDERR) else ""
        os.write(_STDERR, f"{start}{FORCED_STOP}\n".encode())

    with exit_if_unheard(numbers, last_words, INTERRUPTED), ask_then_interrupt(numbers, ask):
        yield


def _discard(stream: int) -> None:
    """Send all that is written to this file descriptor nowhere."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream)
