"""The searches of a review.

The game is read from its end. So the value of the move that was played is always known, with the benefit of all that
followed it, and only the other moves need a search. Those searches do not depend on each other, so threads share them.
"""

import asyncio
from collections.abc import AsyncIterator, Collection
from dataclasses import replace
from typing import Any

from azasync.engine.analysis import MoveAnalysis
from azasync.engine.pawn_scale import pawn_scale
from azasync.engine.searcher import TreeSearcher, simulations_for, usable_threads
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.games.own.translation import carry_over
from azasync.games.position import Position, moves_made
from azasync.inference.queue import DirectQueue
from azasync.nets.net import Net
from azasync.review.judgements import SHOWN_PLIES, Estimate, MoveReview

FAST_NET_SIMULATIONS = 4_000
LOOKS = (1, 3, 4)  # The simulations that each look at a move adds, in budgets. Most moves need only the first.

Outlook = tuple[Estimate, list[int]]  # The estimate of a position, and the best play from there.


class _Analyst:
    """A searcher with a thread of its own."""

    def __init__(self, net: Net, device: str, simulations: int) -> None:
        # No mate in two may slip by.
        settings = net.play_settings.model_copy(update={"mate_check_after": simulations // 2})
        queue = DirectQueue(net.game, net.evaluator(device))
        self._searcher = TreeSearcher.sized_for(sum(LOOKS) * simulations, queue, settings)
        self._searcher.use_threads(net, device, 1)
        self._is_wanted = True

    async def best_move(self, simulations: int, position: Position | None, only: Collection[int] = ()) -> MoveAnalysis:
        """Without `position`, the last search goes on."""

        async def search() -> MoveAnalysis:
            if position:
                await self._searcher.set_position(position, only=only)
            await self._searcher.think(lambda: self._is_wanted, simulations)
            return self._searcher.report(1).moves[0]

        try:
            return await asyncio.to_thread(lambda: asyncio.run(search()))
        except asyncio.CancelledError:
            self._is_wanted = False
            raise


async def review_game(
    end: Position, net: Net, simulations: int | None = None, device: str = "cpu", threads: int = 1
) -> AsyncIterator[MoveReview]:
    """Review each move that led to `end`, the last one first. Raises `ConfigError` for a bad number of simulations."""
    check_reviewable(net.game)
    budget = simulations_for_review(net, simulations)
    end = carry_over(end, net.game)
    scale = await pawn_scale(net, device)
    analysts = [_Analyst(net, device, budget) for _ in range(usable_threads(net, device, threads))]
    moves = moves_made(end)
    reviews = [asyncio.Future[MoveReview]() for _ in moves]
    outlooks = [asyncio.Future[Outlook]() for _ in range(len(moves) + 1)]  # Before each move, and at the end.
    outlooks[-1].set_result(await _outlook_at_end(analysts[0], end, budget))
    waiting = reversed(range(len(moves)))

    async def work(analyst: _Analyst) -> None:
        for index in waiting:
            before, action = moves[index]
            is_drawn = before.game.terminal_value(before.state) is not None  # And the players went on.
            others = set() if is_drawn else set(before.game.legal_actions(before.state)) - {action}
            rivals = [await analyst.best_move(LOOKS[0] * budget, before, others)] if others else []
            estimate, refutation = await outlooks[index + 1]
            line = [] if is_drawn else [action, *refutation][:SHOWN_PLIES] if scale else [action]
            played = MoveReview(index + 1, before, action, estimate, line, estimate, refutation, scale)
            if rivals and _with_better(played, rivals[0]).judgement:  # An error gets a second look.
                rivals.append(await analyst.best_move(LOOKS[1] * budget, None))
            review = _with_better(played, rivals[-1]) if rivals else played
            outlooks[index].set_result(_outlook(review))  # The move before need not wait for a third look.
            if review.is_doubtful:
                review = await _recheck_small_error(played, rivals, analyst, budget) or review
            reviews[index].set_result(review)

    tasks = [asyncio.create_task(work(analyst)) for analyst in analysts]
    all_work: asyncio.Future[Any] = asyncio.gather(*tasks)
    try:
        for review in reversed(reviews):
            await asyncio.wait([review, all_work], return_when=asyncio.FIRST_COMPLETED)
            if not review.done():
                await all_work  # It has failed.
            yield review.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(all_work, *tasks, return_exceptions=True)


def check_reviewable(game: Game) -> None:
    """Raise `ConfigError` for a game with scores or chance, whose moves a review cannot judge by winning chances."""
    if not game.traits.is_provable:
        raise ConfigError("a review needs a game without scores or chance: analyse its positions one by one")


def simulations_for_review(net: Net, wanted: int | None) -> int:
    """The simulations that the user asked for, or else the usual number. Raises as `simulations_for` does."""
    is_usual = wanted is None and net.architecture.kind.is_fast
    return FAST_NET_SIMULATIONS if is_usual else simulations_for(net, wanted)


async def _recheck_small_error(
    played: MoveReview, rivals: list[MoveAnalysis], analyst: _Analyst, budget: int
) -> MoveReview | None:
    """A review that finds no fault with a move that seems a small error, or None if the error stands.

    `rivals` are the best other moves of `analyst`'s two looks so far, and it takes a third. The error stands only if
    the move also does worse than its rival in a search of its own, at each look.
    """
    rivals = [*rivals, await analyst.best_move(LOOKS[2] * budget, None)]
    for look, rival in enumerate(rivals):
        own = await analyst.best_move(LOOKS[look] * budget, None if look else played.before, {played.action})
        estimate = _after_move(own, played.before.mover)
        searched = _with_better(replace(played, estimate=estimate, best_estimate=estimate), rival)
        if not searched.judgement:
            return searched
    return None


async def _outlook_at_end(analyst: _Analyst, end: Position, simulations: int) -> Outlook:
    """The result of a game that is over. One that was resigned or broken off needs a search."""
    if end.result is not None:
        return Estimate(float(_sign(end.mover) * end.result), 0 if end.result else None), []
    best = await analyst.best_move(simulations, end)
    return _before_move(_after_move(best, end.mover), end.mover), best.line


def _outlook(review: MoveReview) -> Outlook:
    """That of the position before a reviewed move."""
    if not review.best_line:
        return Estimate(0.0), []
    return _before_move(review.best_estimate, review.before.mover), review.best_line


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
