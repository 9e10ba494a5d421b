"""Messages between a process and its own child, over a private socket pair."""

import asyncio
import pickle
import socket
from typing import Any

_LENGTH_BYTES = 8


class Link:
    """One end. Only our own processes hold an end, which is what makes pickle safe here."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def over(cls, end: socket.socket) -> "Link":
        """Take charge of one end of a `socket.socketpair()`."""
        return cls(*await asyncio.open_connection(sock=end, limit=1 << 24))

    def send(self, message: object) -> None:
        """Never blocks. If the other end has gone, `receive` is what says so."""
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if not self._writer.is_closing():
            self._writer.writelines([len(data).to_bytes(_LENGTH_BYTES), data])

    async def receive(self) -> Any:
        """The next message. Raises `EOFError` when the other end has gone."""
        try:
            size = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
            return pickle.loads(await self._reader.readexactly(size))
        except ConnectionError as error:
            raise EOFError from error

    def close(self) -> None:
        """Hang up at once."""
        self._writer.transport.abort()
