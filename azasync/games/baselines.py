"""Conventional players to measure against. Their evaluations are set by hand, and training never sees them."""

from collections.abc import Sequence

import numpy as np


def pick_best(actions: Sequence[int], scores: Sequence[float], rng: np.random.Generator) -> int:
    """One of the actions with the highest score, at random."""
    return int(rng.choice([action for action, score in zip(actions, scores, strict=True) if score == max(scores)]))
