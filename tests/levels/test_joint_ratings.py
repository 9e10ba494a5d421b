"""The fit behind the levels' ratings."""

from itertools import pairwise

import pytest

from azasync import Score
from bin.bench.engine.joint_ratings import Result, fit_ratings

TRUE = {"weak": 1000, "middling": 1200, "strong": 1500}
ANCHORS = {"low": 1100, "high": 1400}


def expected_score(lead, games=10_000):
    wins = round(games / (1 + 10 ** (-lead / 400)))
    return Score(wins, 0, games - wins)


def test_it_finds_the_ratings_and_the_stretch_that_made_the_results():
    results = [Result(a, b, expected_score(1.5 * (TRUE[a] - TRUE[b]))) for b, a in pairwise(TRUE)]
    results += [Result(a, b, expected_score(TRUE[a] - ANCHORS[b])) for a in ("middling", "strong") for b in ANCHORS]
    ratings, stretch = fit_ratings(results, ANCHORS)
    assert {name: ratings[name].elo for name in TRUE} == pytest.approx(TRUE, abs=3)
    assert stretch == pytest.approx(1.5, abs=0.02)
    assert all(rating.low < rating.elo - 100 for rating in ratings.values())  # The anchors' own error stays.


def test_a_clear_match_between_two_levels_outweighs_their_close_scores_against_others():
    results = [Result("best", "expert", Score(28, 2, 0)), Result("expert", "skill 7", Score(35, 9, 20))]
    results.append(Result("best", "skill 10", Score(6, 3, 21)))
    ratings, _ = fit_ratings(results, {"skill 7": 2500, "skill 10": 2788})
    assert ratings["best"].elo > ratings["expert"].elo + 150
