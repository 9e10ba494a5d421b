"""The search for play and analysis: one position, no noise, and leaves in waves."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from azasync.batch import Expand
from azasync.search.lookahead import Rules
from azasync.search.mate import MateSearch, OutOfBudgetError
from azasync.search.tree import Tree

MAX_VISITS = 2_000_000_000  # Visits are counted in 32 bits.
MATE_CHECK_PLIES = 3  # The root's mover is checked for a win in two moves, and so is the other after the best move.
DEFENCE_CHECK_PLIES = 5  # In a long search, the other is checked for a win in three.
CHECK_SHARE = 1 / 8  # The first check waits until it would cost this share of the search, if it finds nothing.
CHECK_GROWTH = 4  # Each check comes after this many times the visits of the last, and may spend that many.
FIRST_TURN = 1_000  # Simulations, when PUCT and the mate search take turns. Each turn is twice as long as the last.


class SearchThreads(Protocol):
    """Threads that grow the tree in compiled code: see `engine/threads.py`."""

    size: int

    async def grow(self, visits: int, keep_going: Callable[[], bool]) -> None:
        """Run PUCT while `keep_going()`, until the root has `visits`, is proven, or the tree is nearly full."""


async def search_for_play(
    tree: Tree,
    expand: Expand,
    rules: Rules,
    simulations: int,
    keep_going: Callable[[], bool] = lambda: True,
    lines: int = 1,
    threads: SearchThreads | None = None,
) -> None:
    """Add up to `simulations` visits, while `keep_going()`. It ends early once the `lines` best moves are exact."""
    start = tree.visits
    search = _Search(tree, expand, rules, min(start + simulations, MAX_VISITS), keep_going, lines, threads)
    try:
        if tree.settings.mate_proofs and simulations >= tree.settings.mate_check_after:
            await search.grow_with_checks(start)
        await search.grow(search.goal)
        if tree.proof:
            await search.refine_proof()
    finally:
        tree.abandon_wave()


async def check_mates_in_one(tree: Tree, expand: Expand, rules: Rules) -> None:
    """Take a win in one move, and allow none if that can be helped. This is quick, and heeds no limit."""
    if tree.fill >= 1:
        tree.prune()
    mates = MateSearch(tree, expand, rules, math.inf, lambda: True)
    try:
        with suppress(OutOfBudgetError):
            await mates.find_wins(1)
            await mates.test_defences(after_open=1, after_lost=1)
    finally:
        tree.abandon_wave()


@dataclass(frozen=True)
class _Search:
    """The steps of `search_for_play`, which all end at `goal` visits or when `keep_going()` is false."""

    tree: Tree
    expand: Expand
    rules: Rules
    goal: int
    keep_going: Callable[[], bool]
    lines: int
    threads: SearchThreads | None

    async def grow(self, visits: int, past_proof: bool = False) -> None:
        """Run PUCT until the root has `visits` or is proven. With `past_proof`, go on with its unproven moves."""
        tree, settings = self.tree, self.tree.settings
        target = min(visits, self.goal)
        select = tree.select_unproven_leaves if past_proof else tree.select_leaves
        while (done := tree.visits) < target and self.keep_going():
            if tree.proof and not (past_proof and self._has_open_line()):
                return
            if tree.fill >= 1:
                tree.prune()
            if self.threads and not past_proof and tree.has_room(self.threads.size):
                await self.threads.grow(target, self.keep_going)
                continue
            wave_size = min(1 + done // settings.visits_per_leaf, settings.max_wave, target - done)
            tree.back_up(await self.expand(select(wave_size)))

    async def grow_with_checks(self, start: int) -> None:
        """Grow from `start` visits to the goal. The net can be blind to a mate, so every short line is tried too."""
        tree, settings = self.tree, self.tree.settings
        has_no_win = False
        survivors: set[int] = set()  # The root's moves after which the opponent has no short win.
        for visits in self._check_points(self.goal - start):
            await self.grow(start + visits)
            if tree.proof or not self.keep_going():
                return
            mates = MateSearch(tree, self.expand, self.rules, CHECK_GROWTH * visits, self.keep_going)
            with suppress(OutOfBudgetError):
                if not has_no_win:
                    await mates.find_wins(MATE_CHECK_PLIES)
                    has_no_win = True
                if not tree.proof and tree.ranking()[0] not in survivors:
                    await mates.test_defences(MATE_CHECK_PLIES, MATE_CHECK_PLIES)
                    survivors.add(tree.ranking()[0])
                if not tree.proof and visits == settings.defence_check_after:
                    await self.mates().test_defences(DEFENCE_CHECK_PLIES, DEFENCE_CHECK_PLIES)

    def _check_points(self, simulations: int) -> list[int]:
        """After how many of its simulations a search is checked. The last check is at its end."""
        settings = self.tree.settings
        quiet_cost = self.tree.move_count**2 / self.rules.steps_per_simulation
        first = max(settings.mate_check_after, math.ceil(quiet_cost / CHECK_SHARE))
        points = {settings.defence_check_after, simulations, *(first * CHECK_GROWTH**i for i in range(16))}
        return sorted(point for point in points if first <= point <= simulations)

    async def refine_proof(self) -> None:
        """Go on after the root's first proof, which is often not the shortest, and says nothing of the other lines."""
        turn = FIRST_TURN
        while self._has_open_line() and self.tree.visits < self.goal and self.keep_going():
            with suppress(OutOfBudgetError):
                half_of_the_rest = (self.goal - self.tree.visits) // 2
                await self.mates(min(turn, half_of_the_rest)).find_distances(self.lines)
            await self.grow(self.tree.visits + turn, past_proof=True)
            turn *= 2
        with suppress(OutOfBudgetError):
            await self.mates().find_distances(self.lines)

    def mates(self, budget: int = MAX_VISITS) -> MateSearch:
        """A mate search that may spend `budget`, and no more than what is left."""
        budget = min(budget, self.goal - self.tree.visits)
        return MateSearch(self.tree, self.expand, self.rules, budget, self.keep_going)

    def _has_open_line(self) -> bool:
        """Whether a move that is not proven is among the `lines` best."""
        proofs = self.tree.edges()["proof"]
        return int(np.count_nonzero(proofs > 0)) < self.lines and not proofs.all()
