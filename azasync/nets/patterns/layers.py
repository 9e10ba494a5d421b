"""The pattern net's weights, declared once. The torch module and the compiled evaluator are both made from this."""

import math

from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.patterns.board import PATTERN_ROWS, actions_per_cell
from azasync.nets.sparse.layers import Weight

CELL_UNITS = 32  # Of each cell, and of each of the two policy vectors.
CELL_GAIN = 2  # Lets the shared weights learn faster than the rest.


def all_weights(game: Game, architecture: Architecture) -> dict[str, Weight]:
    """Every weight, by name. Those of the first layer are named as the sparse net's, so that it can be widened too."""
    planes, height, width = game.plane_shape
    hidden, outputs = architecture.hidden_units, architecture.value_units + 2 * CELL_UNITS
    values = 2 if architecture.knows_draws else 1
    return {
        "pattern_rows": Weight((PATTERN_ROWS, CELL_UNITS), 0.02),
        "neighbour_rows": Weight((planes * 3 * 3, CELL_UNITS), 0.05),
        "place_rows": Weight((height * width, CELL_UNITS), 0.02),
        "feature_rows": Weight((math.prod(game.plane_shape), hidden), 0.02),
        "hidden_bias": Weight((hidden,)),
        "head_rows": Weight((hidden, outputs), 0.036),
        "pooled_rows": Weight((2 * CELL_UNITS, outputs), 0.05),
        "head_bias": Weight((outputs,), 0.2),
        "value_weights": Weight((values, architecture.value_units), 0.05),
        "slot_rows": Weight((actions_per_cell(game, architecture.layout), CELL_UNITS), 0.1),
        "move_rows": Weight((game.num_actions, CELL_UNITS), 0.02),
    }
