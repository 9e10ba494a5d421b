"""Perfect tic-tac-toe, by looking at every line."""

import functools

import numpy as np

from azasync.games.baselines import pick_best
from azasync.games.position import Position
from azasync.games.tictactoe import TicTacToe

_GAME = TicTacToe()


@functools.cache
def solve(cells: tuple[int, ...]) -> int:
    """The result for the mover when both sides play perfectly."""
    state = np.array(cells)
    if (result := _GAME.terminal_value(state)) is not None:
        return result
    return max(-solve(tuple(_GAME.apply(state, action).tolist())) for action in _GAME.legal_actions(state))


async def perfect_move(position: Position, rng: np.random.Generator) -> int:
    """Any move that keeps the best result."""
    scores = [-solve(tuple(position.play(action).state.tolist())) for action in position.legal_actions]
    return pick_best(position.legal_actions, scores, rng)
