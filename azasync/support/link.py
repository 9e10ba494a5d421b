"""Messages between a process and its own child, over a private socket pair."""

import asyncio
import pickle
import socket
from typing import Any

_LENGTH_BYTES = 8
_BUFFER_BYTES = 1 << 24
# macOS gives a socket 8 KB, and a message then takes a turn of both loops for each 8 KB. Its limit is above this.
SOCKET_BYTES = 1 << 21


class LinkClosedError(Exception):
    """The other end of a link has gone."""


class Link:
    """One end of a connection. Only our own processes hold an end, which is what makes pickle safe here."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def over(cls, end: socket.socket) -> "Link":
        """Take charge of one end of a `socket.socketpair()`."""
        for buffer in (socket.SO_SNDBUF, socket.SO_RCVBUF):
            end.setsockopt(socket.SOL_SOCKET, buffer, SOCKET_BYTES)
        reader, writer = await asyncio.open_connection(sock=end, limit=_BUFFER_BYTES)
        return cls(reader, writer)

    def send(self, message: object) -> None:
        """Send a message without blocking. If the other end has gone, `receive` is what says so."""
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if not self._writer.is_closing():
            self._writer.writelines([len(data).to_bytes(_LENGTH_BYTES), data])

    async def receive(self) -> Any:
        """The next message. Raises `LinkClosedError` when the other end has gone."""
        try:
            size = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
            data = await self._reader.readexactly(size)
        except (ConnectionError, asyncio.IncompleteReadError) as error:
            raise LinkClosedError from error
        return pickle.loads(data)

    def close(self) -> None:
        """Hang up at once."""
        self._writer.transport.abort()
