import gc
import math
from unittest.mock import AsyncMock, Mock

import pytest

from azasync.engine.analysis import MoveAnalysis
from azasync.games.chess.pawns import LICHESS
from azasync.review.judgements import Estimate, MoveReview
from azasync.review.reasons import reason_for
from azasync.review.search import FAST_NET_SIMULATIONS, _recheck_small_error, review_game
from azasync.review.summary import GradedMove, PlayerSummary, summaries_of
from azasync.search.tree import Tree
from tests.helpers import CHESS, TICTACTOE, frozen_net


async def reviews_of(game, text, threads=1, simulations=200):
    end = game.parse_position(text)
    reviews = review_game(end, frozen_net(game), simulations, threads=threads)
    return [review async for review in reviews][::-1]


def best_move(review):
    return review.before.names(review.best_line[:1], for_people=True)[0]


@pytest.mark.parametrize(("moves", "winner"), [("f3 e5 g4 Qh4#", -1), ("e4 f6 d4 g5 Qh5#", 1)])
async def test_values_and_mates_are_for_the_first_side(moves, winner):
    *_, blunder, mate = await reviews_of(CHESS, f"startpos moves {moves}")
    assert (blunder.judgement, blunder.estimate) == ("blunder", Estimate(winner, winner))
    assert (mate.judgement, mate.estimate, mate.best_line) == (None, Estimate(winner, 0), [mate.action])


async def test_a_queen_that_is_left_hanging_and_not_taken_is_a_blunder_of_each_side():
    reviews = await reviews_of(CHESS, "startpos moves e4 e5 Nf3 Qh4 Nc3", simulations=FAST_NET_SIMULATIONS)
    assert [review.judgement for review in reviews[3:]] == ["blunder", "blunder"]
    assert best_move(reviews[4]) == "Nxh4" and reviews[4].best_estimate == reviews[3].estimate
    summaries = summaries_of(reviews)
    assert [(summary.moves, summary.judgements["blunder"]) for summary in summaries] == [(3, 1), (2, 1)]


async def test_a_missed_mate_is_marked_even_in_a_won_game_and_so_is_a_stalemate():
    slower, _, mate = await reviews_of(CHESS, "7k/8/6K1/8/8/8/8/R7 w moves Rb1 Kg8 Rb8#")
    assert (slower.judgement, slower.estimate.mate, best_move(slower), mate.judgement) == (
        "inaccuracy",
        1,
        "Ra8#",
        None,
    )
    assert reason_for(slower) == "misses mate in 1"
    (stalemate,) = await reviews_of(CHESS, "7k/8/6K1/8/8/8/8/5Q2 w moves Qf7")
    assert (stalemate.judgement, stalemate.estimate) == ("blunder", Estimate(0))


async def test_a_game_goes_on_past_draws_that_nobody_claimed():
    reviews = await reviews_of(CHESS, "startpos moves " + "Nf3 Nf6 Ng1 Ng8 " * 3 + "f3 e5 g4 Qh4#")
    assert all(review.best_line for review in reviews) and reviews[-2].judgement == "blunder"
    reviews = await reviews_of(CHESS, "7k/8/8/8/8/8/8/KB6 w moves Bc2 Kg8")
    assert [(review.best_line, review.loss) for review in reviews] == [([], 0)] * 2


async def test_any_game_can_be_reviewed():
    reviews = await reviews_of(TICTACTOE, "15243")
    assert (reviews[3].judgement, best_move(reviews[3])) == ("blunder", "3")
    assert reason_for(reviews[3]) == "allows a win in 1"
    slow_win = (await reviews_of(TICTACTOE, "12534"))[-1]  # Cell 9 wins at once, and 4 a move later.
    assert (slow_win.judgement, reason_for(slow_win)) == ("inaccuracy", "misses a win in 1")


async def test_a_dropped_knight_is_marked_with_its_reason_whatever_the_threads():
    moves = "startpos moves e4 e5 Nf3 Nc6 Nxe5 Nxe5 d4 Nc6"
    alone, together = [await reviews_of(CHESS, moves, threads, FAST_NET_SIMULATIONS) for threads in (1, 2)]
    assert alone[4].judgement in ("mistake", "blunder") and reason_for(alone[4]) == "loses a knight to Nxe5"
    assert [review.estimate for review in alone] == [review.estimate for review in together]


def test_accuracy_follows_lichess():
    moves = [GradedMove(0, 0, loss, None, False, weight) for loss, weight in [(0, 1), (20, 3)]]
    assert [move.accuracy for move in moves] == pytest.approx([100, 41.02], abs=0.01)
    assert PlayerSummary.of(moves).accuracy == pytest.approx((55.76 + 58.17) / 2, abs=0.01)


async def test_a_review_frees_its_trees_without_waiting_for_the_garbage_collector(request):
    def trees():
        return sum(type(each) is Tree for each in gc.get_objects())

    gc.disable()
    request.addfinalizer(gc.enable)
    before, end = trees(), CHESS.parse_position("startpos moves e4 e5 Qh5 Ke7")
    for _ in range(3):
        assert len([review async for review in review_game(end, frozen_net(CHESS), 100)]) == 4
    assert trees() <= before + 1  # A thread may still hold its last job.


@pytest.mark.parametrize(
    ("best", "played", "missed", "allowed"),
    [
        (0, 1, 1, None),
        (1, 2, None, None),
        (1, 5, 2, None),
        (1, None, 2, None),
        (3, None, None, None),
        (None, -3, None, 3),
        (-5, -2, None, None),
        (-2, -1, None, 1),
        (-1, -1, None, None),
    ],
)
def test_which_mates_are_marked(best, played, missed, allowed):
    def estimate(mate):  # Of the position after White's move.
        return Estimate(0.0) if mate is None else Estimate(math.copysign(1, mate), mate)

    review = MoveReview(1, CHESS.parse_position(""), 0, estimate(played), [1], estimate(best), [], LICHESS)
    assert (review.missed_mate, review.allowed_mate) == (missed, allowed)


@pytest.mark.parametrize(("own_values", "value"), [([0, 0, 0], None), ([0, 0, 0.1], 0.1), ([0.2], 0.2)])
async def test_a_small_error_stands_only_if_every_look_finds_it(own_values, value):
    rival = MoveAnalysis(1, 0.5, 1, 0.14, None, [1])
    own = [MoveAnalysis(0, 0.5, 1, value, None, [0]) for value in own_values]
    analyst = Mock(best_move=AsyncMock(side_effect=[rival, *own]))
    played = MoveReview(1, CHESS.parse_position(""), 0, Estimate(0.0), [0], Estimate(0.0), [], LICHESS)
    review = await _recheck_small_error(played, [rival, rival], analyst, 100)
    assert review is None if value is None else (review.judgement, review.estimate.value) == (None, value)
