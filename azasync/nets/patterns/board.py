"""The board that a pattern net sees in a game's planes: its cells, its windows, and the cell of each action.

A cell holds one of three *marks*: that of the first plane, that of the second, or none. A *window* is a few cells that
lie together. Its marks, read as a number in base 3, are its *pattern*.
"""

import functools
import itertools
from typing import Literal, NamedTuple

import numpy as np

from azasync.batch import Array
from azasync.games.game import Game
from azasync.games.sampling import sample_positions

MARKS = 3
LINE = 5  # The cells of a line.
LONGEST_WINDOW = 6
_LINES = [[(i * down, i * right) for i in range(LINE)] for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))]
_WIDE = [(down, right) for down in range(2) for right in range(3)]
_TALL = [(right, down) for down, right in _WIDE]
#: The shapes of windows, each with those of its cells that look its pattern up: a line's all, a rectangle's middle two.
SHAPES = [*((line, range(LINE)) for line in _LINES), (_WIDE, (1, 4)), (_TALL, (1, 4))]
PATTERN_ROWS = sum(MARKS ** len(shape) * len(readers) for shape, readers in SHAPES)

#: How actions are numbered: plane after plane, cell after cell, or with no regard to cells.
ActionLayout = Literal["by_plane", "by_cell", "none"]


class Windows(NamedTuple):
    """The windows that fit on a board, and the look-ups of its cells. All are the same in every position."""

    cells: Array  # [windows, LONGEST_WINDOW] Cells are numbered row by row.
    powers: Array  # [windows, LONGEST_WINDOW] What each cell's mark is multiplied by; 0 past the end of a line.
    starts: Array  # [cells + 1] Cell c makes the look-ups from `starts[c]` to `starts[c + 1]`.
    window_of: Array  # [look-ups]
    first_row: Array  # [look-ups] The row of weights for the pattern 0. It depends on the cell's place in its window.


@functools.cache
def windows_on(height: int, width: int) -> Windows:
    """The windows of a board of this size."""
    cells: list[list[int]] = []
    powers = []
    lookups = []
    first_row = 0
    for shape, readers in SHAPES:
        patterns, padding = MARKS ** len(shape), [0] * (LONGEST_WINDOW - len(shape))
        for top, left in itertools.product(range(height), range(width)):
            places = [(top + down, left + right) for down, right in shape]
            if all(0 <= row < height and 0 <= column < width for row, column in places):
                own = [row * width + column for row, column in places]
                lookups += [(own[reader], len(cells), first_row + i * patterns) for i, reader in enumerate(readers)]
                cells.append(own + padding)
                powers.append([MARKS**i for i in range(len(shape))] + padding)
        first_row += patterns * len(readers)
    cell_of, window_of, first_rows = np.array(sorted(lookups), np.uint32).reshape(-1, 3).T.copy()
    starts = np.searchsorted(cell_of, np.arange(height * width + 1)).astype(np.uint32)
    all_cells, all_powers = (np.array(each, np.uint32).reshape(-1, LONGEST_WINDOW) for each in (cells, powers))
    return Windows(all_cells, all_powers, starts, window_of, first_rows)


def action_cells(game: Game, layout: ActionLayout) -> tuple[Array, Array]:
    """The cell of each action, or -1, and which of that cell's actions it is. Those left over, as a pass, have none."""
    cells = game.plane_shape[1] * game.plane_shape[2]
    per_cell = actions_per_cell(game, layout)
    actions = np.arange(game.num_actions)
    slot, cell = np.divmod(actions, cells) if layout == "by_plane" else np.divmod(actions, per_cell)[::-1]
    has_cell = (actions < per_cell * cells) & (layout != "none")
    return np.where(has_cell, cell, -1), np.where(has_cell, slot, 0)


def actions_per_cell(game: Game, layout: ActionLayout) -> int:
    """How many actions each cell has: at least one, so that no array is empty."""
    return 1 if layout == "none" else max(game.num_actions // (game.plane_shape[1] * game.plane_shape[2]), 1)


def find_action_layout(game: Game) -> ActionLayout:
    """The layout that fits random games.

    A stone is never put on a stone, and a piece never moves from an empty cell. So with the right layout, there is a
    mark that no legal action's cell ever has.
    """
    if game.spatial_policy:
        return "by_plane"
    batch = sample_positions(game)
    marks = marks_of(game.planes(batch.states))
    is_action = ~batch.rows["is_chance"][batch.move_owners()]
    layouts: tuple[ActionLayout, ...] = ("by_plane", "by_cell")
    for layout in layouts if game.num_actions >= marks.shape[1] else ():
        cells = action_cells(game, layout)[0][batch.moves * is_action]
        marks_at_actions = marks[batch.move_owners(), cells][(cells >= 0) & is_action]
        if len(np.unique(marks_at_actions)) < len(np.unique(marks)):
            return layout
    return "none"


def marks_of(planes: Array) -> Array:
    """Each cell's mark [positions, cells], from planes [positions, planes, height, width]."""
    is_set = planes.reshape(*planes.shape[:2], -1) != 0
    return np.where(is_set[:, 0], 1, 2 * is_set[:, 1:2].any(axis=1))


def why_no_board(game: Game) -> str | None:
    """In words, why the pattern net does not suit a game. None if it does."""
    planes, height, width = game.plane_shape
    if min(height, width) < LINE or planes < 2:
        return f"its planes are not those of a board of {LINE}x{LINE} or more, with marks of two sides"
    sample = game.planes(sample_positions(game).states)
    if not np.isin(sample, (0, 1)).all():
        return "its planes hold numbers other than 0 and 1"
    has_both = sample[:, :2].any(axis=0).mean(axis=(1, 2)) > 1 / 2
    if not has_both.all() or (sample[:, 0] * sample[:, 1]).any():
        return "its first two planes are not two kinds of mark that spread over a board"
    return None
