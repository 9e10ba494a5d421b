"""The side of UCI that plays chess: it holds the net, the position and the tree."""

import math
import time
from collections.abc import Callable
from contextlib import AsyncExitStack

import chess

from azasync.cli.nets import describe_net
from azasync.cli.uci.limits import Go, depth_of
from azasync.cli.uci.options import Options
from azasync.engine.analysis import Analysis, MoveAnalysis
from azasync.engine.searcher import Searcher
from azasync.errors import AzasyncError, NotationError
from azasync.games.chess import Chess
from azasync.games.chess.notation import parse_fen, to_action
from azasync.games.chess.rules import FIFTY_MOVES
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.nets.devices import pick_device
from azasync.nets.finding import load_net
from azasync.search.play import MAX_VISITS

INFO_SECONDS = 0.5
CENTIPAWNS = 290  # For each unit of the value before its tanh. Only for display: the net knows no pawns.


class Engine:
    """`send` writes a line to the GUI."""

    def __init__(self, options: Options, send: Callable[[str], None]) -> None:
        self.game, self._options, self._send = Chess(), options, send
        self._resources, self._prepared_for = AsyncExitStack(), ("", 0)
        self._words: list[str] = []
        self._position: Position | None = None  # None after a bad one.
        self.new_game()

    async def prepare(self) -> None:
        """Load the net, make the tree and run every kernel once, unless that is done for these options."""
        wanted = self._options.net, self._options.numbers["Hash"]
        if wanted == self._prepared_for:
            return
        try:
            net = load_net(self._options.net, self.game)
        except (AzasyncError, OSError) as error:
            if not self._prepared_for[0]:
                raise AzasyncError(str(error)) from error
            self._send(f"info string error: {error}; keeping the net {self._prepared_for[0]}")
            self._options.net = self._prepared_for[0]
            await self.prepare()
            return
        await self.close()
        queue = InferenceQueue(self.game, net.evaluator(pick_device("auto", net.architecture)))
        await self._resources.enter_async_context(queue)
        self._searcher, self._prepared_for = Searcher(queue, net.play_settings, wanted[1] << 20), wanted
        await self._searcher.warm_up(Position.start(self.game))
        self._send(f"info string net {wanted[0]} ({describe_net(net)})")

    async def close(self) -> None:
        """Stop the inference queue."""
        await self._resources.aclose()

    def new_game(self) -> None:
        """Forget the last game and its tree."""
        self.set_position(["startpos"])
        self._may_reuse = False

    def set_position(self, words: list[str]) -> None:
        """Carry out `position`. A game's commands each repeat the one before, which is not read again."""
        words = words if "moves" in words else [*words, "moves"]
        position, known, self._position = self._position, len(self._words), None
        if not position or words[:known] != self._words:
            known = words.index("moves") + 1
            self._board = parse_fen(" ".join(word for word in words[: known - 1] if word != "fen"))
            position = self.game.position_of(self._board)
        for text in words[known:]:
            move = self._legal_move(text)
            position = position.play_on(to_action(position.state, move))
            self._board.push(move)
        self._position, self._words = position, words

    async def think(self, go: Go) -> str:
        """Search, sending `info` lines, and return what follows `bestmove`."""
        if not (position := self._position):
            raise NotationError("there is no position: the last one was refused")
        legal = list(self._board.legal_moves)
        if not legal:
            self._send(f"info depth 0 score {'mate 0' if self._board.is_check() else 'cp 0'}")
            return "0000"
        chosen = [move for move in legal if move.uci() in go.search_moves]
        if self._board.is_insufficient_material():
            self._send(f"info depth 1 score cp 0 pv {(chosen or legal)[0]}")
            return (chosen or legal)[0].uci()
        if self._board.halfmove_clock >= FIFTY_MOVES:  # Nobody has claimed the draw, so play goes on.
            position = self.game.parse_position(self._board.epd())
        await self._searcher.set_position(position, self._may_reuse, [to_action(position.state, m) for m in chosen])
        self._may_reuse = True
        analysis = await self._search(position, go, is_forced=len(legal) == 1)
        return " ponder ".join(position.names(analysis.moves[0].line[:2]))

    async def _search(self, position: Position, go: Go, is_forced: bool) -> Analysis:
        searcher, lines = self._searcher, self._options.numbers["MultiPV"]
        seconds = go.seconds(self._board.turn == chess.WHITE, self._options.numbers["Move Overhead"])
        if is_forced and not go.is_infinite:
            seconds = 0.0
        reused, next_info = searcher.tree.visits, time.monotonic() + INFO_SECONDS / 5

        def keep_going() -> bool:
            nonlocal next_info
            if time.monotonic() > next_info:
                self._send_info(position, searcher.report(lines), reused, go)
                next_info = time.monotonic() + INFO_SECONDS
            return go.has_time(seconds)

        await searcher.search(int(min(go.simulations(), MAX_VISITS)), keep_going)
        self._send_info(position, analysis := searcher.report(lines), reused, go)
        return analysis

    def _send_info(self, position: Position, analysis: Analysis, reused: int, go: Go) -> None:
        nodes, seconds = analysis.simulations - reused, time.monotonic() - go.received
        fill = min(int(1000 * self._searcher.tree.fill), 1000)
        work = f"nodes {nodes} nps {nodes / max(seconds, 1e-3):.0f} hashfull {fill} time {1000 * seconds:.0f}"
        for rank, move in enumerate(analysis.moves, 1):
            depths, line = f"depth {depth_of(nodes)} seldepth {len(move.line)}", " ".join(position.names(move.line))
            self._send(f"info {depths} multipv {rank} score {_score(move, analysis)} {work} pv {line}")

    def _legal_move(self, text: str) -> chess.Move:
        try:
            if move := self._board.parse_uci(text.lower()):  # The null move, 0000, is false.
                return move
        except ValueError:
            pass
        raise NotationError(f"{text[:40]} is not a legal move in {self._board.fen()}")


def _score(move: MoveAnalysis, analysis: Analysis) -> str:
    if move.mate:
        return f"mate {move.mate}"
    value = analysis.net_value if move.value is None else move.value
    return f"cp {round(CENTIPAWNS * math.atanh(max(-0.9999, min(value, 0.9999))))}"
