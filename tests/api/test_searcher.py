"""Searching from Python: many positions at once, and inside the caller's event loop."""

import asyncio

import numpy as np
import pytest

import azasync
from azasync import AzasyncError, Position, Searcher
from azasync.engine import pool
from azasync.engine import searcher as searcher_module
from azasync.nets.sparse.evaluator import SparseEvaluator
from tests.helpers import CHESS, ROOT, TICTACTOE

NET = azasync.load_net(ROOT / "tests/fixtures/format-3/chess-long")
RNG = np.random.default_rng(0)
MATED = CHESS.parse_position("startpos moves f3 e5 g4 Qh4")
POSITIONS = [*(Position.start(CHESS).play_randomly(plies, RNG) for plies in range(0, 100, 5)), MATED]


@pytest.fixture
def batch_sizes(monkeypatch):
    """The searches then go through the queue, as they do with any other kind of net."""
    for module in pool, searcher_module:
        monkeypatch.setattr(module, "compiled_features", lambda *_: None)
    monkeypatch.setattr("azasync.api.search._idle_pools", {})
    sizes, evaluate = [], SparseEvaluator.evaluate
    monkeypatch.setattr(SparseEvaluator, "evaluate", lambda self, b: sizes.append(len(b.rows)) or evaluate(self, b))
    return sizes


async def test_searches_that_share_batches_and_trees_give_what_each_gives_alone(monkeypatch, batch_sizes):
    monkeypatch.setattr(pool, "MOST_SEARCHES", 8)
    alone = [azasync.search_position(position, NET, 30) for position in POSITIONS]
    assert max(batch_sizes) == 1
    assert azasync.search_positions(POSITIONS, NET, 30) == alone and max(batch_sizes) == 8
    async with Searcher(NET) as searcher:
        assert await asyncio.gather(*(searcher.search(position, 30) for position in POSITIONS)) == alone


def test_a_compiled_search_equals_one_through_the_queue(request):
    compiled = azasync.search_positions(POSITIONS, NET, 300)
    sizes = request.getfixturevalue("batch_sizes")
    assert azasync.search_positions(POSITIONS, NET, 300) == compiled and max(sizes) > 20


def test_large_searches_wait_for_each_others_memory(monkeypatch, batch_sizes):
    monkeypatch.setattr(pool, "MOST_SIMULATIONS", 60)
    assert len(azasync.search_positions(POSITIONS, NET, 30)) == len(POSITIONS) and max(batch_sizes) == 2


@pytest.mark.parametrize("has_queue", [False, True])
async def test_a_cancelled_search_disturbs_no_other(request, has_queue):
    if has_queue:
        request.getfixturevalue("batch_sizes")
    async with Searcher(NET) as searcher:
        endless = asyncio.create_task(searcher.search(POSITIONS[0], 500_000))
        other = asyncio.create_task(searcher.search(POSITIONS[1], 3_000))
        for _ in range(5):
            await asyncio.sleep(0)
        assert not other.done() and endless.cancel()
        assert (
            await other
            == await searcher.search(POSITIONS[1], 3_000)
            == azasync.search_position(POSITIONS[1], NET, 3_000)
        )
        assert endless.cancelled()


async def test_a_kept_tree_goes_on_after_a_move_and_not_in_another_game():
    async with Searcher(NET) as searcher:
        first = await searcher.search(POSITIONS[0], 200, keep_tree=True)
        second = await searcher.search(POSITIONS[0].play(first.best.action), 200, keep_tree=True)
        assert second.simulations == 200 + first.best.visits - 1 > 200
        assert (await searcher.search(POSITIONS[5], 200, keep_tree=True)).simulations == 200


async def test_it_refuses_to_search_outside_its_block_and_a_position_of_another_game():
    with pytest.raises(AzasyncError, match="async with"):
        await Searcher(NET).search(POSITIONS[0])
    async with Searcher(NET) as searcher:
        with pytest.raises(AzasyncError, match="the net plays chess"):
            await searcher.search(Position.start(TICTACTOE))


def test_an_evaluation_is_what_a_search_starts_from():
    analyses = azasync.search_positions(POSITIONS, NET, 1)
    for evaluation, analysis in zip(azasync.evaluate_positions(POSITIONS, NET), analyses, strict=True):
        assert evaluation.value == analysis.net_value
        assert evaluation.priors == pytest.approx({move.action: move.prior for move in analysis.moves})
    assert azasync.evaluate_positions([], NET) == azasync.search_positions([], NET) == []
