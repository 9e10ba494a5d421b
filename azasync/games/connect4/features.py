"""What a net is told about a Connect 4 position. All of it follows from the rules."""

import numpy as np

from azasync.batch import Array, Batch, moves_of
from azasync.games.connect4.rules import (
    BOARD,
    BOTTOM_ROW,
    COLUMNS,
    DIRECTIONS,
    LINES,
    MINE,
    ROWS,
    STRIDE,
    THEIRS,
    landing_cell,
)
from azasync.games.features import FeatureKernel, Features, FeatureSet, group_offsets
from azasync.support.bits import Bitboard, count, lowest, squares
from azasync.support.jit import kernel

CELLS = COLUMNS * STRIDE
LINE_BOARDS = np.array(LINES)

# The two players have these features apart: who gets the last cells of a column depends on who began.
DISC, OPEN_LINE, THREAT, LANDING, PER_PLAYER = group_offsets(
    2 * CELLS,  # Whose disc is on which cell.
    2 * 3 * len(LINES),  # A line that holds one, two or three discs, all of one side.
    2 * CELLS,  # An empty cell that would complete a side's line.
    CELLS * 16,  # Where a disc would land, and whose threats are there and just above.
)
CELL, COLUMN, GAINS, DENIALS, HANDOVER, FILL, MOVE_FEATURES = group_offsets(
    2 * CELLS,  # The player and the cell.
    2 * 8 * 8,  # The player, and for each side its threats on that cell and the two above.
    2 * 32,  # The player, and the threats that the move makes: see `_new_threats`.
    2 * 32,  # Those that the opponent would make there,
    2 * 32,  # and on the cell above.
    CELLS,  # How many discs there are.
)
MOST_ACTIVE = 2 * CELLS + len(LINES) + COLUMNS
ODD_ROWS = BOTTOM_ROW * 0b10101


@kernel
def _threats(own: Bitboard, occupied: Bitboard) -> Bitboard:
    """The empty cells that would complete a line of `own`."""
    found = 0
    for step in DIRECTIONS:
        two_below, two_above = own << step & own << 2 * step, own >> step & own >> 2 * step
        found |= two_below & (own << 3 * step | own >> step) | two_above & (own >> 3 * step | own << step)
    return found & BOARD & ~occupied


@kernel
def _new_threats(own: Bitboard, occupied: Bitboard, disc: Bitboard) -> int:
    """What `disc` adds: how many threats can be played next, and whether on odd rows, even rows, or one on another."""
    occupied |= disc
    threats = _threats(own | disc, occupied)
    new = threats & ~_threats(own, occupied)
    playable = threats & occupied + BOTTOM_ROW
    later = new & ~playable
    kinds = bool(later & ODD_ROWS) + 2 * bool(later & ~ODD_ROWS) + 4 * bool(new & (threats << 1 | threats >> 1))
    return 8 * min(count(playable), 3) + kinds


@kernel
def _describe_side(side: int, own: Bitboard, other: Bitboard, active: Array, size: int) -> int:
    """Append one side's features, and return the new size of `active`."""
    for index, line in enumerate(LINE_BOARDS):
        discs = count(own & line)
        active[size] = OPEN_LINE + (index * 2 + side) * 3 + discs - 1
        size += (discs > 0) & (discs < 4) & (other & line == 0)  # Without a branch, which could not be predicted.
    for group, cells in ((DISC, own), (THREAT, _threats(own, own | other))):
        for cell in squares(cells & BOARD):
            active[size] = group + side * CELLS + cell
            size += 1
    return size


@kernel
def _fill_features(batch: Batch, features: Features, version: int) -> None:
    """Write the features of every position and move."""
    size = 0
    for i, row in enumerate(batch.rows):
        mine, theirs = batch.states[i, MINE], batch.states[i, THEIRS]
        occupied = mine | theirs
        player = count(occupied) % 2
        my_threats, their_threats = _threats(mine, occupied), _threats(theirs, occupied)
        out = moves_of(row, features.moves)
        size = _describe_side(MINE, mine, theirs, features.active, size)
        size = _describe_side(THEIRS, theirs, mine, features.active, size)
        for move, column in enumerate(moves_of(row, batch.moves)):
            disc = landing_cell(occupied, int(column))
            cell = lowest(disc)
            above = disc << 1 & BOARD
            near = disc | above | above << 1 & BOARD
            for_me, for_them = (my_threats & near) >> cell, (their_threats & near) >> cell
            out[move, 0] = CELL + player * CELLS + cell
            out[move, 1] = COLUMN + (player * 8 + for_me) * 8 + for_them
            out[move, 2] = GAINS + 32 * player + _new_threats(mine, occupied, disc)
            out[move, 3] = DENIALS + 32 * player + _new_threats(theirs, occupied, disc)
            out[move, 4] = HANDOVER + 32 * player + _new_threats(theirs, occupied | disc, above)
            out[move, 5] = FILL + count(occupied)
            features.active[size] = LANDING + (cell * 4 + for_me % 4) * 4 + for_them % 4
            size += 1
        for place in range(features.starts[i], size):
            features.active[place] += player * PER_PLAYER
        features.starts[i + 1] = size


_FEATURE_KERNEL = FeatureKernel(_fill_features, 2, MOST_ACTIVE)
FEATURE_SET = FeatureSet(2 * PER_PLAYER, MOVE_FEATURES, _FEATURE_KERNEL.extract, _FEATURE_KERNEL)


@kernel
def fill_planes(states: Array, planes: Array) -> None:
    """The mover's discs, the opponent's, and the empty cells, with the top row first."""
    for i in range(len(states)):
        for row in range(ROWS):
            for column in range(COLUMNS):
                cell = STRIDE * column + ROWS - 1 - row
                mine, theirs = states[i, MINE] >> cell & 1, states[i, THEIRS] >> cell & 1
                planes[i, 0, row, column] = mine
                planes[i, 1, row, column] = theirs
                planes[i, 2, row, column] = 1 - mine - theirs


def feature_in_words(feature: int) -> str:
    """One of a position's features. Cells are named by their column and their row, from the bottom left."""

    def name(cell: int) -> str:
        return f"{'abcdefg'[cell // STRIDE]}{cell % STRIDE + 1}"

    owners = ("The mover", "The opponent")
    feature %= PER_PLAYER
    if feature < OPEN_LINE:
        return f"{owners[feature // CELLS]} has a disc on {name(feature % CELLS)}"
    if feature < THREAT:
        line, side, discs = np.unravel_index(feature - OPEN_LINE, (len(LINES), 2, 3))
        first, *_, last = squares(LINES[line])
        return f"{owners[side]} has {discs + 1} of the open line {name(first)}-{name(last)}"
    if feature < LANDING:
        return f"{owners[(feature - THREAT) // CELLS]} would win on {name((feature - THREAT) % CELLS)}"
    cell, threats = divmod(feature - LANDING, 16)
    wins = ("the opponent wins there", "the opponent wins above", "the mover wins there", "the mover wins above")
    return ", ".join(
        [f"A disc would land on {name(cell)}", *(words for i, words in enumerate(wins) if threats >> i & 1)]
    )
