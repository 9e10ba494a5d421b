"""The search of one position on its own, for play and analysis: no noise, and leaves in waves."""

from collections.abc import Callable

from azasync.batch import Expand
from azasync.search.arrays import MATE
from azasync.search.mate import find_shortest_win
from azasync.search.tree import MAX_WAVE, Tree

MAX_VISITS = 2_000_000_000  # Visits are counted in 32 bits.
VISITS_PER_LEAF = 16  # A wave is a blind guess, so it stays small beside what is known.


async def lone_search(
    tree: Tree,
    expand: Expand,
    simulations: int,
    keep_going: Callable[[], bool] = lambda: True,
    max_wave: int = MAX_WAVE,
) -> None:
    """Add up to `simulations` visits, while `keep_going()`. Ends early when there is no more to learn."""
    goal = min(tree.visits + simulations, MAX_VISITS)

    def has_budget() -> bool:
        return tree.visits + MAX_WAVE <= goal and keep_going()

    try:
        while (visits := tree.visits) < goal and not tree.proof and keep_going():
            if tree.fill >= 1:
                tree.prune()
            leaves = tree.select_leaves(min(max_wave, 1 + visits // VISITS_PER_LEAF, goal - visits))
            tree.back_up(await expand(leaves))
        if tree.proof > 0:
            await find_shortest_win(tree, expand, MATE - tree.proof - 1, has_budget)
    finally:
        tree.abandon_wave()
