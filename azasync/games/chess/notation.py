"""Converts our states and actions to and from python-chess's boards and moves, and reads FEN."""

from itertools import pairwise

import chess
import numpy as np

from azasync.batch import State
from azasync.errors import NotationError
from azasync.games.chess.actions import ACTION, PROMOTION, TARGET, underpromotion
from azasync.games.chess.board import CASTLING, CLOCK, EN_PASSANT, KING, PAWN, PLY, STATE_WIDTH, THEM, US
from azasync.games.chess.moves import A1, E1, H1, castled_squares
from azasync.games.chess.san import PLAIN_SIGNS
from azasync.games.chess.variants import means_chess960
from azasync.games.game import Game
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
    """The state of a board. Raises `NotationError` for an impossible one, on which kernels would overrun."""
    _check_possible(board)
    view = board if board.turn == chess.WHITE else board.mirror()
    pieces = [view.pawns, view.knights, view.bishops, view.rooks, view.queens, view.kings]
    sides = [view.occupied_co[chess.WHITE], view.occupied_co[chess.BLACK]]
    en_passant = 1 << view.ep_square if view.ep_square and view.has_legal_en_passant() else 0
    words = [*pieces, *sides, view.clean_castling_rights(), en_passant, board.halfmove_clock, board.ply()]
    return np.array(words, np.uint64).view(np.int64)


def to_board(state: State) -> chess.Board:
    """The board of a state, with no history."""
    words = state.view(np.uint64).tolist()
    board = chess.Board.empty()
    board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings = words[: KING + 1]
    board.occupied_co[chess.WHITE] = words[US]
    board.occupied_co[chess.BLACK] = words[THEM]
    board.occupied = words[US] | words[THEM]
    board.castling_rights = words[CASTLING]
    board.ep_square = chess.lsb(words[EN_PASSANT]) if words[EN_PASSANT] else None
    board.halfmove_clock = words[CLOCK]
    board.fullmove_number = words[PLY] // 2 + 1
    board.chess960 = bool(board.castling_rights) and board.has_chess960_castling_rights()
    return board.mirror() if words[PLY] % 2 else board


def to_action(state: State, move: chess.Move) -> int:
    """The action of a legal move."""
    source = move.from_square ^ _flip(state)
    target = move.to_square ^ _flip(state)
    if source == E1 and target in (A1, H1) and state[KING] >> source & 1:  # Ordinary castling, as Chess960 writes it.
        target = castled_squares(source, target)[0]
    if move.promotion in (None, chess.QUEEN):
        return int(ACTION[source, target])
    return underpromotion(source, target, move.promotion - chess.PAWN)


def to_move(state: State, action: int) -> chess.Move:
    """The move of a legal action."""
    source = int(action) % 64
    target = int(TARGET[action])
    is_two_steps = state[KING] >> source & 1 and abs(target - source) == 2 and not state[US] >> target & 1
    if is_two_steps and to_board(state).chess960:  # Such a board knows castling only as the king's move to the rook.
        target = H1 if target > source else A1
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


def to_position(game: Game, board: chess.Board) -> Position:
    """The position of a board, with the board's moves as its history."""
    root = board.root()
    state = np.zeros_like(game.initial_state())  # What follows the board in a state is history, and a root has none.
    state[:STATE_WIDTH] = to_state(root)
    position = Position.start(game, state, int(root.turn == chess.BLACK))
    for move in board.move_stack:
        position = position.play_on(to_action(position.state, move))
    return position


def fen_of(board: chess.Board) -> str:
    """A board's FEN. Rights that only Chess960 has are named by their rooks' files, which cannot be misread."""
    return board.shredder_fen() if board.has_chess960_castling_rights() else board.fen()


def parse_fen(text: str, is_chess960: bool | None = None) -> chess.Board:
    """A board from a FEN as people paste it: perhaps quoted, without counters, or with stale rights.

    Unless `is_chess960` says, its castling rights do. Raises `NotationError` if it is no FEN, or is impossible.
    """
    fields = text.strip().strip(QUOTES).translate(PLAIN_SIGNS).split()
    if fields == ["startpos"]:
        return chess.Board(chess960=bool(is_chess960))
    if len(fields) == 1 and "/" in fields[0]:
        raise NotationError(f"the FEN {fields[0][:100]!r} does not say whose move it is: add w or b")
    try:
        board = chess.Board(" ".join(fields))
    except ValueError as error:
        raise NotationError(f"not a FEN: {str(error)[:200]}") from error
    board.chess960 = means_chess960(board, "".join(fields[2:3])) if is_chess960 is None else is_chess960
    board.castling_rights = board.clean_castling_rights()
    if board.status() & chess.STATUS_INVALID_EP_SQUARE:
        board.ep_square = None
    _check_possible(board)
    return board


def _flip(state: State) -> int:
    """The mask that, by XOR, takes a square from the mover's view to White's and back."""
    return 56 if state[PLY] % 2 else 0


def _check_possible(board: chess.Board) -> None:
    status = board.status()
    reasons = [reason for flag, reason in _IMPOSSIBLE.items() if status & flag]
    if max(board.halfmove_clock, board.fullmove_number) > MAX_COUNTER:
        reasons.append(f"a move counter is above {MAX_COUNTER:,}")
    if reasons:
        raise NotationError(f"impossible position: {reasons[0]}")
