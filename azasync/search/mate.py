"""Exhaustive searches for forced wins: those that the net overlooks, and shorter ones than PUCT has proven.

All that they find is proven in the tree, where repetitions count, so an announced mate is always real.
"""

import asyncio
from collections.abc import Callable

import numpy as np

from azasync.batch import Array, Expand
from azasync.search.kernels.arrays import MATE, ROOT, UNEXPANDED
from azasync.search.lookahead import Lookahead, Rules
from azasync.search.settings import MAX_WAVE
from azasync.search.tree import Tree

LOOKAHEAD_PLIES = 3  # The last plies of a line are first tried by the rules alone, which is far cheaper.


class OutOfBudgetError(Exception):
    """A mate search has used up its budget, its time or the tree's room. What it has proven stays in the tree."""


class MateSearch:
    """Searches below the root of `tree`, while `keep_going()` and for at most the work of `budget` simulations.

    Its methods raise `OutOfBudgetError` when they cannot finish.
    """

    def __init__(self, tree: Tree, expand: Expand, rules: Rules, budget: float, keep_going: Callable[[], bool]) -> None:
        self._tree = tree
        self._expand = expand
        self._budget = budget
        self._keep_going = keep_going
        self._rules = rules

    async def find_wins(self, plies: int, count: int = 1) -> None:
        """Prove the root's `count` shortest wins, as far as they take at most `plies`."""
        for depth in range(1, plies + 1, 2):
            if await self._wins(ROOT, depth, count):
                return

    async def test_defences(self, after_open: int, after_lost: int, count: int = 1) -> None:
        """Look for a quicker loss after each of the root's `count` best moves, until those that lead have none.

        The opponent gets `after_open` plies to win in after a move that is not proven, and `after_lost` after one that
        is proven to lose. A move that is refuted drops in the ranking, so the longest defence ends up first.
        """
        edges = self._tree.edges()
        survived = np.full(len(edges), -1)  # For each move, the plies within which the opponent has no win.
        while True:
            proofs = edges["proof"].astype(int)
            plies_to_known_win = MATE + proofs - 1
            quicker_win = np.minimum(plies_to_known_win - 1, after_lost)
            deepest = np.select([proofs == 0, proofs < 0], [after_open, quicker_win], 0)
            untested = [move for move in self._tree.ranking()[:count] if survived[move] + 2 <= deepest[move]]
            if not untested:
                return
            move = untested[0]
            depth = int(survived[move]) + 2
            await self._move_loses(ROOT, move, depth + 1)
            survived[move] = depth

    async def find_distances(self, count: int = 1) -> None:
        """Make the distances of the root's `count` best moves exact, where those are proven."""
        proofs = self._tree.edges()["proof"][self._tree.ranking()[:count]]
        if (proofs > 0).any():
            longest_win = MATE - int(proofs[proofs > 0].min())
            # While wins are missing, one that is as long as the others is worth finding too.
            await self.find_wins(longest_win - 1 if (proofs > 0).all() else longest_win, count)
        await self.test_defences(after_open=0, after_lost=MATE, count=count)

    async def _wins(self, node: int, plies: int, count: int = 1) -> bool:
        """Whether `count` of a node's moves win within `plies`."""
        edges = self._tree.edges(node)
        proofs, children = edges["proof"], edges["child"]

        def has_enough() -> bool:
            return int(np.count_nonzero(proofs >= MATE - plies)) >= count

        if has_enough() or plies < 1:
            return has_enough()
        moves = np.flatnonzero((proofs >= 0) & (proofs < MATE - plies))
        if plies <= LOOKAHEAD_PLIES:
            state = self._tree.arrays.states[node]
            lookahead = Lookahead(self._rules, self._spend)  # If it were kept, the cycle would keep the tree in memory.
            moves = moves[await lookahead.winning_moves(state, edges["action"][moves], plies)]
        await self._expand_moves(node, moves)
        moves = moves[children[moves] > ROOT]
        replies = self._tree.arrays.nodes["edge_count"][children[moves]]
        for move in moves[np.lexsort((replies, proofs[moves] == 0))]:  # Proven wins first, then forcing moves.
            if has_enough():
                break
            await self._is_won_below(node, move, plies - 1, by_its_mover=True)
        return has_enough()

    async def _loses(self, node: int, plies: int) -> bool:
        """Whether every move of a node loses within `plies`."""
        edges = self._tree.edges(node)
        if plies < 1:
            return False
        if plies < LOOKAHEAD_PLIES:  # The lookahead has seen that all lose, so all are needed.
            await self._expand_moves(node, np.arange(len(edges)))
        for move in np.lexsort((-edges["prior"], -edges["visits"], edges["proof"] < 0)):  # The likeliest escape first.
            if not await self._move_loses(node, move, plies):
                return False
        return True

    async def _move_loses(self, node: int, move: int, plies: int) -> bool:
        """Whether one move of a node loses within `plies`, itself included."""
        await self._expand_moves(node, np.array([move]))
        edge = self._tree.edges(node)[move]
        if edge["proof"] <= plies - MATE:
            return True
        return edge["child"] > ROOT and await self._is_won_below(node, move, plies - 1, by_its_mover=False)

    async def _is_won_below(self, node: int, move: int, plies: int, by_its_mover: bool) -> bool:
        """Whether, after one of a node's moves, its mover or else the other player wins within `plies`."""
        child, sides = self._tree.enter(node, move), self._tree.arrays.nodes["side"]
        winner_moves_next = (sides[child] == sides[node]) == by_its_mover
        return await (self._wins if winner_moves_next else self._loses)(child, plies)

    async def _expand_moves(self, node: int, moves: Array) -> None:
        """Add to the tree those of a node's `moves` [n] that are neither in it nor proven."""
        edges = self._tree.edges(node)
        moves = moves[(edges["child"][moves] == UNEXPANDED) & (edges["proof"][moves] == 0)]
        for start in range(0, len(moves), MAX_WAVE):
            part = moves[start : start + MAX_WAVE]
            if self._tree.fill >= 1:
                raise OutOfBudgetError
            await self._spend(len(part))
            self._tree.back_up(await self._expand(self._tree.select_below(node, part)))

    async def _spend(self, simulations: float) -> None:
        self._budget -= simulations
        if self._budget < 0 or not self._keep_going():
            raise OutOfBudgetError
        await asyncio.sleep(0)  # The rules alone never wait, and other tasks must get their turns.
