"""Chance's moves in self-play, and how much luck each has brought.

The net values every outcome, and not only the one that comes. *Luck* is how much better that one is than their average.
It is zero on average, so taking it off the value targets leaves them right, and rids them of most of the dice's noise.
"""

from typing import NamedTuple

import numpy as np

from azasync.batch import ONGOING, Answer, Expand
from azasync.games.game import Game
from azasync.games.position import draw_outcome

MOST_OUTCOMES = 64  # With more, only the one that comes is valued, and its luck stays in the targets.


class ChanceMove(NamedTuple):
    """What chance has done. Its values are for the mover of the position before."""

    outcome: int
    answer: Answer  # The position after it.
    expected: float  # The average over all outcomes.
    luck: float


async def move_by_chance(game: Game, before: Answer, expand: Expand, rng: np.random.Generator) -> ChanceMove:
    """Draw an outcome of a position in which chance moves."""
    batch, index = before
    row = batch.row(index)
    own = slice(row.first_move, row.first_move + row.move_count)
    outcomes, chances = batch.moves[own].tolist(), np.exp(batch.logits[own])
    outcome = draw_outcome(game, outcomes, chances.tolist(), rng)
    valued = outcomes if len(outcomes) <= MOST_OUTCOMES else []
    asked = valued if outcome in valued else [*valued, outcome]
    wave = np.empty((len(asked), 1 + batch.states.shape[1]), np.int64)
    wave[:, 0], wave[:, 1:] = asked, batch.states[index]
    after, first = await expand(wave)
    place = asked.index(outcome)
    if not valued:
        return ChanceMove(outcome, (after, first + place), row.value, 0.0)
    rows = after.rows[first : first + len(asked)].tolist()
    worths = [
        reward + (1 if keeps_turn else -1) * (value if result == ONGOING else result)
        for _, _, result, _, _, value, _, reward, keeps_turn, _ in rows
    ]
    expected = float(chances @ worths[: len(valued)])
    return ChanceMove(outcome, (after, first + place), expected, worths[place] - expected)
