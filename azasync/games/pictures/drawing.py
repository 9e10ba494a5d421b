"""A game's own picture of a position, checked before the terminal or the page gets it."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

from azasync.batch import State
from azasync.errors import GameError
from azasync.games.game import Game
from azasync.games.own.faults import raised_by
from azasync.games.pictures.cells import MAX_CELLS, MAX_EXTENT, MAX_TEXT, Cell
from azasync.support.text import printable


def own_cells(game: Game, state: State, mover: int) -> list[Cell]:
    """`Game.picture` in Python's own types, or no cells if the game has no picture of its own.

    Raises `GameError` if the method raises, or breaks the contract.
    """
    if not draws_itself(game):
        return []
    method = f"{type(game).__name__}.picture"
    try:
        cells = game.picture(state.copy(), mover)
    except Exception as error:
        raise raised_by(method, error) from error
    if problem := _problem_with(cells, game.num_actions):
        raise GameError(f"{method} {problem}, in the state {state.tolist()}")
    return [_plain(cell) for cell in cells]


def draws_itself(game: Game) -> bool:
    """Whether the game has a picture of its own."""
    return type(game).picture is not Game.picture


def layout(cells: Sequence[Cell]) -> list[tuple[float, float, bool]]:
    """What must be the same in all of a game's pictures: each cell's row and column, and whether it is a label.

    The top row and the leftmost column become 0.
    """
    top = min(cell.row for cell in cells)
    left = min(cell.column for cell in cells)
    return [(cell.row - top, cell.column - left, cell.is_label) for cell in cells]


def _problem_with(cells: Sequence[Cell], num_actions: int) -> str | None:
    has_right_size = isinstance(cells, Sequence) and 0 < len(cells) <= MAX_CELLS
    if not (has_right_size and all(isinstance(cell, Cell) for cell in cells)):
        return f"must return a list of 1 to {MAX_CELLS:,} azasync.Cell"
    for cell in cells:
        if not all(isinstance(each, Real) and math.fabs(each) <= MAX_EXTENT for each in (cell.row, cell.column)):
            return f"must give rows and columns from -{MAX_EXTENT} to {MAX_EXTENT}, not {cell}"
        if len(str(cell.text)) > MAX_TEXT:
            return f"must give texts of at most {MAX_TEXT} characters, not {cell}"
        if cell.side not in (None, 0, 1):
            return f"must give the side 0, 1 or None, not {cell}"
        if cell.action is not None and not (isinstance(cell.action, Integral) and 0 <= int(cell.action) < num_actions):
            return f"must give an action from 0 to num_actions - 1 or None, not {cell}"
    if len({(cell.row, cell.column) for cell in cells}) < len(cells):
        return "must not put two cells in one place"
    actions = [cell.action for cell in cells if cell.action is not None]
    return "must not give two cells the same action" if len(set(actions)) < len(actions) else None


def _plain(cell: Cell) -> Cell:
    side = None if cell.side is None else int(cell.side)
    action = None if cell.action is None else int(cell.action)
    return Cell(float(cell.row), float(cell.column), printable(str(cell.text)), side, action, bool(cell.is_label))
