"""Between states and actions, and python-chess's boards and moves, FEN and SAN."""

import re
from itertools import pairwise

import chess
import numpy as np

from azasync.batch import State
from azasync.errors import NotationError
from azasync.games.chess.actions import ACTION, PROMOTION, TARGET, underpromotion
from azasync.games.chess.board import CASTLING, CLOCK, EN_PASSANT, KING, PAWN, PLY, THEM, US
from azasync.games.position import Position

QUOTES = "\"'`“”‘’"  # noqa: RUF001
MAX_COUNTER = 100_000  # For the two move counters of a FEN.
_IMPOSSIBLE = {
    chess.STATUS_MISSING_KING: "a side has no king",
    chess.STATUS_TOO_MANY_KINGS: "a side has more than one king",
    chess.STATUS_PAWNS_ON_BACKRANK: "a pawn is on the first or last rank",
    chess.STATUS_OPPOSITE_CHECK: "the side that is not to move is in check",
    chess.STATUS_TOO_MUCH_MATERIAL: "a side has more than eight pawns and promoted pieces",
}


def to_state(board: chess.Board) -> State:
    """The state of a board. Refuses one that is impossible, since kernels would overrun on it."""
    _check_possible(board)
    view = board if board.turn == chess.WHITE else board.mirror()
    pieces = [view.pawns, view.knights, view.bishops, view.rooks, view.queens, view.kings]
    sides = [view.occupied_co[chess.WHITE], view.occupied_co[chess.BLACK]]
    en_passant = 1 << view.ep_square if view.ep_square and view.has_legal_en_passant() else 0
    words = [*pieces, *sides, view.clean_castling_rights(), en_passant, board.halfmove_clock, board.ply()]
    return np.array(words, np.uint64).view(np.int64)


def to_board(state: State) -> chess.Board:
    """The board of a state, with no history."""
    words, board = state.view(np.uint64).tolist(), chess.Board.empty()
    board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings = words[: KING + 1]
    board.occupied_co[chess.WHITE], board.occupied_co[chess.BLACK] = words[US], words[THEM]
    board.occupied, board.castling_rights = words[US] | words[THEM], words[CASTLING]
    board.ep_square = chess.lsb(words[EN_PASSANT]) if words[EN_PASSANT] else None
    board.halfmove_clock, board.fullmove_number = words[CLOCK], words[PLY] // 2 + 1
    return board.mirror() if words[PLY] % 2 else board


def to_action(state: State, move: chess.Move) -> int:
    """The action of a legal move."""
    source, target = move.from_square ^ _flip(state), move.to_square ^ _flip(state)
    if move.promotion in (None, chess.QUEEN):
        return int(ACTION[source, target])
    return underpromotion(source, target, move.promotion - chess.PAWN)


def to_move(state: State, action: int) -> chess.Move:
    """The move of a legal action."""
    source, target = int(action) % 64, int(TARGET[action])
    promotes = state[PAWN] >> source & 1 and target >= chess.A8
    promotion = int(PROMOTION[action]) + chess.PAWN if promotes else None
    return chess.Move(source ^ _flip(state), target ^ _flip(state), promotion)


def to_game_board(position: Position) -> chess.Board:
    """The board of a position, with the moves that led to it."""
    history = position.history()
    board = to_board(history[0].state)
    for before, after in pairwise(history):
        board.push(to_move(before.state, after.last_action))
    return board


def parse_fen(text: str) -> chess.Board:
    """A board from a FEN as people paste it: perhaps quoted, without counters, or with stale rights."""
    fields = text.strip().strip(QUOTES).split()
    if fields == ["startpos"]:
        return chess.Board()
    if len(fields) == 1 and "/" in fields[0]:
        raise NotationError(f"the FEN {fields[0][:100]!r} does not say whose move it is: add w or b")
    try:
        board = chess.Board(" ".join(fields))
    except ValueError as error:
        raise NotationError(f"not a FEN: {str(error)[:200]}") from error
    board.castling_rights = board.clean_castling_rights()
    if board.status() & chess.STATUS_INVALID_EP_SQUARE:
        board.ep_square = None
    _check_possible(board)
    return board


def parse_move(board: chess.Board, text: str) -> chess.Move:
    """A legal move in SAN or UCI as people type it: `nf3`, `0-0`, `e2-e4`, `e8=Q`, `e8`."""
    typed = _bare(text.replace("0", "O"))
    named = re.findall("[a-h][1-8]", typed.lower())  # The last is the target, unless the move is castling.
    targets = chess.BB_SQUARES[chess.parse_square(named[-1])] if named else chess.BB_ALL
    moves = [move for move in board.legal_moves if chess.BB_SQUARES[move.to_square] & targets]
    spellings = {move: _spellings(board, move) for move in moves}
    # Case decides only where it must: `bc4` is the pawn's capture and `Bc4` the bishop's move.
    exact = [move for move, known in spellings.items() if typed in known]
    matches = exact or [move for move, known in spellings.items() if typed.lower() in map(str.lower, known)]
    if not matches:
        raise NotationError(f"{text!r} is not a legal move")
    if len(matches) > 1:
        raise NotationError(f"{text!r} could be {' or '.join(sorted(map(board.san, matches)))}")
    return matches[0]


def _spellings(board: chess.Board, move: chess.Move) -> set[str]:
    source, target = chess.square_name(move.from_square), chess.square_name(move.to_square)
    spellings = {_bare(board.san(move)), _bare(board.lan(move)), move.uci()}
    if (piece := board.piece_type_at(move.from_square)) and piece != chess.PAWN:
        letter = chess.piece_symbol(piece).upper()
        spellings |= {letter + hint + target for hint in ("", *source)}
    if move.promotion == chess.QUEEN:
        spellings |= {spelling[:-1] for spelling in spellings}
    return spellings


def _bare(text: str) -> str:
    return re.sub(r"e\.p\.|[-xX:=+#!?\s]", "", text)


def _flip(state: State) -> int:
    """XOR a square with this to go between the mover's view and White's."""
    return 56 if state[PLY] % 2 else 0


def _check_possible(board: chess.Board) -> None:
    status = board.status()
    reasons = [reason for flag, reason in _IMPOSSIBLE.items() if status & flag]
    if max(board.halfmove_clock, board.fullmove_number) > MAX_COUNTER:
        reasons.append(f"a move counter is above {MAX_COUNTER:,}")
    if reasons:
        raise NotationError(f"impossible position: {reasons[0]}")
