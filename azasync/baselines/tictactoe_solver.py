"""Perfect tic-tac-toe, by looking at every line."""

import functools

import numpy as np

from azasync.baselines.moves import pick_best
from azasync.games.position import Position
from azasync.games.tictactoe import TicTacToe

_GAME = TicTacToe()


@functools.cache
def solve(cells: tuple[int, ...]) -> int:
    """The result for the mover when both sides play perfectly."""
    state = np.array(cells)
    if (result := _GAME.terminal_value(state)) is not None:
        return int(result)
    children = [_GAME.apply(state, action) for action in _GAME.legal_actions(state)]
    return max(-solve(tuple(child.tolist())) for child in children)


async def perfect_move(position: Position, rng: np.random.Generator) -> int:
    """Any move that keeps the best result."""
    children = [position.play(action).state for action in position.legal_actions]
    scores = [-solve(tuple(child.tolist())) for child in children]
    return pick_best(position.legal_actions, scores, rng)
