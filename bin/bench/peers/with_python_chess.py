"""Our own textbook search, with python-chess for the rules."""

import chess

from azasync.games.chess.notation import to_state
from azasync.search.textbook import textbook_search
from peers.common import CHESS, NO_NET, SIMULATIONS, WITH_RESNET, searches_a_second, single_position_net, start_fens

NETS = NO_NET, WITH_RESNET


class BoardRules:
    """An action is 64 * source + target. Pawns become queens."""

    def legal_actions(self, board: chess.Board) -> list[int]:
        return [64 * move.from_square + move.to_square for move in board.legal_moves]

    def apply(self, board: chess.Board, action: int) -> chess.Board:
        source, target = divmod(action, 64)
        promotes = board.pawns & 1 << source and chess.BB_BACKRANKS & 1 << target
        child = board.copy(stack=False)
        child.push(chess.Move(source, target, chess.QUEEN if promotes else None))
        return child

    def terminal_value(self, board: chess.Board) -> int | None:
        return None if any(board.legal_moves) else -board.is_check()


def speed(net: str, _batch: int) -> float:
    judge = single_position_net(net)

    def eval_fn(board: chess.Board) -> tuple[object, float]:
        return judge(lambda: CHESS.encode(to_state(board)))

    boards = [chess.Board(fen) for fen in start_fens()]
    return SIMULATIONS * searches_a_second(lambda b: textbook_search(BoardRules(), b, eval_fn, SIMULATIONS), boards)
