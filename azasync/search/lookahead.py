"""Finding very short wins by the rules alone. It tries whole batches of moves at once, and asks no net."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

import numpy as np

from azasync.batch import LOSS, ONGOING, WIN, Array, Batch, State, Wave
from azasync.search.settings import MAX_WAVE


class Rules(NamedTuple):
    """A game's rules, without a net."""

    step: Callable[[Wave], Batch]
    steps_per_simulation: int  # How many positions `step` describes in about the time of one simulation.


class Lookahead:
    """Looks at every line of a few plies. It knows nothing of repetitions, so its wins are not yet proofs.

    It awaits `spend` with the cost, in simulations, of each batch. That may raise, to end the work.
    """

    def __init__(self, rules: Rules, spend: Callable[[float], Awaitable[None]]) -> None:
        self._rules = rules
        self._spend = spend

    async def winning_moves(self, state: State, actions: Array, plies: int) -> Array:
        """Which of a state's `actions` [moves] win within `plies`, as booleans [moves]."""
        wave = np.empty((len(actions), 1 + len(state)), np.int64)
        wave[:, 0] = actions
        wave[:, 1:] = state
        return await self._wins_after(wave, plies, is_attackers_move=True)

    async def _wins_after(self, wave: Wave, plies: int, is_attackers_move: bool) -> Array:
        """After which moves of a wave the attacker wins within `plies`, that move included, as booleans [rows]."""
        is_won = np.empty(len(wave), np.bool_)
        size = MAX_WAVE * self._rules.steps_per_simulation
        for start in range(0, len(wave), size):
            part = wave[start : start + size]
            await self._spend(len(part) / self._rules.steps_per_simulation)
            children = self._rules.step(part)
            is_attacker_next = children.rows["keeps_turn"] == is_attackers_move
            outcomes = children.rows["outcome"]  # For the side that moves next.
            is_part_won = outcomes == np.where(is_attacker_next, WIN, LOSS)
            for look_further, is_turn in (
                (self._some_move_wins, is_attacker_next),
                (self._every_reply_loses, ~is_attacker_next),
            ):
                if plies > 1 and len(ongoing := np.flatnonzero((outcomes == ONGOING) & is_turn)):
                    is_part_won[ongoing] = await look_further(children, ongoing, plies - 1)
            is_won[start : start + size] = is_part_won
        return is_won

    async def _some_move_wins(self, batch: Batch, positions: Array, plies: int) -> Array:
        """In which of a batch's `positions` [n] the mover wins within `plies`, as booleans [n]."""
        wave, owners = _moves_of(batch, positions, 0, len(batch.moves))
        is_won = np.zeros(len(positions), np.bool_)
        is_won[owners[await self._wins_after(wave, plies, is_attackers_move=True)]] = True
        return is_won

    async def _every_reply_loses(self, batch: Batch, positions: Array, plies: int) -> Array:
        """In which of a batch's `positions` [n] the mover loses within `plies`, as booleans [n].

        One escape settles a position, and the first reply usually is one. So replies are tried in growing rounds.
        """
        is_lost = np.ones(len(positions), np.bool_)
        move_counts = batch.rows["move_count"][positions]
        tried = 0
        while len(still_open := np.flatnonzero(is_lost & (move_counts > tried))):
            count = 1 + 2 * tried
            wave, owners = _moves_of(batch, positions[still_open], tried, count)
            escapes = ~await self._wins_after(wave, plies, is_attackers_move=False)
            is_lost[still_open[owners[escapes]]] = False
            tried += count
        return is_lost


def _moves_of(batch: Batch, positions: Array, skipped: int, most: int) -> tuple[Wave, Array]:
    """A wave with up to `most` moves of each of `positions`, after its first `skipped`.

    The second result [rows] says which of `positions` each row belongs to.
    """
    counts = np.minimum(batch.rows["move_count"][positions] - skipped, most)
    owners = np.repeat(np.arange(len(positions)), counts)
    first_rows = np.cumsum(counts) - counts
    first_moves = batch.rows["first_move"][positions] + skipped
    wave = np.empty((len(owners), 1 + batch.states.shape[1]), np.int64)
    wave[:, 0] = batch.moves[np.arange(len(owners)) + (first_moves - first_rows)[owners]]
    wave[:, 1:] = batch.states[positions[owners]]
    return wave, owners
