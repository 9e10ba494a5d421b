import dataclasses

import numpy as np
import pytest

from azasync import Position, Score
from azasync.arena.match import Match
from azasync.arena.players.player import SimplePlayer
from azasync.arena.rating.sequential import SequentialTest
from azasync.arena.score import fit_rating
from tests.helpers import CONNECT4


async def leftmost(position, rng):
    return position.legal_actions[0]


def score_of_pairs(pairs):
    return Score.of([result for pair in pairs for result in pair], pairs)


def test_ratings_worked_by_hand():
    assert Score(75, 0, 25).rating == pytest.approx((190.8, 112.9, 268.8), abs=0.5)  # Wilson: 65.7% to 82.5%.
    assert Score(50, 50, 0).rating.low > Score(75, 0, 25).rating.low
    assert Score(0, 100, 0).rating == pytest.approx((0, -13, 13), abs=1)
    for extreme in (Score(20, 0, 0), Score(0, 0, 20), Score(1, 0, 0), Score(0, 1, 0), Score(0, 1, 30)):
        assert extreme.rating.low < extreme.rating.elo < extreme.rating.high


def test_intervals_cover_the_truth_nineteen_times_in_twenty():
    rng = np.random.default_rng(0)
    for chances, truth in [((0.4, 0.2, 0.4), 0), ((0.6, 0.3, 0.1), 190.8), ((0.2, 0.7, 0.1), 34.9)]:
        ratings = [Score(*rng.multinomial(60, chances).tolist()).rating for _ in range(1000)]
        assert 0.93 < np.mean([rating.low <= truth <= rating.high for rating in ratings]) < 0.98


def test_one_rating_from_several_levels():
    rating = fit_rating({1500: Score(76, 0, 24), 1900: Score(24, 0, 76)})
    assert rating == pytest.approx((1700, 1643, 1757), abs=3)


async def test_repeated_games_do_not_narrow_the_interval():
    player = SimplePlayer("leftmost", leftmost)
    twice, often = [await Match(player, player, [Position.start(CONNECT4)], games).play() for games in (2, 100)]
    assert (twice, often) == (Score(1, 0, 1), Score(50, 0, 50))
    assert often.rating == pytest.approx(twice.rating) and often.rating.high > 300
    assert fit_rating({1500: often}) == fit_rating({1500: twice})


async def test_openings_that_lead_to_one_game_are_one_piece_of_evidence():
    player = SimplePlayer("leftmost", leftmost)
    openings = [CONNECT4.parse_position("1" * plies) for plies in range(6)]
    tests = [SequentialTest(Match(player, player, openings, games), 50) for games in (2, 12)]
    for test in tests:
        await test.play(lambda *_: None)
    assert tests[1].score.games == 12 and tests[1].evidence == tests[0].evidence < 0


def test_the_two_games_of_an_opening_are_one_sample():
    decided_by_the_opening = score_of_pairs([(1, -1)] * 50)
    decided_together = score_of_pairs([(1, 1), (-1, -1)] * 25)
    assert decided_by_the_opening == decided_together == Score(50, 0, 50)
    assert dataclasses.astuple(decided_together) == (50, 0, 50)
    assert decided_by_the_opening.rating.high < 20 < Score(50, 0, 50).rating.high
    assert decided_together.rating.high == pytest.approx(Score(25, 0, 25).rating.high, rel=0.03)
    assert (decided_together + Score()).rating == decided_together.rating


def test_intervals_cover_the_truth_when_an_opening_suits_one_player():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(500):
        chances = rng.choice([0.1, 0.9], (40, 1))
        rating = score_of_pairs(np.where(rng.random((40, 2)) < chances, 1, -1).tolist()).rating
        covered.append(rating.low <= 0 <= rating.high)
    assert 0.92 < np.mean(covered) < 0.98
