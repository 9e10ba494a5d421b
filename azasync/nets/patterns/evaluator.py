"""Running a pattern net on the CPU, without torch: its weights, laid out for the kernels."""

import numpy as np

from azasync.batch import Array, Batch
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.nets.patterns.board import action_cells
from azasync.nets.patterns.kernels import Board, CellWeights, Layers, forward
from azasync.nets.patterns.layers import CELL_UNITS, all_weights
from azasync.nets.sparse.evaluator import dense, laid_out
from azasync.nets.sparse.kernels import POSITIONS_AT_ONCE, WIDE
from azasync.support.jit import direct
from azasync.support.storage import Arrays

_forward = direct(forward)


class PatternEvaluator:
    """Runs a pattern net on the CPU."""

    def __init__(self, game: Game, architecture: Architecture, weights: Arrays) -> None:
        def floats(array: Array, lanes: int = 1) -> Array:
            return laid_out(array, np.float32, lanes)

        self._game = game
        self._board = Board.of(*game.plane_shape)
        self._cell_weights = CellWeights(*(floats(weights[name]) for name in CellWeights._fields))
        padded_head_rows = np.pad(weights["head_rows"], [(0, -architecture.hidden_units % WIDE), (0, 0)])
        head_rows = np.concatenate([padded_head_rows, weights["pooled_rows"]])
        self._layers = Layers(
            floats(weights["feature_rows"], WIDE),
            floats(weights["hidden_bias"], WIDE),
            dense(head_rows, weights["head_bias"]),
            floats(weights["value_weights"]),
            floats(weights["slot_rows"]),
            floats(weights["move_rows"]),
            *action_cells(game, architecture.layout),
            units=floats(np.zeros((POSITIONS_AT_ONCE, len(self._board.marks), CELL_UNITS))),
            hidden=floats(np.zeros((POSITIONS_AT_ONCE, len(head_rows)))),
        )

    @staticmethod
    def shapes(game: Game, architecture: Architecture) -> dict[str, tuple[int, ...]]:
        """The shape of each weight."""
        return {name: weight.shape for name, weight in all_weights(game, architecture.for_game(game)).items()}

    async def evaluate(self, batch: Batch) -> None:
        planes = np.ascontiguousarray(self._game.planes(batch.states), np.float32)
        _forward(self._board, self._cell_weights, self._layers, planes.reshape(len(planes), -1), batch)
