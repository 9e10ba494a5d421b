"""What a position looks like, for the terminal and the page to draw.

A *diagram* has a letter for each cell, row by row from the top. In chess these are the letters of a FEN, with a8 first.
A game with a `Game.picture` has its cells in that order. Any other is drawn from `Game.encode`, on the convention that
its first two planes are the mover's marks and the opponent's.
"""

from typing import NamedTuple

import chess
import numpy as np

from azasync.games.chess import Chess
from azasync.games.chess.notation import to_board, to_move
from azasync.games.game import Game
from azasync.games.pictures.cells import Cell
from azasync.games.pictures.drawing import own_cells
from azasync.games.position import Position

EMPTY = "."
MARKS = "xo"  # Of the first side and of the second, in any game but chess.
IN_A_ROW = {"tictactoe": 3, "connect4": 4}


class MoveCells(NamedTuple):
    """Where a move happens. A move that places a mark has no source, and a pass has no target either."""

    source: int | None
    target: int | None


def diagram_shape(game: Game) -> tuple[int, int]:
    """The rows and columns of the board of a game that has no picture of its own."""
    if isinstance(game, Chess):
        return 8, 8
    return game.plane_shape[1], game.plane_shape[2]


def cells_of(position: Position) -> list[Cell]:
    """The game's own picture of a position: empty if it has none. Raises `GameError` if that is faulty."""
    return own_cells(position.game, position.state, position.mover)


def diagram(position: Position) -> str:
    """A letter for each cell."""
    if isinstance(position.game, Chess):
        letters = [EMPTY] * 64
        for square, piece in to_board(position.state).piece_map().items():
            letters[_cell_of(square)] = piece.symbol()
        return "".join(letters)
    if cells := cells_of(position):
        return "".join(EMPTY if cell.side is None else MARKS[cell.side] for cell in cells)
    planes = np.asarray(position.game.encode(position.state))
    is_movers = planes[0] > 0
    is_opponents = planes[1] > 0 if len(planes) > 1 else planes[0] < 0
    others = np.where(is_opponents, MARKS[1 - position.mover], EMPTY)
    return "".join(np.where(is_movers, MARKS[position.mover], others).flat)


def last_move_cells(position: Position) -> MoveCells:
    """Where the move that led to `position` happened. A move of chance has no place."""
    parent = position.parent
    if parent is None:
        return MoveCells(None, None)
    if isinstance(position.game, Chess):
        move = to_move(parent.state, position.last_action)
        return MoveCells(_cell_of(move.from_square), _cell_of(move.to_square))
    if parent.chances:
        return MoveCells(None, None)
    actions = [cell.action for cell in cells_of(parent)]
    if position.last_action in actions:
        return MoveCells(None, actions.index(position.last_action))
    return _changed_cells(parent, position)


def _changed_cells(parent: Position, position: Position) -> MoveCells:
    """Where a move happened, to judge by the marks that have come and gone."""
    mark = MARKS[parent.mover]
    cells = list(enumerate(zip(diagram(parent), diagram(position), strict=True)))
    left = [cell for cell, (before, after) in cells if before == mark and after == EMPTY]
    filled = [cell for cell, (before, after) in cells if before == EMPTY and after == mark]
    won = [cell for cell, (before, after) in cells if before != mark and after == mark]
    targets = filled or won
    if len(targets) != 1:
        return MoveCells(None, None)
    return MoveCells(left[0] if len(left) == 1 else None, targets[0])


def checked_cell(position: Position) -> int | None:
    """The cell of a chess king that is in check."""
    if not isinstance(position.game, Chess):
        return None
    board = to_board(position.state)
    king = board.king(board.turn)
    return _cell_of(king) if king is not None and board.is_check() else None


def castling_rook_cell(position: Position, action: int) -> int | None:
    """The cell of the rook, if the move is castling."""
    if not isinstance(position.game, Chess):
        return None
    board, move = to_board(position.state), to_move(position.state, action)
    return _cell_of(chess.parse_square(board.uci(move, chess960=True)[2:])) if board.is_castling(move) else None


def winning_cells(position: Position) -> list[int]:
    """The marks in a row that have won a game of tic-tac-toe or Connect 4."""
    length = IN_A_ROW.get(position.game.name)
    if not length or not position.result:
        return []
    _, columns = diagram_shape(position.game)
    mark = MARKS[1 - position.mover]
    own = {divmod(cell, columns) for cell, letter in enumerate(diagram(position)) if letter == mark}
    directions = (0, 1), (1, 0), (1, 1), (1, -1)
    lines = [{(y + down * i, x + right * i) for i in range(length)} for y, x in own for down, right in directions]
    return sorted({y * columns + x for line in lines if line <= own for y, x in line})


def _cell_of(square: int) -> int:
    return chess.square_mirror(square)
