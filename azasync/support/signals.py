"""Stopping in time when a signal comes, whatever the program is doing.

There are three stages. The program is asked to stop. If it is still running a moment later, it gets a
`KeyboardInterrupt`, on whose way out it can still save. If even that is not heard, the process is ended.
"""

import _thread
import asyncio
import os
import signal
import socket
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress

INTERRUPT_SECONDS = 1.5
EXIT_SECONDS = 3.5  # The system needs up to a second more to take gigabytes of memory back.

_saves_running = 0
_saves_ended = 0


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Mark a block that saves. A stop does not interrupt it, nor what follows it: there is then little to lose."""
    global _saves_running, _saves_ended
    _saves_running += 1
    try:
        yield
    finally:
        _saves_running -= 1
        _saves_ended += 1


@contextmanager
def ask_then_interrupt(numbers: Collection[int], ask: Callable[[], object]) -> Iterator[None]:
    """Have these signals call `ask`, and raise `KeyboardInterrupt` if the block then goes on. For the main thread."""
    is_over = threading.Event()
    was_asked = is_overdue = False

    def handle(number: int, _frame: object) -> None:
        nonlocal was_asked
        if is_overdue and not _saves_running:
            raise KeyboardInterrupt
        ask()
        if not was_asked:
            was_asked = True
            threading.Thread(target=repeat_signal, args=[signal.Signals(number), _saves_ended], daemon=True).start()

    def repeat_signal(number: signal.Signals, saves_before: int) -> None:
        nonlocal is_overdue
        if not is_over.wait(INTERRUPT_SECONDS):
            is_overdue = True
            if not _saves_running and _saves_ended == saves_before:
                _thread.interrupt_main(number)

    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        is_over.set()
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def exit_if_unheard(numbers: Collection[int], last_words: Callable[[], object], status: int) -> Iterator[None]:
    """End the process if the block outlasts one of these signals by `EXIT_SECONDS`. For the main thread's loop.

    Python runs a signal's handler only between two lines, and one line of torch can take minutes. But it writes
    the signal's number to a socket at once, and there a thread can hear it.
    """
    loop = asyncio.get_running_loop()
    is_over = threading.Event()
    receiver, sender = socket.socketpair()
    sender.setblocking(False)

    def watch() -> None:
        with receiver:
            while heard := receiver.recv(1):
                with suppress(RuntimeError):  # The loop has closed.
                    loop.call_soon_threadsafe(lambda: None)  # The loop relied on that socket to wake it.
                if heard[0] in numbers and not is_over.wait(EXIT_SECONDS):
                    try:
                        last_words()
                    finally:
                        os._exit(status)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    before = signal.set_wakeup_fd(sender.fileno(), warn_on_full_buffer=False)
    try:
        yield
    finally:
        is_over.set()
        try:
            signal.set_wakeup_fd(before)
        except (OSError, ValueError):  # An interrupt has made the loop close its own socket.
            signal.set_wakeup_fd(-1)
        with sender, suppress(OSError):
            sender.shutdown(socket.SHUT_WR)
        watcher.join()  # It can hold tensors, and a thread that frees one while Python exits aborts the process.
