import asyncio

import pytest

from azasync.engine.searcher import TreeSearcher
from azasync.engine.threads import ALONE_UNTIL
from azasync.inference.queue import DirectQueue, InferenceQueue
from azasync.search.kernels.arrays import ROOT
from azasync.support.instructions.spin_lock import REQUESTS, TURNS
from tests.helpers import CHESS, CONNECT4, frozen_net, wait_until


@pytest.mark.parametrize("megabytes", [2, 64])
async def test_threads_leave_a_tree_whose_counts_add_up(monkeypatch, megabytes):
    monkeypatch.setattr("azasync.engine.searcher.usable_cores", lambda: 3)
    net = frozen_net(CHESS)
    async with InferenceQueue(CHESS, net.evaluator()) as queue:
        searcher = TreeSearcher(queue, net.play_settings, megabytes << 20)
        searcher.use_threads(net, "cpu", 3)
        analysis = await searcher.analyse(CHESS.parse_position("startpos moves e4 e5 Nf3 Qg5"), 15_000)
    tree = searcher.tree
    assert (
        analysis.simulations == 15_000 and CHESS.action_name(tree.arrays.states[ROOT], analysis.best.action) == "f3g5"
    )
    assert_counts_add_up(tree)


def assert_counts_add_up(tree):
    for node in range(tree.arrays.header[0].node_count):
        edges = tree.edges(node)
        assert tree.arrays.nodes[node].visits == 1 + edges["visits"].sum() and not edges["in_flight"].any()


@pytest.mark.parametrize("game", [CHESS, CONNECT4], ids=lambda game: game.name)
async def test_a_search_that_is_cancelled_stops_its_threads_and_can_go_on(monkeypatch, game):
    monkeypatch.setattr("azasync.engine.searcher.usable_cores", lambda: 2)
    net = frozen_net(game)
    async with InferenceQueue(game, net.evaluator()) as queue:
        searcher = TreeSearcher(queue, net.play_settings.model_copy(update={"mate_proofs": False}), 64 << 20)
        searcher.use_threads(net, "cpu", 2)
        await searcher.set_position(game.parse_position(""))
        await searcher.search(ALONE_UNTIL)
        monkeypatch.setattr(queue, "submit", None)  # From here on, the threads do all the work.
        search = asyncio.create_task(searcher.search(10**9))
        await asyncio.sleep(0)
        search.cancel()
        with pytest.raises(asyncio.CancelledError):
            await search
        visits = searcher.tree.visits
        assert_counts_add_up(searcher.tree)
        await searcher.search(500)
    assert searcher.tree.visits == visits + 500 > ALONE_UNTIL + 500


@pytest.mark.parametrize("game", [CHESS, CONNECT4], ids=lambda game: game.name)
async def test_one_compiled_thread_grows_the_same_tree_as_the_loop_in_python(game):
    net = frozen_net(game)
    queue = DirectQueue(game, net.evaluator())
    plain, compiled = (TreeSearcher(queue, net.play_settings, 64 << 20) for _ in range(2))
    compiled.use_threads(net, "cpu", 1)
    for searcher in (plain, compiled):
        await searcher.analyse(game.parse_position(""), ALONE_UNTIL)
    await plain.search(5_000)
    queue.expand = None  # The compiled thread needs no queue.
    await compiled.search(5_000)
    assert compiled.tree.visits == ALONE_UNTIL + 5_000
    assert compiled.tree.edges().tolist() == plain.tree.edges().tolist()


async def test_a_thread_whose_wave_is_empty_lets_a_waiting_one_have_the_tree():
    net = frozen_net(CHESS)
    searcher = TreeSearcher(DirectQueue(CHESS, net.evaluator()), net.play_settings, 2 << 20)
    searcher.use_threads(net, "cpu", 1)
    await searcher.set_position(CHESS.parse_position("7k/8/8/8/8/8/6q1/7K w - - 0 1"))
    searcher.tree.edges()["in_flight"] = 1  # Another thread has the only move's leaf,
    threads = searcher._threads
    threads._lock[REQUESTS] += 1  # and waits to back it up.
    threads._limits[0] = 100, 100, 10_000, 1, 1, 1, False, False
    turns = threads._lock[TURNS]
    search = asyncio.get_running_loop().run_in_executor(None, threads._run, 0, 10)
    wait_until(lambda: threads._lock[TURNS] > turns)
    await asyncio.sleep(0.05)
    turns_meanwhile = threads._lock[TURNS] - turns
    threads._lock[TURNS] += 1
    await search
    assert turns_meanwhile == 1 and threads._lock[TURNS] > turns + 10
