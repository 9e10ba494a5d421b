"""The engine's first seconds: loading its kernels and net in a thread, and a move for a clock that cannot wait."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import chess

from azasync.errors import AzasyncError
from azasync.support.machine import run


class Loader:
    """Imports, loads and runs once all that a net needs, so that the engine can then be set up in a moment."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._net: str | None = None

    @property
    def is_done(self) -> bool:
        """Whether the net that was last asked for has been loaded, or could not be."""
        return self._job.done()

    def start(self, net: str) -> None:
        """Begin to load `net`, unless it is the one that was last asked for."""
        if net != self._net:
            self._net = net
            self._job = self._thread.submit(_load, net)

    async def wait(self) -> None:
        """Return when `is_done`."""
        if not self.is_done:
            await asyncio.wrap_future(self._job)


def _load(net: str) -> None:
    from azasync.cli.uci.engine import Engine
    from azasync.cli.uci.options import Options

    async def prepare_once() -> None:
        options = Options(net)
        options.numbers["Hash"] = 1
        engine = Engine(options, send=lambda _: None)
        with suppress(AzasyncError):  # The engine that plays meets the same error, and reports it.
            await engine.prepare()
        await engine.close()

    run(prepare_once())


def read_board(words: list[str]) -> chess.Board | None:
    """The board of a `position` command, read without the engine. None unless it is plainly valid."""
    start, _, moves = " ".join(words).partition("moves")
    try:
        board = chess.Board() if start.strip() == "startpos" else chess.Board(start.removeprefix("fen"))
        for move in moves.split():
            board.push_uci(move)
    except ValueError:
        return None
    return board if board.is_valid() else None


def move_without_net(board: chess.Board, only: list[str]) -> str:
    """A mate in one, or else a move that allows none, or else any: from `only`, if that has a legal move."""

    def mates(move: chess.Move) -> bool:
        board.push(move)
        is_mate = board.is_checkmate()
        board.pop()
        return is_mate

    def is_safe(move: chess.Move) -> bool:
        board.push(move)
        allows_mate = any(map(mates, list(board.legal_moves)))
        board.pop()
        return not allows_mate

    legal = sorted(board.legal_moves, key=board.is_castling)  # Last, since Chess960 writes it otherwise.
    moves = [move for move in legal if move.uci() in only] or legal
    best = next(filter(mates, moves), None) or next(filter(is_safe, moves), None)
    return (best or next(iter(moves), chess.Move.null())).uci()
