"""The rules of Connect 4 on bitboards.

A state is two boards: the mover's discs and the opponent's. Bit `7 * column + row` is a cell, with
row 0 at the bottom. The seventh bit of each column stays empty, so that no line wraps around.
"""

from azasync.batch import DRAW, LOSS, NO_ACTION, ONGOING, Batch, State, Wave
from azasync.errors import NotationError
from azasync.support.bits import Bitboard
from azasync.support.jit import kernel

COLUMNS, ROWS, STRIDE = 7, 6, 7
MINE, THEIRS = 0, 1

FIRST_COLUMN = (1 << ROWS) - 1
BOTTOM_ROW = sum(1 << STRIDE * column for column in range(COLUMNS))
BOARD = BOTTOM_ROW * FIRST_COLUMN
DIRECTIONS = (1, STRIDE, STRIDE - 1, STRIDE + 1)  # Up, across, and the two diagonals.

#: Every way to connect four.
LINES = tuple(
    line
    for step in DIRECTIONS
    for start in range(COLUMNS * STRIDE)
    if not (line := sum(1 << start + i * step for i in range(4))) & ~BOARD
)


@kernel
def has_four(discs: Bitboard) -> bool:
    """Whether four of the discs are in a line."""
    for step in DIRECTIONS:
        pairs = discs & discs >> step
        if pairs & pairs >> 2 * step:
            return True
    return False


@kernel
def landing_cell(occupied: Bitboard, column: int) -> Bitboard:
    """The cell on which a disc would come to rest, or no cell if the column is full."""
    return (occupied + BOTTOM_ROW) & FIRST_COLUMN << STRIDE * column


@kernel
def step(wave: Wave, batch: Batch) -> int:
    """Play a wave's moves and fill `batch`, as `Game.step` describes. Returns the number of legal moves."""
    total = 0
    for i in range(len(wave)):
        column = wave[i, 0]
        mine, theirs = wave[i, 1 + MINE], wave[i, 1 + THEIRS]
        if column != NO_ACTION:
            mine, theirs = theirs, mine | landing_cell(mine | theirs, column)
        batch.states[i, MINE], batch.states[i, THEIRS] = mine, theirs
        row = batch.rows[i]
        occupied = mine | theirs
        row.key = mine + occupied
        row.first_move = total
        row.outcome = LOSS if has_four(theirs) else DRAW if occupied == BOARD else ONGOING
        for column in range(COLUMNS):
            if row.outcome == ONGOING and landing_cell(occupied, column):
                batch.moves[total] = column
                total += 1
        row.move_count = total - row.first_move
    return total


def check_state(state: State) -> None:
    """Raise `NotationError` unless the discs of `state`, of shape [2], could lie in the grid."""
    mine, theirs = state.tolist()
    occupied = mine | theirs
    if occupied & ~BOARD:
        raise NotationError("impossible position: a disc is outside the grid")
    if mine & theirs:
        raise NotationError("impossible position: two discs are in one cell")
    if (occupied + BOTTOM_ROW) & occupied:  # The addition carries through a column's discs, up to its first gap.
        raise NotationError("impossible position: a disc has an empty cell below it")
