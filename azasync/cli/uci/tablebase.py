"""Syzygy endgame tables, at the root of a search. They are off unless a user names them, and no training reads them.

A WDL table (`.rtbw`) says who wins. A DTZ table (`.rtbz`) gives the distance to zeroing: the plies until the winner
captures or moves a pawn, which resets the fifty-move counter. As in Stockfish, the tables only rank the root's
moves, and distances count only where the game might otherwise be drawn.
"""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import chess
import chess.syzygy

from azasync.errors import AzasyncError
from azasync.games.chess.rules import FIFTY_MOVES

WIN = 2  # In the tables. A result of 1 or -1 would be a win or a loss, but for the fifty-move rule.


class Rank(NamedTuple):
    """What the tables say of a move. Higher is better, and the search chooses among equals."""

    wdl: int  # From -WIN to WIN, for the player who moves.
    urgency: int = 0  # Where it matters, higher for the move that wins sooner or loses later.

    @property
    def result(self) -> int:
        """1, 0 or -1."""
        return int(self.wdl / WIN)


class Tablebase:
    """The tables in some folders, which are joined as in PATH. A folder that is not there has none."""

    def __init__(self, folders: str) -> None:
        self._tables = chess.syzygy.Tablebase()
        #: The files that were left out, since they are not whole.
        self.damaged: list[str] = []
        added = Counter[str]()
        for folder in filter(None, folders.split(os.pathsep)):
            for path in sorted(Path(os.path.expanduser(folder)).glob("*.rtb[wz]")):
                if _has_whole_size(path):
                    added[path.suffix] += self._tables.add_file(str(path))
                else:
                    self.damaged.append(str(path))
        self.wdl_files, self.dtz_files = added[".rtbw"], added[".rtbz"]

    def rank(
        self, board: chess.Board, moves: list[chess.Move], has_time: Callable[[], bool]
    ) -> dict[chess.Move, Rank] | None:
        """Rank `moves`, with the board's history. None if a WDL table is missing, or if time runs out first.

        Without a DTZ table, or time for it, only who wins is known. Raises `AzasyncError` for a damaged table.
        """
        if not self.wdl_files or chess.popcount(board.occupied) > chess.syzygy.TBPIECES + 1:
            return None
        board = board.copy(stack=board.halfmove_clock)  # Earlier positions cannot recur.
        ranks = None
        with suppress(KeyError, TimeoutError):
            ranks = {move: Rank(self._wdl_after(board, move, has_time)) for move in moves}
            best, has_repeated = max(ranks.values()), _has_repeated(board)
            if best.wdl:
                tied = [move for move in moves if ranks[move] == best]
                ranks |= {move: self._with_dtz(board, move, best.wdl, has_repeated, has_time) for move in tied}
        return ranks

    def _wdl_after(self, board: chess.Board, move: chess.Move, has_time: Callable[[], bool]) -> int:
        after = _after(board, move)
        if after.is_checkmate():
            return WIN
        if after.is_repetition(3) or after.halfmove_clock >= FIFTY_MOVES:
            return 0
        wdl = -self._probe(self._tables.probe_wdl, after, has_time)
        return 0 if wdl > 0 and after.can_claim_threefold_repetition() else wdl

    def _with_dtz(
        self, board: chess.Board, move: chess.Move, wdl: int, has_repeated: bool, has_time: Callable[[], bool]
    ) -> Rank:
        after = _after(board, move)
        is_zeroing = not after.halfmove_clock or after.is_checkmate()
        plies = 0 if is_zeroing and wdl > 0 else abs(self._probe(self._tables.probe_dtz, after, has_time))
        clock_at_zeroing = after.halfmove_clock + plies
        if abs(wdl) == WIN and clock_at_zeroing > FIFTY_MOVES:
            wdl //= WIN
        if wdl < 0:
            return Rank(wdl, plies)
        # With time to spare, all wins are equal. So a short mate is not given up for a sacrifice that zeroes sooner.
        has_time_to_spare = clock_at_zeroing <= FIFTY_MOVES // 2 and not has_repeated
        return Rank(wdl, 0 if has_time_to_spare else -plies)

    def _probe(self, probe: Callable[[chess.Board], int], board: chess.Board, has_time: Callable[[], bool]) -> int:
        if not has_time():
            raise TimeoutError
        try:
            return probe(board)
        except KeyError:  # The table is missing, or there are castling rights.
            raise
        except Exception as error:  # Bytes that are wrong can raise anything.
            table = chess.syzygy.normalize_tablename(chess.syzygy.calc_key(board))
            raise AzasyncError(f"the Syzygy table {table}, or one that it leads to, is damaged ({error})") from error


def _has_whole_size(path: Path) -> bool:
    """Every table has 16 bytes more than a multiple of 64."""
    return path.is_file() and path.stat().st_size % 64 == 16


def _after(board: chess.Board, move: chess.Move) -> chess.Board:
    after = board.copy()
    after.push(move)
    return after


def _has_repeated(board: chess.Board) -> bool:
    """Whether any position in the board's history has occurred twice."""
    board = board.copy()
    while board.move_stack and not board.is_repetition(2):
        board.pop()
    return bool(board.move_stack)


def moves_to_search(ranks: dict[chess.Move, Rank], lines: int) -> list[chess.Move]:
    """All moves with the best result, and those with the next best if more `lines` are to be shown."""
    least = sorted((rank.wdl for rank in ranks.values()), reverse=True)[:lines][-1]
    return [move for move, rank in ranks.items() if rank.wdl >= least]
