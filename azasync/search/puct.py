"""The self-play search of the AlphaZero paper."""

from dataclasses import dataclass

import numpy as np

from azasync.batch import Expand
from azasync.search.tree import Choice, Tree


async def puct_search(tree: Tree, expand: Expand, simulations: int) -> None:
    """Grow `tree`, one leaf at a time, until its root has `simulations` visits or its result is proven."""
    while tree.visits < simulations and not tree.proof:
        leaves = tree.select_leaves(1)
        tree.back_up(await expand(leaves))


def add_root_noise(tree: Tree, rng: np.random.Generator, alpha: float, weight: float) -> None:
    """Mix Dirichlet noise into the root's priors, so that self-play tries moves that the net dislikes."""
    priors = tree.edges()["prior"]
    priors[:] = (1 - weight) * priors + weight * rng.dirichlet(np.full(len(priors), alpha))


@dataclass(frozen=True)
class PuctSelfPlay:
    """Chooses self-play moves by PUCT with noise at the root. The policy to learn is the visits' shares."""

    simulations: int
    dirichlet_alpha: float
    dirichlet_weight: float
    temperature_threshold: int  # Before this ply, moves are drawn from the policy; then the best is played.
    mate_proofs: bool
    rng: np.random.Generator

    async def choose(self, tree: Tree, expand: Expand, ply: int) -> Choice:
        """Search from a root that has just been set, and choose the move for the game's `ply`."""
        add_root_noise(tree, self.rng, self.dirichlet_alpha, self.dirichlet_weight)
        await puct_search(tree, expand, self.simulations)
        edges = tree.edges()
        visits = edges["visits"].astype(np.float64)
        if self.mate_proofs:  # A proven win takes all the weight, and a proven loss none.
            visits_of_best_proof = visits * (edges["proof"] == edges["proof"].max())
            if visits_of_best_proof.any():
                visits = visits_of_best_proof
        policy = visits / visits.sum()
        best = visits.argmax()
        played = self.rng.choice(len(edges), p=policy) if ply < self.temperature_threshold else best
        return Choice(int(played), int(best), policy)
