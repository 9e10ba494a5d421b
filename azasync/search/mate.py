"""An exhaustive search for the shortest forced win. PUCT's first proof is often a longer one."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from azasync.batch import Array, Expand
from azasync.search.kernels.arrays import MATE, ROOT, UNEXPANDED
from azasync.search.settings import MAX_WAVE
from azasync.search.tree import Tree


class _OutOfBudgetError(Exception):
    pass


async def find_shortest_win(tree: Tree, expand: Expand, plies: int, keep_going: Callable[[], bool]) -> None:
    """Try ever deeper for a win within `plies`, while there is budget and room. The tree keeps the proof."""
    search = _MateSearch(tree, expand, keep_going)
    with suppress(_OutOfBudgetError):
        for depth in range(1, plies + 1, 2):
            if await search.wins(ROOT, depth):
                break


class _MateSearch:
    def __init__(self, tree: Tree, expand: Expand, keep_going: Callable[[], bool]) -> None:
        self.tree, self.expand, self.keep_going = tree, expand, keep_going

    async def wins(self, node: int, plies: int) -> bool:
        """Whether some move wins within `plies`."""
        edges = self.tree.edges(node)
        if edges["proof"].max() < MATE - plies:
            await self.try_moves(node, np.flatnonzero(edges["child"] == UNEXPANDED))
        if (is_won := edges["proof"].max() >= MATE - plies) or plies < 3:
            return bool(is_won)
        children = edges["child"][(edges["child"] > ROOT) & (edges["proof"] >= 0)]
        replies = self.tree.arrays.nodes["edge_count"][children]
        for child in children[np.argsort(replies, kind="stable")].tolist():  # Forcing moves first.
            if await self.loses(child, plies - 1):
                return True
        return False

    async def loses(self, node: int, plies: int) -> bool:
        """Whether every move loses within `plies`."""
        edges = self.tree.edges(node)
        proofs, children = edges["proof"], edges["child"]
        for move in np.argsort(-edges["prior"] - edges["visits"]):  # The likeliest escape first.
            if proofs[move] <= plies - MATE:
                continue
            if children[move] == UNEXPANDED:
                await self.try_moves(node, np.array([move]))
            if children[move] <= ROOT or not await self.wins(int(children[move]), plies - 1):
                return False
        return True

    async def try_moves(self, node: int, moves: Array) -> None:
        for start in range(0, max(len(moves), 1), MAX_WAVE):  # An empty wave still lets others run.
            if self.tree.fill >= 1 or not self.keep_going():
                raise _OutOfBudgetError
            self.tree.back_up(await self.expand(self.tree.select_below(node, moves[start : start + MAX_WAVE])))
