"""Syzygy endgame tables, at the root of a search. They are off unless a user names them, and no training reads them."""

import os
from contextlib import suppress
from typing import NamedTuple

import chess
import chess.syzygy

WIN = 2  # Smaller results are draws by the fifty-move rule.


class Verdict(NamedTuple):
    """What the tables say of a position."""

    result: int  # 1, 0 or -1, for the mover.
    moves: list[chess.Move]  # Those that keep that result. In a win, only those that bring it nearer.


class Tablebase:
    """The tables in some folders, which are joined as in PATH. A folder that is not there has none."""

    def __init__(self, folders: str) -> None:
        self._tables = chess.syzygy.Tablebase()
        self.files = 0
        for folder in filter(None, folders.split(os.pathsep)):
            with suppress(OSError):
                self.files += self._tables.add_directory(os.path.expanduser(folder))

    def verdict(self, board: chess.Board, moves: list[chess.Move]) -> Verdict | None:
        """The best of `moves`. None if a table is missing or damaged."""
        if not self.files:
            return None
        try:
            outcomes = {move: self._outcome(board, move) for move in moves}
        except (KeyError, OSError):
            return None
        result = max(result for result, _ in outcomes.values())
        plies = {move: plies for move, (its_result, plies) in outcomes.items() if its_result == result}
        goal = min(plies.values()) if result > 0 else max(plies.values())
        return Verdict(int(result / WIN), [move for move in plies if plies[move] == goal or result == 0])

    def _outcome(self, board: chess.Board, move: chess.Move) -> tuple[int, int]:
        """For the player who moves: the result, and the plies until a capture or a pawn's move, or -1 for a mate."""
        after = board.copy(stack=False)
        after.push(move)
        if after.is_checkmate():
            return WIN, -1
        result = -self._tables.probe_wdl(after)
        plies = abs(self._tables.probe_dtz(after)) if after.halfmove_clock or result < 0 else 0
        is_too_slow = abs(result) == WIN and after.halfmove_clock + plies > 100
        return result // WIN if is_too_slow else result, plies
