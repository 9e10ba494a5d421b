import pytest

from azasync import load_net
from azasync.engine.searcher import Searcher
from azasync.inference.queue import InferenceQueue
from azasync.search.kernels.arrays import ROOT
from tests.helpers import CHESS


@pytest.mark.parametrize("megabytes", [2, 64])
async def test_threads_leave_a_tree_whose_counts_add_up(monkeypatch, megabytes):
    monkeypatch.setattr("azasync.engine.searcher.usable_cores", lambda: 3)
    net = load_net("bundled", "chess")
    async with InferenceQueue(CHESS, net.evaluator()) as queue:
        searcher = Searcher(queue, net.play_settings, megabytes << 20)
        searcher.use_threads(net, "cpu", 3)
        analysis = await searcher.analyse(CHESS.parse_position("startpos moves e4 e5 Nf3 Qg5"), 15_000)
    tree = searcher.tree
    assert (
        analysis.simulations == 15_000 and CHESS.action_name(tree.arrays.states[ROOT], analysis.best.action) == "f3g5"
    )
    for node in range(tree.arrays.header[0].node_count):
        edges = tree.edges(node)
        assert tree.arrays.nodes[node].visits == 1 + edges["visits"].sum() and not edges["in_flight"].any()
