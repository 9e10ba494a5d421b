"""What search, games and nets hand to one another.

A *state* is a row of int64, seen from the side to move. A *wave* is what a search asks for: rows of
an action followed by the state to play it in. A `Batch` is the answer to several waves.
"""

import reprlib
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from azasync.support.jit import inlined, record_type

Array = NDArray[Any]
State = NDArray[np.int64]
Wave = NDArray[np.int64]

SHOWN_ROWS = 8  # When a batch is printed.
NO_ACTION = -1  # In a wave: describe the state itself, not a child of it.
LOSS, DRAW, WIN = -1, 0, 1  # Outcomes, for the side to move.
ONGOING = 2**30  # In the place of an outcome. No score is so large.
LARGEST_REWARD = 2  # As a value: from one end of the range, -1, to the other.

ROW = record_type(
    key=np.int64,  # Equal for positions that count as repeats of each other.
    clock=np.int32,  # Plies since the last move that cannot be undone; 0 if repeats do not matter.
    outcome=np.int32,  # A game with scores always ends in DRAW, and its result is part of `reward`.
    first_move=np.int32,
    move_count=np.int32,  # 0 when the game is over.
    value=np.float32,  # For the side to move, from -1 to 1: the chance of a win, less that of a loss.
    draw=np.float32,  # The chance of a draw; 0 from a net that gives one number.
    # These three are zero in a classic game.
    reward=np.float32,  # What the move that led here has earned its mover, as a value.
    keeps_turn=np.bool_,  # Whether that mover is this position's too.
    is_chance=np.bool_,  # Whether chance moves next. Its moves are outcomes, and its logits their log probabilities.
)


class Row(NamedTuple):
    """One `ROW` as plain numbers, which Python reads far faster than it reads a record."""

    key: int
    clock: int
    outcome: int
    first_move: int
    move_count: int
    value: float
    draw: float
    reward: float
    keeps_turn: bool
    is_chance: bool


class Batch(NamedTuple):
    """Positions as the game describes them and, once it has run, as the net judges them."""

    states: Array  # [positions, state width]
    rows: Array  # [positions] of ROW
    moves: Array  # [moves] The legal actions of each position, end to end.
    logits: Array  # [moves]

    def __repr__(self) -> str:
        lines = [f"Batch of {len(self.rows)} positions and {len(self.moves)} legal moves"]
        for index in range(min(len(self.rows), SHOWN_ROWS)):
            row = self.row(index)
            verdict = f"value {row.value:+z.3f}" if row.outcome == ONGOING else f"result {row.outcome}"
            lines.append(f"  {index}: {verdict}, actions {reprlib.repr(self.legal_actions(index).tolist())}")
        return "\n".join(lines)

    def row(self, index: int) -> Row:
        """What is known of one position."""
        return Row._make(self.rows.item(index))

    def legal_actions(self, index: int) -> Array:
        """The legal actions of one position."""
        row = self.row(index)
        return self.moves[row.first_move : row.first_move + row.move_count]

    def first(self, count: int | None) -> "Batch":
        """A view of the first `count` positions or, with None, of all."""
        moves = self.rows["move_count"][:count].sum()
        return Batch(self.states[:count], self.rows[:count], self.moves[:moves], self.logits[:moves])

    def move_owners(self) -> Array:
        """For each move, the index of its position."""
        return np.repeat(np.arange(len(self.rows)), self.rows["move_count"])


Answer = tuple[Batch, int]  # A batch, and the index in it of the wave's first row.
Expand = Callable[[Wave], Awaitable[Answer]]
#: From a state to a prior for each of the game's actions, and a value for the side to move.
EvalFn = Callable[[State], tuple[Any, float]]


class Evaluator(Protocol):
    """A net, or anything that stands in for one."""

    async def evaluate(self, batch: Batch) -> None:
        """Fill in each position's value, its chance of a draw, and the logits of its legal moves."""


async def evaluate_batch(evaluator: Evaluator, batch: Batch, has_chance: bool) -> None:
    """Have a net evaluate a batch. Where chance moves next, the net gives only the value."""
    if not len(batch.moves):  # It has nothing to say about finished games.
        return
    if not has_chance:
        await evaluator.evaluate(batch)
        return
    is_outcome = np.repeat(batch.rows["is_chance"], batch.rows["move_count"])
    seen = batch._replace(moves=np.where(is_outcome, np.int16(0), batch.moves), logits=batch.logits.copy())
    await evaluator.evaluate(seen)
    np.copyto(batch.logits, seen.logits, where=~is_outcome)


def wave_of(state: State, action: int = NO_ACTION) -> Wave:
    """A wave [1, 1 + state width] that asks for one position."""
    wave = np.empty((1, 1 + len(state)), np.int64)
    wave[0, 0] = action
    wave[0, 1:] = state
    return wave


@inlined
def moves_of(row: Any, per_move: Array) -> Array:
    """The part of `per_move`, such as `Batch.logits`, that belongs to `row`."""
    return per_move[row.first_move : row.first_move + row.move_count]


@inlined
def copy_into(target: Array, source: Array) -> None:
    """`target[:] = source`, which a kernel cannot write because it might allocate."""
    for i in range(len(source)):
        target[i] = source[i]
