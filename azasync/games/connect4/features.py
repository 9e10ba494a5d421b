"""What the sparse net is told about a Connect 4 position. All of it follows from the rules."""

import numpy as np

from azasync.batch import Array, Batch
from azasync.games.bits import Bitboard, count, lowest, squares
from azasync.games.connect4.rules import BOARD, COLUMNS, LINES, MINE, STRIDE, THEIRS, landing_cell
from azasync.games.features import Features, FeatureSet, group_offsets
from azasync.jit import kernel

CELLS = COLUMNS * STRIDE
LINE_BOARDS = np.array(LINES)

DISC, OPEN_LINE, THREAT, LANDING, POSITION_FEATURES = group_offsets(
    2 * CELLS,  # Whose disc is on which cell.
    2 * 3 * len(LINES),  # A line that holds one, two or three discs, all of one side.
    2 * CELLS,  # An empty cell that would complete a side's line.
    CELLS,  # Where a disc would land.
)
MOVE_KINDS = 16  # Whether a move fills or uncovers a threat, of either side.
FEATURE_SET = FeatureSet(1, POSITION_FEATURES, CELLS + MOVE_KINDS, CELLS + MOVE_KINDS)
MOST_ACTIVE = 2 * CELLS + len(LINES) + COLUMNS


@kernel
def _describe_side(side: int, own: Bitboard, other: Bitboard, active: Array, size: int) -> tuple[int, Bitboard]:
    """Append one side's features. Returns the new size of `active`, and the side's threats."""
    threats = 0
    for index, line in enumerate(LINE_BOARDS):
        discs = count(own & line)
        if 0 < discs < 4 and not other & line:
            active[size] = OPEN_LINE + (index * 2 + side) * 3 + discs - 1
            size += 1
            if discs == 3:
                threats |= line & ~own
    for group, cells in ((DISC, own), (THREAT, threats)):
        for cell in squares(cells & BOARD):
            active[size] = group + side * CELLS + cell
            size += 1
    return size, threats


@kernel
def fill_features(batch: Batch, features: Features) -> None:
    """Write the features of every position and move."""
    size = 0
    for i, row in enumerate(batch.rows):
        mine, theirs = batch.states[i, MINE], batch.states[i, THEIRS]
        size, my_threats = _describe_side(MINE, mine, theirs, features.active, size)
        size, their_threats = _describe_side(THEIRS, theirs, mine, features.active, size)
        for move in range(row.first_move, row.first_move + row.move_count):
            cell = lowest(landing_cell(mine | theirs, int(batch.moves[move])))
            kind = (my_threats >> cell & 3) * 4 + (their_threats >> cell & 3)
            features.move_vectors[move, 0] = features.move_biases[move, 0] = cell
            features.move_vectors[move, 1] = features.move_biases[move, 1] = CELLS + kind
            features.active[size] = LANDING + cell
            size += 1
        features.starts[i + 1] = size
