import os
import subprocess
import sys

import numpy as np
import pytest
from othello import Othello

from azasync import Position, search_position, textbook_search
from azasync.search.kernels.arrays import ROOT
from azasync.search.puct import PuctSelfPlay, puct_search
from azasync.search.settings import SearchSettings
from tests.helpers import CHESS, CONNECT4, TICTACTOE, arbitrary, rooted_tree


async def test_choices_worked_by_hand():
    """The root's priors are 0.5, 0.3 and 0.2, and its moves turn out to be worth -0.5, 0.2 and 0.

    With c = 1, a move scores Q + prior * sqrt(N) / (1 + visits), where N counts the root's own evaluation:
        N = 1:   0.500,  0.300,  0.200 -> the first
        N = 2:  -0.146,  0.424,  0.283 -> the second
        N = 3:  -0.067,  0.460,  0.346 -> the second
        N = 4:   0.000,  0.400,  0.400 -> a tie, were it not that the second's value falls to 0.1: the third
    """

    def eval_fn(state):
        marks = np.flatnonzero(state).tolist()
        values = {(0,): 0.5, (1,): -0.2}  # For the side that moves next.
        return [0.5, 0.3, 0.2, 0, 0, 0, 0, 0, 0] if not marks else [1] * 9, values.get(tuple(marks), 0.0)

    visits = []
    async with rooted_tree(Position.start(TICTACTOE), SearchSettings(c_puct=1), eval_fn) as (tree, expand):
        for simulations in range(1, 5):
            await puct_search(tree, expand, simulations)
            visits.append(tree.edges()["visits"][:3].tolist())
    assert visits == [[1, 0, 0], [1, 1, 0], [1, 2, 0], [1, 2, 1]]
    assert tree.edges()["value_sum"][:3] == pytest.approx([-0.5, 0.2, 0])


def assert_same_tree(tree, node, reference):
    edges = tree.edges(node)
    assert edges["action"].tolist() == list(reference.children)
    for edge, child in zip(edges, reference.children.values(), strict=True):
        assert (edge.visits, edge.value_sum) == (child.visits, pytest.approx(child.value_sum))
        assert (edge.child > ROOT) == bool(child.children)
        if child.children:
            assert_same_tree(tree, edge.child, child)


@pytest.mark.parametrize(
    "position",
    [
        Position.start(TICTACTOE),
        TICTACTOE.parse_position("1253"),
        CONNECT4.parse_position("44332"),
        CHESS.parse_position("startpos moves f3 e5 g4"),
        Position.start(Othello()).play_randomly(27, np.random.default_rng(0)),
    ],
    ids=lambda position: position.game.name,
)
async def test_the_tree_equals_the_textbook_one(position):
    eval_fn = arbitrary(position.game)
    async with rooted_tree(position, SearchSettings(), eval_fn) as (tree, expand):
        await puct_search(tree, expand, 200)
    assert tree.edges()["visits"].sum() == tree.visits == 200
    assert_same_tree(tree, ROOT, textbook_search(position.game, position.state, eval_fn, 200))


def test_the_public_search_with_a_function_equals_the_textbook_one():
    position, eval_fn = TICTACTOE.parse_position("5"), arbitrary(TICTACTOE)
    reference = textbook_search(TICTACTOE, position.state, eval_fn, 150)
    found = {move.action: move.visits for move in search_position(position, eval_fn, 150).moves}
    assert found == {action: child.visits for action, child in reference.children.items()}


def test_a_long_search_with_a_function_still_equals_the_textbook_one():
    def eval_fn(state):  # PUCT never tries the last cell here, and a check for mates would.
        return [1] * 8 + [1e-12], 0.0

    position = TICTACTOE.parse_position("5146")
    reference = textbook_search(TICTACTOE, position.state, eval_fn, 20_500)
    found = {move.action: move.visits for move in search_position(position, eval_fn, 20_500).moves}
    assert found == {action: child.visits for action, child in reference.children.items()}


def test_search_runs_as_plain_python_for_a_debugger():
    script = """
import azasync, types
from azasync.search.kernels.choice import best_edge
assert isinstance(best_edge, types.FunctionType)
for name, text in [("tictactoe", "1425"), ("connect4", "121212"), ("chess", "7k/8/6K1/8/8/8/8/R7 w")]:
    game = azasync.load_game(name)
    found = azasync.search_position(game.parse_position(text), lambda _: ([1] * game.num_actions, 0), 60)
    print(game.parse_position(text).names([found.best.action])[0])
"""
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-W", "error", "-c", script], env=environment, text=True)
    assert printed.split() == ["3", "1", "a1a8"]


@pytest.mark.parametrize(("ply", "varies"), [(5, True), (6, False)])
async def test_moves_are_drawn_only_before_the_temperature_threshold(ply, varies):
    search, actions = PuctSelfPlay(30, 1.0, 0.0, 6, False, np.random.default_rng(0)), set()
    for _ in range(8):
        async with rooted_tree(Position.start(TICTACTOE), SearchSettings()) as (tree, expand):
            choice = await search.choose(tree, expand, ply)
        assert choice.policy == pytest.approx(tree.edges()["visits"] / 30)
        actions.add(choice.played)
    assert (len(actions) > 1) == varies
