"""Drawing a position in the terminal. Without colour, brackets mark the last move."""

import chess
from rich.console import Console
from rich.text import Text

from azasync.games.chess import Chess
from azasync.games.game import Game
from azasync.games.own.openspiel import OpenSpielGame
from azasync.games.pictures.cells import Cell
from azasync.games.pictures.diagram import EMPTY, MARKS, cells_of, diagram, diagram_shape, last_move_cells
from azasync.games.pictures.drawing import layout
from azasync.games.position import Position
from azasync.support.text import printable

#: By whether the square is light, and whether it is part of the last move.
SQUARE_COLOURS = {
    (False, False): "#b58863",
    (True, False): "#cfb088",
    (False, True): "#8f9a3a",
    (True, True): "#a9b34a",
}
WHITE_STYLE, BLACK_STYLE = "bold #ffffff", "#000000"
MARK_STYLES = ("bold red", "bold yellow")
NARROWEST_CELL = 4  # Characters.
AS_TEXT = "\ufe0e"  # Keeps a terminal from drawing the pawn as an emoji.


def has_colour(console: Console) -> bool:
    """Whether the console shows colours."""
    return bool(console.color_system) and not console.no_color


def draw(position: Position, viewer: int, colour: bool, names_moves: bool = True) -> list[Text]:
    """The board's rows, as the side `viewer` sits at it. With `names_moves`, free cells show what to type."""
    if isinstance(position.game, Chess):
        return _chess_rows(position, viewer, colour)
    if isinstance(position.game, OpenSpielGame):
        return [Text(printable(line)) for line in position.game.as_text(position.state).splitlines()]
    if cells := cells_of(position):
        return _picture_rows(position, cells, names_moves)
    return _grid_rows(position, names_moves)


def _chess_rows(position: Position, viewer: int, colour: bool) -> list[Text]:
    letters = diagram(position)
    last_move = last_move_cells(position)
    order = range(8)[::-1] if viewer else range(8)
    rows = []
    for row in order:
        text = Text(f" {8 - row} ")
        for column in order:
            letter = letters[8 * row + column]
            is_marked = 8 * row + column in last_move
            if colour:
                ground = SQUARE_COLOURS[(row + column) % 2 == 0, is_marked]
                text.append(f" {_shape(letter)} ", f"{WHITE_STYLE if letter.isupper() else BLACK_STYLE} on {ground}")
            else:
                text.append(_cell(letter, is_marked))
        rows.append(text)
    return [*rows, Text("   " + "".join(f" {chess.FILE_NAMES[column]} " for column in order))]


def _shape(letter: str) -> str:
    """Both sides get the solid shapes, which show their colour better."""
    return " " if letter == EMPTY else chess.Piece.from_symbol(letter.lower()).unicode_symbol() + AS_TEXT


def _grid_rows(position: Position, names_moves: bool) -> list[Text]:
    game = position.game
    height, width = diagram_shape(game)
    last_move = last_move_cells(position)
    cells_are_actions = game.num_actions - height * width in (0, 1)  # One more action is the pass.
    rows = [Text(" ") for _ in range(height)]
    for cell, letter in enumerate(diagram(position)):
        if letter == EMPTY:
            is_named = names_moves and cells_are_actions and cell in position.legal_actions
            rows[cell // width].append(f"{game.action_name(position.state, cell) if is_named else '.':>3} ", "dim")
        else:
            owner = MARKS.index(letter)
            symbol = _symbol(game, owner)
            rows[cell // width].append(_cell(symbol, cell == last_move.target).rjust(4), MARK_STYLES[owner])
    if names_moves and game.num_actions == width:
        rows.append(Text(" " + "".join(f"{game.action_name(position.state, column):>3} " for column in range(width))))
    return rows


def _picture_rows(position: Position, cells: list[Cell], names_moves: bool) -> list[Text]:
    """A game's own picture. Each of its rows is a line, and a cell is as wide as the widest needs."""
    last_move = last_move_cells(position)
    faces = [_face(position, cell, index in last_move, names_moves) for index, cell in enumerate(cells)]
    widest = max(face.cell_len + cell.is_label for cell, face in zip(cells, faces, strict=True))  # Labels need a gap.
    width = max(widest + widest % 2, NARROWEST_CELL)  # Even, so that half a column is whole.
    rows: dict[float, Text] = {}
    for (row, column, _), face in sorted(zip(layout(cells), faces, strict=True), key=lambda pair: pair[0]):
        line = rows.setdefault(row, Text())
        start = round(column * width) + (width - face.cell_len + 1) // 2
        line.pad_right(max(start - line.cell_len, 0))
        line.append(face)
    return list(rows.values())


def _face(position: Position, cell: Cell, is_marked: bool, names_moves: bool) -> Text:
    """What stands for one cell of a game's own picture."""
    style = "dim" if cell.side is None else MARK_STYLES[cell.side]
    if cell.is_label:
        return Text.assemble((cell.text, style))
    if cell.text:
        symbol = cell.text
    elif cell.side is not None:
        symbol = _symbol(position.game, cell.side)
    elif names_moves and cell.action is not None and cell.action in position.legal_actions:
        symbol = position.game.action_name(position.state, cell.action)
    else:
        symbol = EMPTY
    return Text.assemble((_cell(symbol, is_marked), style))


def _symbol(game: Game, side: int) -> str:
    """A side's initial, unless both have the same."""
    initials = [name[:1].upper() for name in game.sides]
    return initials[side] if len(set(initials)) == 2 else MARKS[side].upper()


def _cell(symbol: str, is_marked: bool) -> str:
    return f"[{symbol}]" if is_marked else f" {symbol} "
