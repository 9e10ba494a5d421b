"""Reviewing a game: what each move gave away, and what was better.

The game is read from its end. So the value of the move that was played is always known, with the benefit of all that
followed it, and only the other moves need a search.
"""

from collections.abc import AsyncIterator
from dataclasses import replace

from azasync.engine.analysis import MoveAnalysis
from azasync.engine.searcher import Searcher, simulations_for
from azasync.games.own.translation import carry_over
from azasync.games.position import Position, moves_made
from azasync.games.reviews import Estimate, MoveReview
from azasync.inference.queue import InferenceQueue
from azasync.nets.net import Net

FAST_NET_SIMULATIONS = 4_000
SECOND_LOOK = 3  # A move is criticised only after this many times the simulations again.


async def review_game(
    end: Position, net: Net, simulations: int | None = None, device: str = "cpu"
) -> AsyncIterator[MoveReview]:
    """Review each move that led to `end`, the last one first. Raises `ConfigError` for a bad number of simulations."""
    simulations = simulations_for_review(net, simulations)
    end = carry_over(end, net.game)
    async with InferenceQueue(net.game, net.evaluator(device)) as queue:
        searcher = Searcher.sized_for((1 + SECOND_LOOK) * simulations, queue, net.play_settings)
        estimate = await _estimate_end(searcher, end, simulations)
        for ply, (before, action) in reversed(list(enumerate(moves_made(end), 1))):
            played = MoveReview(ply, before, action, estimate, [action], estimate)
            if before.game.terminal_value(before.state) is not None:  # The players went on after a draw.
                yield replace(played, best_line=[])
                estimate = Estimate(0.0)
                continue
            review = await _compare_with_other_moves(searcher, played, simulations)
            yield review
            estimate = _before_move(review.best_estimate, before.mover)


def simulations_for_review(net: Net, wanted: int | None) -> int:
    """The simulations that the user asked for, or else the usual number. Raises as `simulations_for` does."""
    is_usual = wanted is None and net.architecture.kind.is_fast
    return FAST_NET_SIMULATIONS if is_usual else simulations_for(net, wanted)


async def _estimate_end(searcher: Searcher, end: Position, simulations: int) -> Estimate:
    """The result of a game that is over. One that was resigned or broken off needs a search."""
    if end.result is not None:
        return Estimate(float(_sign(end.mover) * end.result), 0 if end.result else None)
    await searcher.set_position(end)
    best = await _best_move(searcher, simulations)
    return _before_move(_after_move(best, end.mover), end.mover)


async def _compare_with_other_moves(searcher: Searcher, played: MoveReview, simulations: int) -> MoveReview:
    """`played`, which has its own move as the best, with a better one if there is one."""
    position = played.before
    others = set(position.game.legal_actions(position.state)) - {played.action}
    if not others:
        return played
    await searcher.set_position(position, only=others)
    review = _with_better(played, await _best_move(searcher, simulations))
    if review.judgement:
        review = _with_better(played, await _best_move(searcher, SECOND_LOOK * simulations))
    return review


async def _best_move(searcher: Searcher, simulations: int) -> MoveAnalysis:
    await searcher.think(lambda: True, simulations)
    return searcher.report(1).moves[0]


def _with_better(played: MoveReview, other: MoveAnalysis) -> MoveReview:
    """`played` with `other` as its best move, unless that is no better."""
    mover = played.before.mover
    estimate = _after_move(other, mover)
    if _preference(estimate, mover) <= _preference(played.estimate, mover):
        return played
    return replace(played, best_line=other.line, best_estimate=estimate)


def _preference(estimate: Estimate, mover: int) -> tuple[float, int]:
    """A key that is higher for what the mover likes better: a higher value, a quicker win, or a slower loss."""
    return _sign(mover) * estimate.value, -_sign(mover) * (estimate.mate or 0)


def _after_move(move: MoveAnalysis, mover: int) -> Estimate:
    """The estimate of the position after a searched move. A winner then has one move less to make."""
    value = _sign(mover) * (move.value or 0.0)
    if move.mate is None:
        return Estimate(value)
    return Estimate(value, _sign(mover) * (move.mate - 1 if move.mate > 0 else move.mate))


def _before_move(estimate: Estimate, mover: int) -> Estimate:
    """The estimate of a position, from that of the one after its best move."""
    if estimate.mate is None or _sign(mover) * estimate.value < 0:
        return estimate
    return Estimate(estimate.value, estimate.mate + _sign(mover))


def _sign(mover: int) -> int:
    """What turns a value for the mover into one for the first side, and back."""
    return -1 if mover else 1
