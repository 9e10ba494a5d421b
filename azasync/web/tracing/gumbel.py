"""Gumbel search, one simulation at a time. Self-play starts a whole wave at once, which comes to the same."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from azasync.batch import Expand
from azasync.search.gumbel import halving_schedule
from azasync.search.kernels import gumbel
from azasync.search.kernels.arrays import ROOT
from azasync.search.kernels.choice import value_spread
from azasync.selfplay.game import most_candidates
from azasync.web.tracing.puct import TracedSearch


@dataclass(frozen=True)
class Candidate:
    """A move of the root, as the halving sees it."""

    action: int
    logit: float  # The log of its prior.
    noise: float
    q: float  # For a move with no visit, the completed Q: the mean of the others, weighted by their priors.
    sigma: float  # What its Q adds.
    bonus: float  # What a proof adds.
    waves: int  # How many waves it has been chosen for.
    target: float | None  # Its share of the improved policy, once the search is over.

    @property
    def score(self) -> float:
        """What the halving compares."""
        return self.logit + self.noise + self.sigma + self.bonus


class TracedGumbel(TracedSearch):
    """A search with a budget of `simulations`, whose noise comes from `seed`. The other arguments are its base's."""

    def __init__(self, *base: Any, simulations: int, candidates: int, c_scale: float, seed: int) -> None:
        super().__init__(*base)
        moves = len(self.position.legal_actions)
        schedule = halving_schedule(simulations, most_candidates(self.position.game, candidates))
        self.widths = [min(width, moves) for width in schedule]
        self.limit = sum(self.widths)
        self.budget = simulations, candidates
        self.c_scale = c_scale
        #: For each wave so far: those that were left, best first, as they stood.
        self.chosen_by: list[list[Candidate]] = []
        self._seed = seed
        self._candidates = np.empty(self.widths[0], gumbel.CANDIDATE)
        self._waves = np.zeros(moves, int)

    @property
    def sigma_weight(self) -> float:
        """What Q is now multiplied by."""
        most_visits = int(self._tree.edges()["visits"].max())
        return (gumbel.C_VISIT + most_visits) * self.c_scale / value_spread(self._tree.arrays, ROOT)

    def candidates(self) -> list[Candidate]:
        """The root's moves, as they stand now."""
        moves = self.moves()
        tried = [move for move in moves if move.visits]
        priors = [move.prior + gumbel.TINY for move in tried]
        completed_q = float(np.average([move.q for move in tried], weights=priors)) if tried else 0.0
        values = [move.q if move.visits else completed_q for move in moves]
        targets: list[Any] = [None] * len(moves)
        if self.simulations == self.limit:
            policy = np.empty(len(moves))
            gumbel.improve_policy(self._tree.arrays, self._candidates, self.c_scale, policy)
            targets = (policy / policy.sum()).tolist()
        weight = self.sigma_weight
        proofs = self._tree.edges()["proof"].tolist()
        return [
            Candidate(
                action=move.action,
                logit=math.log(move.prior + gumbel.TINY),
                noise=-math.log(gumbel.exponential(self._seed, 0, index)),
                q=values[index],
                sigma=weight * values[index],
                bonus=gumbel.PROOF_BONUS * proofs[index] * self.settings.mate_proofs,
                waves=int(self._waves[index]),
                target=targets[index],
            )
            for index, move in enumerate(moves)
        ]

    async def grow_to(self, simulations: int) -> None:
        await super().grow_to(simulations)
        self._begin_wave_if_due()  # So a round's end shows which moves it keeps.

    async def _search(self, expand: Expand, simulations: int) -> None:
        tree = self._tree
        while tree.visits < simulations:
            self._begin_wave_if_due()
            place = tree.visits - sum(self.widths[: len(self.chosen_by) - 1])
            tree.back_up(await expand(tree.select_below(ROOT, self._candidates["edge"][place : place + 1])))

    def _begin_wave_if_due(self) -> None:
        if self.simulations == sum(self.widths[: len(self.chosen_by)]) < self.limit:
            self._begin_wave()

    def _begin_wave(self) -> None:
        """Draw the candidates or sort those that are left. A width of 0 has the kernel start no simulation."""
        wave, arrays = len(self.chosen_by), self._tree.arrays
        if wave == 0:
            gumbel.draw_candidates(arrays, self._seed, 0, np.empty(len(self._waves)), self._candidates)
        gumbel.visit_best(arrays, self._candidates, 0, self.c_scale)
        left = [each for each in self.candidates() if each.waves == wave]
        self.chosen_by.append(sorted(left, key=lambda each: -each.score))
        self._waves[self._candidates["edge"][: self.widths[wave]]] += 1
