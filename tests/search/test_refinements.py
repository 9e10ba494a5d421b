"""What the search for play adds to the paper's, each on a tree that is small enough to work by hand."""

import numpy as np
import pytest
import torch

from azasync import Position, search_position
from azasync.search.kernels.arrays import ROOT
from azasync.search.kernels.choice import best_edge
from azasync.search.kernels.history import RATE
from azasync.search.settings import SearchSettings
from tests.helpers import CHESS, TICTACTOE, frozen_net, rooted_tree

START = Position.start(TICTACTOE)


def judging(values, priors=(1,) * 9):
    """A net that gives `values` by the cells that are marked, for the side that moves next, and otherwise 0."""
    return lambda state: (priors, values.get(tuple(np.flatnonzero(state).tolist()), 0.0))


async def visit(tree, expand, *moves, node=ROOT):
    for move in moves:
        tree.back_up(await expand(tree.select_below(node, np.array([move]))))


def set_root_moves(tree, visits, values):
    edges, root = tree.edges()[: len(visits)], tree.arrays.nodes[ROOT]
    edges["visits"], edges["value_sum"] = visits, np.multiply(visits, values)
    root.visits, root.value_sum = 1 + sum(visits), edges["value_sum"].sum()
    root.tried_marks = 2 ** len(visits) - 1


@pytest.mark.parametrize(("margin", "best"), [(None, 0), (0.8, 1), (5, 0)])
async def test_the_best_move_is_surely_worth_most_among_those_that_are_well_visited(margin, best):
    async with rooted_tree(START, SearchSettings(value_margin=margin)) as (tree, _):
        set_root_moves(tree, visits=[400, 100, 49], values=[0.1, 0.2, 0.9])
        assert tree.ranking()[:3].tolist() == [best, 1 - best, 2]
        assert tree.agreement() == [400, 100][best] / 549


async def test_a_reply_that_did_well_gets_a_higher_prior_elsewhere_until_the_next_search():
    async with rooted_tree(START, SearchSettings(history_weight=10), judging({(0, 8): -0.9})) as (tree, expand):
        await visit(tree, expand, 0)
        await visit(tree, expand, 7, node=int(tree.edges()["child"][0]))  # The last cell.
        await visit(tree, expand, 1)
        priors = tree.edges(int(tree.edges()["child"][1]))["prior"]
        assert priors[-1] / priors[0] == pytest.approx(np.exp(10 * RATE * 0.9), rel=1e-4)
        tree.set_root(await expand(tree.select_below(ROOT, np.array([2]))))
        assert not tree.arrays.history.any()


@pytest.mark.parametrize("value", [-0.5, 0.5])
async def test_the_side_that_is_ahead_has_flatter_priors(value):
    net = judging({(): value}, priors=[4] + [1] * 8)
    async with rooted_tree(START, SearchSettings(temperature_slope=0.4), net) as (tree, _):
        priors = tree.edges()["prior"]
        assert priors[0] / priors[1] == pytest.approx(4 ** (1 / (1 + 0.4 * value)), rel=1e-4)


@pytest.mark.parametrize(("reduction", "chosen"), [(0, 1), (0.3, 0)])
async def test_an_untried_move_is_worth_less_once_the_likely_ones_are_tried(reduction, chosen):
    settings = SearchSettings(c_puct=0.1, first_play_is_parent=True, first_play_reduction=0)
    settings = settings.model_copy(update={"tried_prior_reduction": reduction})
    async with rooted_tree(START, settings, judging({(0,): 0.2}, priors=[8] + [1] * 8)) as (tree, expand):
        await visit(tree, expand, 0)
        assert (tree.arrays.nodes[ROOT].tried_prior, best_edge(tree.arrays, ROOT)) == (pytest.approx(0.5), chosen)


@pytest.mark.parametrize(
    ("changes", "spread", "explores"),
    [
        ({}, 0.6, False),
        ({"c_puct_growth": 1}, 0.6, True),
        ({"variance_weight": 1}, 0.6, True),
        ({"variance_weight": 1}, 0.2, False),
    ],
)
async def test_exploration_grows_with_the_visits_and_with_their_spread(changes, spread, explores):
    """The second move is 0.3 worse. With c = 1, exploration adds 1/6 to it, and nearly nothing to the first."""
    async with rooted_tree(START, SearchSettings(c_puct=1, **changes)) as (tree, _):
        set_root_moves(tree, visits=[810, 19, *[10] * 7], values=[0.3, 0, *[-1] * 7])
        tree.arrays.nodes[ROOT].squared_errors = 900 * spread**2
        assert best_edge(tree.arrays, ROOT) == explores


@pytest.mark.parametrize(
    ("after", "root_visits", "replies", "chosen"),
    [(800, 904, 8, 2), (800, 904, 1, 3), (800, 905, 8, 0), (904, 904, 8, 0)],
    ids=["varied results", "few replies", "not their turn", "too short a search"],
)
async def test_a_long_search_gives_every_eighth_simulation_to_a_sharp_move(after, root_visits, replies, chosen):
    """All but move 0 look lost. Move 2's results have twice the variance of the others', and move 3 has `replies`."""
    async with rooted_tree(START, SearchSettings(root_share=1 / 8, sharp_share_after=after)) as (tree, expand):
        await visit(tree, expand, *range(9))
        set_root_moves(tree, visits=[root_visits - 161, *[20] * 8], values=[1, *[-1] * 8])
        children = tree.arrays.nodes[1:10]
        children["visits"], children["squared_errors"] = 20, 2
        children["squared_errors"][2], children["edge_count"][3] = 4, replies
        tree.select_leaves(1)
        assert np.flatnonzero(tree.edges()["in_flight"]).tolist() == [chosen]


def test_an_analysis_gives_the_priors_of_the_net_itself():
    net = frozen_net(CHESS)
    position = net.game.parse_position("r3k3/8/8/1N6/8/8/PP6/7K w - - 0 1")
    planes = torch.from_numpy(net.game.encode(position.state)[None])
    priors = net.to_module()(planes)[0][0, position.legal_actions].softmax(0).tolist()
    reported = {move.action: move.prior for move in search_position(position, net, simulations=50).moves}
    assert reported == pytest.approx(dict(zip(position.legal_actions, priors, strict=True)), abs=2e-3)
