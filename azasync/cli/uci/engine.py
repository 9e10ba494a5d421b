"""The side of UCI that plays chess: it holds the net, the position and the tree."""

import math
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

import chess
import numpy as np

from azasync.cli.nets import describe_net
from azasync.cli.uci.info import Reporter
from azasync.cli.uci.limits import Go
from azasync.cli.uci.options import SPINS, Options
from azasync.cli.uci.tablebase import Rank, Tablebase, moves_to_search
from azasync.engine.analysis import Analysis
from azasync.engine.clock import TimeManager
from azasync.engine.pawn_scale import pawn_scale
from azasync.engine.searcher import TreeSearcher
from azasync.errors import AzasyncError, NotationError
from azasync.games.chess import Chess
from azasync.games.chess.notation import parse_fen, to_action
from azasync.games.chess.pawns import LICHESS
from azasync.games.chess.rules import FIFTY_MOVES
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.levels.level import MOST_CANDIDATES, Level, level_rated
from azasync.nets.devices import limit_torch, pick_device
from azasync.nets.finding import load_net
from azasync.search.play import MAX_VISITS
from azasync.support.text import counted, printable

FIRST_INFO_SECONDS = 0.1
INFO_SECONDS = 0.5
PROBING_SHARE = 0.75  # Of a move's time, at most, goes into endgame tables.
SLOWEST_PROBE_SECONDS = 0.02  # A probe cannot be interrupted, and the first has to open its table.


class Engine:
    """Carries out the commands that need the rules or the net. `send` writes a line to the GUI."""

    def __init__(self, options: Options, send: Callable[[str], None]) -> None:
        self.game = Chess()
        self._options = options
        self._send = send
        self._resources = AsyncExitStack()
        self._net_name: str | None = None  # Of the net that is loaded.
        self._tree_megabytes = 0  # Of the tree that has been made for that net.
        self._threads = 0  # Of that tree's searcher.
        self._syzygy_path = ""
        self._tables = Tablebase("")
        self._is_chess960 = False  # When the last `position` command was read.
        self._words: list[str] = []  # Of the last `position` command that was good.
        self._position: Position | None = None  # None after a bad one.
        self._rng = np.random.default_rng()
        self.new_game()

    async def prepare(self) -> None:
        """Load the net and make the tree that the options ask for, or report why not and keep what there is.

        Raises `AzasyncError` if there is then no net or no tree at all.
        """
        if self._options.net != self._net_name:
            await self._load_net()
        if self._options.numbers["Hash"] != self._tree_megabytes:
            self._make_tree()
            await self._searcher.warm_up()
            self._threads = 0
        if self._options.numbers["Threads"] != self._threads:
            self._threads = self._options.numbers["Threads"]
            limit_torch(self._threads)
            self._searcher.use_threads(self._net, self._device, self._threads)
        if self._options.syzygy_path != self._syzygy_path:
            self._syzygy_path = self._options.syzygy_path
            self._tables = Tablebase(self._syzygy_path)
            self._describe_tables()

    async def close(self) -> None:
        """Stop the inference queue."""
        await self._resources.aclose()

    def new_game(self) -> None:
        """Forget the last game and its tree."""
        self.set_position(["startpos"])
        self._may_reuse = False

    def set_position(self, words: list[str]) -> None:
        """Carry out `position`. Raises `NotationError` for an impossible position or an illegal move."""
        words = words if "moves" in words else [*words, "moves"]
        position = self._position
        self._position = None
        words_read = len(self._words)  # A game's commands each repeat the one before, which is not read again.
        is_chess960 = self._options.checks["UCI_Chess960"]
        if not position or words[:words_read] != self._words or is_chess960 != self._is_chess960:
            self._is_chess960 = is_chess960
            words_read = words.index("moves") + 1
            self._board = parse_fen(
                " ".join(word for word in words[: words_read - 1] if word != "fen"), is_chess960 or None
            )
            position = self.game.position_of(self._board)
        for text in words[words_read:]:
            move = self._legal_move(text)
            self._board.push(move)
            if move:
                position = position.play_on(to_action(position.state, move))
            else:  # The rules have no null move, so the game starts anew after it.
                self._board.clear_stack()
                position = self.game.position_of(self._board)
        self._position = position
        self._words = words

    async def think(self, go: Go) -> str:
        """Search, sending `info` lines, and return what follows `bestmove`. Raises `NotationError` with no position."""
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
            position = self.game.position_of(parse_fen(self._board.epd(), self._board.chess960))
        checks = self._options.checks
        is_limited = checks["UCI_LimitStrength"] and not go.is_infinite  # A GUI's analysis stays at full strength.
        ranks = {} if is_limited else self._rank_by_tables(chosen or legal, go)
        by_action = {to_action(position.state, move): rank for move, rank in ranks.items()}
        reporter = Reporter(position, self._scale, checks["UCI_Chess960"], checks["UCI_ShowWDL"], by_action)
        chosen = moves_to_search(ranks, self._options.numbers["MultiPV"]) if ranks else chosen
        only = [to_action(position.state, move) for move in chosen]
        if is_limited:
            return await self._play_at(level_rated(self._options.numbers["UCI_Elo"], self._net), reporter, only, go)
        self._searcher.tree.use_settings(self._net.play_settings)
        await self._searcher.set_position(position, self._may_reuse, only)
        self._may_reuse = True
        return reporter.best_move(await self._search(reporter, go))

    def _describe_tables(self) -> None:
        tables = self._tables
        lacking = ", but no .rtbz files: wins are known, and not the way to them" * (not tables.dtz_files)
        found = counted(tables.wdl_files + tables.dtz_files, "Syzygy file")
        self._send(f"info string found {found}{lacking if tables.wdl_files else ''}")
        for path in tables.damaged:
            self._send(f"info string error: {printable(path)} is damaged, so it is not used")

    def _rank_by_tables(self, moves: list[chess.Move], go: Go) -> dict[chess.Move, Rank]:
        """What the endgame tables say of the moves, if they know the position and there is time to ask them."""
        seconds = go.seconds(self._board.turn == chess.WHITE, self._options.numbers["Move Overhead"])
        time_manager = TimeManager.fixed(PROBING_SHARE * seconds - SLOWEST_PROBE_SECONDS)
        try:
            return self._tables.rank(self._board, moves, lambda: go.has_time(time_manager)) or {}
        except AzasyncError as error:
            self._send(f"info string error: {printable(str(error))}")
            return {}

    async def _play_at(self, level: Level, reporter: Reporter, only: list[int], go: Go) -> str:
        """Choose a move as `azasync play` does at this level, unless the limits of `go` end the search sooner."""
        searcher = self._searcher
        searcher.tree.use_settings(level.settings or self._net.play_settings)
        time_manager = TimeManager.fixed(
            go.seconds(self._board.turn == chess.WHITE, self._options.numbers["Move Overhead"])
        )

        async def search(simulations: int) -> Analysis:
            await searcher.set_position(reporter.position, only=only)  # A kept tree would add to its strength.
            await searcher.search(1)  # However little time there is.
            await searcher.search(int(min(go.simulations(), simulations)) - 1, lambda: go.has_time(time_manager))
            return searcher.report(MOST_CANDIDATES)

        action, analysis = await level.choose(reporter.position, search, self._rng)
        played = replace(analysis, moves=[move for move in analysis.moves if move.action == action])
        for line in reporter.info_lines(played, played.simulations, time.monotonic() - go.received, searcher.tree.fill):
            self._send(line)
        return reporter.best_move(played)

    async def _search(self, reporter: Reporter, go: Go) -> Analysis:
        searcher = self._searcher
        lines = self._options.numbers["MultiPV"]
        is_white = self._board.turn == chess.WHITE
        time_manager = go.time_manager(is_white, self._options.numbers["Move Overhead"], searcher.tree.agreement)
        reused = searcher.tree.visits
        next_info = time.monotonic() + FIRST_INFO_SECONDS

        def send_info() -> Analysis:
            analysis = reporter.by_tables(searcher.report(), lines) if reporter.ranks else searcher.report(lines)
            elapsed = time.monotonic() - go.received
            for line in reporter.info_lines(analysis, analysis.simulations - reused, elapsed, searcher.tree.fill):
                self._send(line)
            return analysis

        def has_time() -> bool:
            nonlocal next_info
            if time.monotonic() > next_info:
                send_info()
                next_info = time.monotonic() + INFO_SECONDS
            return go.has_time(time_manager)

        simulations = math.ceil(min(go.simulations(), MAX_VISITS))
        await searcher.think(has_time, simulations, lines, is_on_clock=go.clock(is_white) is not None)
        return send_info()

    async def _load_net(self) -> None:
        try:
            net = load_net(self._options.net, self.game)
            device = pick_device("auto", net.architecture)
            queue = InferenceQueue(net.game, net.evaluator(device))
            scale = await pawn_scale(net, device)
        except (AzasyncError, OSError, MemoryError) as error:
            problem = "there is not enough memory for the net" if isinstance(error, MemoryError) else str(error)
            if not self._net_name:
                raise AzasyncError(problem) from error
            self._send(f"info string error: {problem}; keeping the net {self._net_name}")
            self._options.net = self._net_name
            return
        await self.close()
        self._queue = await self._resources.enter_async_context(queue)
        self._net, self._device, self._scale = net, device, scale or LICHESS
        self._net_name = self._options.net
        self._tree_megabytes = 0
        self._send(f"info string net {self._net_name} ({describe_net(net)})")

    def _make_tree(self) -> None:
        """Make the tree that `Hash` asks for or, if that much memory cannot be had, the first smaller one that can."""
        wanted = self._options.numbers["Hash"]
        fallbacks = {self._tree_megabytes, SPINS["Hash"].default, SPINS["Hash"].least}
        for megabytes in [wanted, *sorted((size for size in fallbacks if 0 < size < wanted), reverse=True)]:
            with suppress(MemoryError):
                self._searcher = TreeSearcher(self._queue, self._net.play_settings, megabytes << 20)
                self._options.numbers["Hash"] = self._tree_megabytes = megabytes
                if megabytes != wanted:
                    self._send(f"info string error: there is not enough memory for Hash {wanted}, so it is {megabytes}")
                return
        raise AzasyncError("there is not enough memory for a search")

    def _legal_move(self, text: str) -> chess.Move:
        with suppress(ValueError):
            move = self._board.parse_uci(text.lower())
            if move or not self._board.is_check():  # The null move, 0000, is false.
                return move
        raise NotationError(f"{text[:40]} is not a legal move in {self._board.fen()}")
