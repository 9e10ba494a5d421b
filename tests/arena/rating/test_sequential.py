import numpy as np
import pytest

from azasync.arena.rating.sequential import BOUND, log_likelihood_ratio
from azasync.arena.score import expected_score


def test_the_evidence_worked_by_hand():
    # 190.85 Elo is a score of 3/4. With the two sweeps added, the variance of these is 1/8.
    assert log_likelihood_ratio([1, 0.5, 0.5, 0.5, 0.5, 0.5, 0, 1, 0.5, 0], 190.85) == pytest.approx(-2.5, abs=0.01)
    assert log_likelihood_ratio([], 20) == 0


@pytest.mark.parametrize(("true_gain", "least", "most"), [(0, 0, 0.07), (50, 0.93, 1)])
def test_wrong_verdicts_are_as_rare_as_promised(true_gain, least, most):
    rng, passes = np.random.default_rng(0), 0
    for _ in range(300):
        pairs = []
        while abs(evidence := log_likelihood_ratio(pairs, 50)) < BOUND:
            pairs += list(rng.binomial(2, expected_score(true_gain), 20) / 2)
        passes += evidence > 0
    assert least <= passes / 300 <= most
