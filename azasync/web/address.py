"""The page's socket and address."""

import errno
import os
import socket
import threading
import webbrowser

from azasync.errors import AzasyncError

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8765
ANY_PORT = 0


def listen(port: int | None, host: str | None = None) -> socket.socket:
    """A socket on `host`, or else the loopback address. Raises `AzasyncError` if `port` cannot be had.

    Without `port`, it takes the usual one or, if that is in use, any that is free.
    """
    try:
        return socket.create_server((host or LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(ANY_PORT, host)
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise AzasyncError(f"cannot listen on {host}: give --host an address of this computer") from error
        reason = os.strerror(error.errno).lower()
        raise AzasyncError(f"cannot listen on port {port} ({reason}): give another with --port") from error


def address_of(listener: socket.socket) -> str:
    """What to type into a browser."""
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/"


def open_browser(address: str) -> None:
    """Show the page in the user's browser, without waiting for it."""
    threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
