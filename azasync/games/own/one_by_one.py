"""The batch form of a game that is written one position at a time.

Kernels check no bounds, so all that such a game returns is checked here.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from azasync.batch import NO_ACTION, ONGOING, ROW, Array, Batch, State, Wave
from azasync.errors import AzasyncError, GameError
from azasync.games.own.faults import explain, raised_by

if TYPE_CHECKING:
    from azasync.games.game import Game


def encode_each(game: Game, states: Array) -> Array:
    """`Game.planes`. Raises `GameError` if `encode` raises, or breaks the contract."""
    with _blaming(game, "encode"):
        shape = game.plane_shape
        each = [np.array(game.encode(state)) for state in states]  # Copies, as `encode` may fill one array again.
        for index, encoded in enumerate(each):
            if encoded.shape != shape:
                raise _breach(game, f"encode must always return the shape {shape}, not {encoded.shape}", states[index])
        planes = np.array(each, np.float32)
    if not np.isfinite(planes).all():
        first = np.argwhere(~np.isfinite(planes))[0, 0]
        raise _breach(game, "encode must return finite numbers", states[first])
    return planes


def step_each(game: Game, wave: Wave) -> Batch:
    """`Game.step`. Raises `GameError` if a method of the game raises, or breaks the contract."""
    states = wave[:, 1:].copy()
    shape = states.shape[1:]
    most_moves = game.max_moves
    rows = []
    moves: list[int] = []
    with _blaming(game, "step"):
        for state, action in zip(states, wave[:, 0].tolist(), strict=True):
            if action != NO_ACTION:
                child = np.asarray(game.apply(state, action))
                if child.shape != shape:
                    raise _breach(game, f"apply must return the shape {shape}, not {child.shape}", state)
                state[:] = child
            result = game.terminal_value(state)
            if result is None:
                legal = game.legal_actions(state)
                if not 0 < len(legal) <= most_moves:
                    problem = f"legal_actions gave {len(legal)} actions in a game that is not over"
                    raise _breach(game, f"{problem} (a pass is an action)", state)
            elif result in (-1, 0, 1):
                legal = ()
            else:
                raise _breach(game, f"terminal_value must return None, -1, 0 or 1, not {result!r}", state)
            outcome = ONGOING if result is None else result
            clock = game.reversible_plies(state)
            rows.append((game.key(state), clock if clock > 0 else 0, outcome, len(moves), len(legal), 0.0, 0.0))
            moves.extend(legal)
        batch = Batch(states, np.array(rows, ROW), np.array(moves, np.int16), np.zeros(len(moves), np.float32))
        if moves and not 0 <= min(moves) <= max(moves) < game.num_actions:
            place = next(place for place, move in enumerate(moves) if not 0 <= move < game.num_actions)
            problem = f"legal_actions must give numbers from 0 to num_actions - 1, not {moves[place]}"
            raise _breach(game, problem, states[batch.move_owners()[place]])
    return batch


def _breach(game: Game, problem: str, state: State) -> GameError:
    return GameError(f"{type(game).__name__}.{problem}, in the state {state.tolist()}")


@contextmanager
def _blaming(game: Game, method: str) -> Iterator[None]:
    """Raise any error as an `AzasyncError`. `method` is blamed if the traceback shows no other."""
    try:
        yield
    except AzasyncError:
        raise
    except Exception as error:
        raise explain(error) or raised_by(f"{type(game).__name__}.{method}", error) from error
