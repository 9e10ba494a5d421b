"""Drawing a position in the terminal. Without colour, brackets mark the last move."""

import chess
import numpy as np
from rich.text import Text

from azasync.batch import Array
from azasync.games.chess import Chess
from azasync.games.chess.notation import to_board, to_move
from azasync.games.position import Position

SQUARE_COLOURS = {
    (False, False): "#b58863",
    (True, False): "#cfb088",
    (False, True): "#8f9a3a",
    (True, True): "#a9b34a",
}
PIECE_COLOURS = {chess.WHITE: "bold #ffffff", chess.BLACK: "#000000"}
MARK_COLOURS = ("bold red", "bold yellow")
NOBODY = -1


def draw(position: Position, viewer: int, colour: bool) -> Text:
    """The board, as the side `viewer` sits at it."""
    lines = _chess(position, viewer, colour) if isinstance(position.game, Chess) else _grid(position)
    return Text("\n").join(lines)


def _chess(position: Position, viewer: int, colour: bool) -> list[Text]:
    board, parent, lines = to_board(position.state), position.parent, []
    last = to_move(parent.state, position.last_action) if parent else None
    order = range(8)[::-1] if viewer else range(8)
    for rank in reversed(order):
        lines.append(Text(f" {rank + 1} "))
        for square in (8 * rank + file for file in order):
            piece, is_marked = board.piece_at(square), bool(last and square in (last.from_square, last.to_square))
            if colour:
                # Both sides get the solid shapes, which show their colour better.
                shape = chess.Piece(piece.piece_type, chess.BLACK).unicode_symbol() + "\ufe0e" if piece else " "
                ground = SQUARE_COLOURS[(rank + square) % 2 == 1, is_marked]
                lines[-1].append(f" {shape} ", f"{PIECE_COLOURS[bool(piece and piece.color)]} on {ground}")
            else:
                lines[-1].append(_cell(piece.symbol() if piece else ".", is_marked))
    return [*lines, Text("   " + "".join(f" {chess.FILE_NAMES[file]} " for file in order))]


def _grid(position: Position) -> list[Text]:
    """Any other game, on the convention that its first two planes are the mover's marks and the opponent's."""
    game, owners = position.game, _owners(position)
    is_new = (owners != NOBODY) & (_owners(position.parent) == NOBODY) if position.parent else owners < NOBODY
    has_cell_actions, lines = game.num_actions - owners.size in (0, 1), []
    for (row, column), owner in np.ndenumerate(owners):
        if column == 0:
            lines.append(Text(" "))
        cell = row * owners.shape[1] + column
        if owner != NOBODY:
            lines[-1].append(
                _cell(game.sides[owner][0].upper(), bool(is_new[row, column])).rjust(4), MARK_COLOURS[owner]
            )
        else:
            is_choice = has_cell_actions and cell in position.legal_actions
            lines[-1].append(f"{game.action_name(position.state, cell) if is_choice else '.':>3} ", "dim")
    if game.num_actions == owners.shape[1]:
        lines.append(Text(" " + "".join(f"{game.action_name(position.state, i):>3} " for i in range(game.num_actions))))
    return lines


def _owners(position: Position) -> Array:
    planes = np.asarray(position.game.encode(position.state))
    theirs = planes[1] > 0 if len(planes) > 1 else planes[0] < 0
    return np.where(planes[0] > 0, position.mover, np.where(theirs, 1 - position.mover, NOBODY))


def _cell(symbol: str, is_marked: bool) -> str:
    return f"[{symbol}]" if is_marked else f" {symbol} "
