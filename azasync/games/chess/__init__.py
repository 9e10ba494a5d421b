"""Chess. The rules run on bitboards; python-chess gives their attack tables, and reads and writes notation."""

from collections.abc import Iterator
from pathlib import Path

import chess
import numpy as np

from azasync.batch import Array, State
from azasync.errors import NotationError
from azasync.games.chess.actions import NUM_ACTIONS
from azasync.games.chess.board import STATE_WIDTH
from azasync.games.chess.files.epd import parse_epd
from azasync.games.chess.files.formats import chess_records
from azasync.games.chess.files.pgn_tokens import without_result
from azasync.games.chess.inputs.features import FEATURE_SETS
from azasync.games.chess.inputs.history import (
    HISTORY,
    HISTORY_PLANES,
    HISTORY_STATE_WIDTH,
    encode_history_planes,
    fill_history_planes,
    step_and_remember,
)
from azasync.games.chess.inputs.planes import PLANES as PLANE_COUNT
from azasync.games.chess.inputs.planes import decode_planes, encode_planes, fill_planes
from azasync.games.chess.moves import MAX_MOVES
from azasync.games.chess.notation import QUOTES, fen_of, parse_fen, to_action, to_board, to_move, to_position, to_state
from azasync.games.chess.rules import step
from azasync.games.chess.san import parse_move
from azasync.games.chess.starts import random_ending, shuffled_start
from azasync.games.chess.states import check_state
from azasync.games.compiled import CompiledGame, Kernels
from azasync.games.contract import StartKind
from azasync.games.encodings import PlaneEncodings
from azasync.games.features import PLANES, FeatureSet
from azasync.games.position import Position
from azasync.games.records import FileFormats, Record
from azasync.support.checks import require

_START = to_state(chess.Board())


class Chess(CompiledGame, FileFormats, PlaneEncodings):
    """Chess and Chess960. `board` describes the states, and `actions` the moves."""

    name = "chess"
    sides = ("white", "black")
    num_actions = NUM_ACTIONS
    max_moves = MAX_MOVES
    spatial_policy = True
    plane_shape: tuple[int, ...] = (PLANE_COUNT, 8, 8)
    plane_encodings = (PLANES, HISTORY)
    kernels = Kernels(step, fill_planes, has_cells_first=True)

    def variant(self, encoding: str) -> "Chess":
        return ChessWithHistory() if encoding == HISTORY else self

    def initial_state(self) -> State:
        return _START.copy()

    def check_state(self, state: State) -> None:
        check_state(state)

    def planes(self, states: Array) -> Array:
        return encode_planes(states)

    def decode(self, planes: Array) -> Array:
        return decode_planes(planes)

    @property
    def feature_sets(self) -> dict[str, FeatureSet]:
        return {**super().feature_sets, **FEATURE_SETS}

    def start_kinds(self) -> dict[str, StartKind]:
        return {
            "ending": StartKind(lambda rng: self.position_of(random_ending(rng)).state, is_ending=True),
            "shuffled": StartKind(lambda rng: self.position_of(shuffled_start(rng)).state),
        }

    def action_name(self, state: State, action: int) -> str:
        return to_move(state, action).uci()

    def action_label(self, state: State, action: int) -> str:
        return to_board(state).san(to_move(state, action))

    def parse_action(self, state: State, text: str) -> int:
        require(isinstance(text, str), "a move", "text", text)
        return to_action(state, parse_move(to_board(state), text))

    def position_of(self, board: chess.Board) -> Position:
        """A board as a position, with its moves as the history."""
        return to_position(self, board)

    def parse_position(self, text: str) -> Position:
        """A position from a FEN, `startpos` or nothing, and then perhaps `moves` and some moves."""
        require(isinstance(text, str), "a position", "text", text)
        fen, _, moves = text.strip().strip(QUOTES).partition("moves")
        board = parse_fen(fen.strip().removeprefix("fen ") or "startpos")
        for move in without_result(moves).split():
            board.push(parse_move(board, move))
        return self.position_of(board)

    def parse_record(self, text: str, place: str) -> Record:
        return parse_epd(self, text, place)

    def parse_file(self, text: str, path: Path) -> Iterator[Record | NotationError]:
        return chess_records(self, text, path)

    def position_name(self, position: Position) -> str:
        return fen_of(to_board(position.state))

    def ending(self, state: State) -> str:
        board = to_board(state)
        if not any(board.legal_moves):
            return "checkmate" if board.is_check() else "stalemate"
        return "insufficient material" if board.is_insufficient_material() else "fifty moves"


class ChessWithHistory(Chess):
    """Chess for a net that sees the last 8 positions. `history` describes the states."""

    kernels = Kernels(step_and_remember, fill_history_planes, has_cells_first=True)
    plane_shape = (HISTORY_PLANES, 8, 8)

    def variant(self, encoding: str) -> Chess:
        return self if encoding == HISTORY else Chess()

    def initial_state(self) -> State:
        state = np.zeros(HISTORY_STATE_WIDTH, np.int64)
        state[:STATE_WIDTH] = _START
        return state

    def check_state(self, state: State) -> None:
        check_state(state[:STATE_WIDTH])  # The kernels are safe with any history.

    def planes(self, states: Array) -> Array:
        return encode_history_planes(states)
