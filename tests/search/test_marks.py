"""A node looks only at its tried moves and its best untried one. That must change nothing, however many it has."""

import numpy as np
import pytest

from azasync.search.kernels.choice import best_edge, highest
from azasync.search.settings import SearchSettings
from tests.helpers import CHESS, rooted_tree

SETTINGS = SearchSettings(c_puct=2.0)


def random_net(state):
    rng = np.random.default_rng(state.view(np.uint64))
    return rng.exponential(size=CHESS.num_actions) ** 3, rng.uniform(-0.5, 0.5)


async def grow(tree, expand, waves):
    for _ in range(waves):
        tree.back_up(await expand(tree.select_leaves(8)))


def check_every_node(tree):
    nodes = tree.arrays.nodes[: tree.arrays.header["node_count"][0]]
    for index, node in enumerate(nodes):
        edges = tree.edges(index)
        q = edges["value_sum"] / np.maximum(edges["visits"], 1)
        scores = q + SETTINGS.c_puct * np.sqrt(node["visits"]) * edges["prior"] / (1 + edges["visits"])
        assert scores[best_edge(tree.arrays, index) - node["first_edge"]] == pytest.approx(scores.max(), abs=1e-5)
        assert not edges["in_flight"].any()
        for edge in edges[edges["child"] > 0]:
            child = nodes[edge["child"]]
            assert (child["parent"], child["last_action"]) == (index, edge["action"])


async def test_the_choice_is_that_of_a_look_at_all_moves_also_after_pruning():
    position = CHESS.parse_position("rnbqkbnr/pppppppp/8/8/Q1Q2Q1Q/8/1Q2Q1Q1/R3K2R w - - 0 1")
    async with rooted_tree(position, SETTINGS, random_net) as (tree, expand):
        await grow(tree, expand, 150)
        assert tree.edges()["visits"][64:].sum() > 100
        check_every_node(tree)
        tree.prune()
        assert (tree.edges()["child"][64:] > 0).any()
        check_every_node(tree)
        await grow(tree, expand, 20)
        best = tree.edges()[np.argmax(tree.edges()["visits"] * (tree.edges()["child"] > 0))]
        assert tree.advance([int(best["action"])], ())
        check_every_node(tree)


def test_the_highest_score_is_the_first_of_equals_and_never_padding():
    scores = np.full(32, -1e30, np.float32)
    scores[:3] = 0.1, 0.5, 0.5
    assert highest(scores, 3) == 1
    scores[:3] = np.nan
    assert 0 <= highest(scores, 3) < 3
