"""The search of one position on its own, for play and analysis: no noise, and leaves in waves."""

from collections.abc import Callable

from azasync.batch import Expand
from azasync.search.kernels.arrays import MATE
from azasync.search.mate import find_shortest_win
from azasync.search.settings import MAX_WAVE
from azasync.search.tree import Tree

MAX_VISITS = 2_000_000_000  # Visits are counted in 32 bits.
MATE_CHECK_PLIES = 3  # In chess that takes a few thousand simulations,
BEFORE_MATE_CHECK = 20_000  # which is little beside this many.


async def search_for_play(
    tree: Tree,
    expand: Expand,
    simulations: int,
    keep_going: Callable[[], bool] = lambda: True,
) -> None:
    """Add up to `simulations` visits, while `keep_going()`. Ends early when there is no more to learn."""
    start = tree.visits
    goal = min(start + simulations, MAX_VISITS)

    async def grow(target: int) -> None:
        while (visits := tree.visits) < target and not tree.proof and keep_going():
            if tree.fill >= 1:
                tree.prune()
            wave_size = min(1 + visits // tree.settings.visits_per_leaf, tree.settings.max_wave)
            leaves = tree.select_leaves(min(wave_size, target - visits))
            tree.back_up(await expand(leaves))

    def has_budget() -> bool:
        return tree.visits + MAX_WAVE <= goal and keep_going()

    try:
        await grow(min(start + BEFORE_MATE_CHECK, goal))
        if not tree.proof:  # The net can be blind to a mate, so a long search also tries every short line.
            await find_shortest_win(tree, expand, MATE_CHECK_PLIES, has_budget)
        await grow(goal)
        if tree.proof > 0:
            await find_shortest_win(tree, expand, MATE - tree.proof - 1, has_budget)
    finally:
        tree.abandon_wave()
