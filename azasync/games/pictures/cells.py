"""What a game makes its own picture of."""

from typing import NamedTuple

MAX_CELLS = 4_096
MAX_EXTENT = 100  # Rows and columns lie within this distance of 0.
MAX_TEXT = 12  # Characters.


class Cell(NamedTuple):
    """One place in the picture that `Game.picture` makes: a square, a pit, or a label beside the board.

    Rows count downwards and columns to the right. A cell is 1 wide and 1 high, and may lie at a fraction.
    """

    row: float
    column: float
    text: str = ""  # Such as a count. Without it, a cell that has a side shows that side's piece.
    side: int | None = None  # Whose it is, as an index into `Game.sides`.
    action: int | None = None  # What a click on it plays, if that is legal.
    is_label: bool = False  # Whether it is only text, in its side's colour.
