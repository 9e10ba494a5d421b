"""Move orders that reach the same position share its node."""

import numpy as np
import pytest

from azasync import Position
from azasync.baselines.tictactoe_solver import solve
from azasync.search.kernels.arrays import ROOT
from azasync.search.settings import SearchSettings
from tests.helpers import CHESS, TICTACTOE, arbitrary, rooted_tree
from tests.search.test_refinements import judging

MERGING = SearchSettings(transpositions=True, mate_proofs=True)
START = Position.start(TICTACTOE)


def move_of(tree, node, action):
    return int(np.flatnonzero(tree.edges(node)["action"] == action)[0])


async def follow(tree, expand, actions):
    """Add a line to the tree, and return its nodes."""
    line = [ROOT]
    for action in actions:
        move = move_of(tree, line[-1], action)
        if not tree.edges(line[-1])["visits"][move]:
            tree.back_up(await expand(tree.select_below(line[-1], np.array([move]))))
        line.append(tree.enter(line[-1], move))
    return line


async def test_a_second_move_order_takes_over_what_the_first_has_learnt():
    async with rooted_tree(START, MERGING, judging({(0, 4, 8): 0.25, (0, 1, 4, 8): -0.75})) as (tree, expand):
        first = await follow(tree, expand, [0, 4, 8, 1])
        second = await follow(tree, expand, [8, 4, 0])
        assert second[3] == first[3] and second[2] != first[2]
        edge = tree.edges(second[2])[move_of(tree, second[2], 0)]
        assert (edge["visits"], edge["value_sum"]) == (1, -(0.25 + 0.75) / 2)


async def test_two_simulations_in_flight_below_one_node_each_go_back_their_own_way():
    async with rooted_tree(START, MERGING) as (tree, expand):
        lines = [await follow(tree, expand, actions) for actions in ([0, 4, 8], [8, 4, 0])]
        before = tree.edges()["visits"].copy()
        for line, action in zip(lines, (8, 0), strict=True):
            wave = tree.select_below(line[2], np.array([move_of(tree, line[2], action)]))
        assert len(wave) == 2
        tree.back_up(await expand(wave))
        assert (tree.edges()["visits"] - before).tolist() == [1, 0, 0, 0, 0, 0, 0, 0, 1]
        assert not tree.arrays.edges["in_flight"][: tree.arrays.header[0].edge_count].any()


@pytest.mark.parametrize(("clock", "are_merged"), [(0, True), (60, False)])
async def test_positions_whose_long_clocks_differ_stay_apart(clock, are_merged):
    start = CHESS.parse_position(f"4k3/8/8/8/8/8/P7/4K3 w - - {clock} 80")
    shuffle = "e1d1 e8d8 d1c1 d8c8 c1b1 c8b8 b1a1 b8a8 a1b2 a8b7 b2c2 b7c7 c2d2 c7d7 d2e2 d7e7"
    shuffle += " e2f2 e7f7 f2g2 f7g7 g2h2 g7h7 h2h3 h7h6 h3g3 h6g6 g3f3 g6f6 f3e3 f6e6 e3d3 e6d6"
    middle = shuffle if clock else "e1d1 e8d8"
    async with rooted_tree(start, MERGING) as (tree, expand):
        ends = []
        for moves in (f"a2a3 e8d8 {' '.join(swapped(middle))}", f"{middle} a2a3"):
            end = CHESS.parse_position(f"{CHESS.position_name(start)} moves {moves}")
            ends.append((end.key, (await follow(tree, expand, [each.last_action for each in end.history()[1:]]))[-1]))
    assert ends[0][0] == ends[1][0] and (ends[0][1] == ends[1][1]) == are_merged


def swapped(moves):
    """The rest of a line in which White has made a pawn move first, and Black its own first move."""
    whites, blacks = moves.split()[::2], moves.split()[3::2]
    return [move for pair in zip(whites, blacks, strict=False) for move in pair] + whites[-1:]


@pytest.mark.parametrize("opening", ["12", "15", "52", "1259", "194"])
async def test_waves_prove_only_what_is_true(opening):
    position = TICTACTOE.parse_position(opening)
    async with rooted_tree(position, MERGING, arbitrary(TICTACTOE), nodes=4_000) as (tree, expand):
        while tree.visits < 3_000 and not tree.proof:
            tree.back_up(await expand(tree.select_leaves(8)))
        count = tree.arrays.header[0].node_count
        states, proofs = tree.arrays.states[:count], tree.arrays.nodes["proof"][:count]
    assert proofs.any() and len(np.unique(states, axis=0)) > 0.95 * count
    for state, proof in zip(states[proofs != 0], proofs[proofs != 0], strict=True):
        assert np.sign(proof) == solve(tuple(state.tolist()))


@pytest.mark.parametrize(("is_on", "clock", "takes_mean"), [(True, 0, True), (False, 0, False), (True, 70, False)])
async def test_a_new_node_starts_from_its_positions_mean_at_another_depth(is_on, clock, takes_mean):
    start = CHESS.parse_position(f"r3k3/8/8/8/8/8/8/1R2K3 w - - {clock} 80")
    settings = MERGING.model_copy(update={"values_across_depths": is_on})
    lines = "b1b3 a8a6 e1d1 e8d8", "b1b2 a8a7 b2b3 a7a6"
    short, long = (start.play_all(line.split()).history()[1:] for line in lines)
    async with rooted_tree(start, settings, arbitrary(CHESS)) as (tree, expand):
        nodes = tree.arrays.nodes
        early = (await follow(tree, expand, [each.last_action for each in short[:2]]))[-1]
        evaluation = nodes[early]["value_sum"]
        await follow(tree, expand, [each.last_action for each in short])
        mean = nodes[early]["value_sum"] / nodes[early]["visits"]
        late = (await follow(tree, expand, [each.last_action for each in long]))[-1]
        assert late != early and nodes[late]["key"] == nodes[early]["key"] and mean != pytest.approx(evaluation)
        assert (nodes[late]["value_sum"] == pytest.approx(mean)) == takes_mean
