import asyncio
from contextlib import asynccontextmanager

import chess
import numpy as np
import pytest
from othello import Othello

from azasync import Position
from azasync.baselines.tictactoe_solver import solve
from azasync.engine.searcher import TreeSearcher
from azasync.games.chess.board import CLOCK
from azasync.games.chess.notation import to_board
from azasync.inference.queue import InferenceQueue
from azasync.search.kernels.arrays import REPEATED, ROOT
from azasync.search.kernels.choice import best_edge
from azasync.search.kernels.transpositions import SHORT_CLOCK
from azasync.search.settings import SearchSettings, settings_for_play
from tests.helpers import CHESS, TICTACTOE, Uniform, random_net
from tests.helpers import ROOT as PROJECT


@asynccontextmanager
async def searching(game=CHESS, size=64 << 20, evaluator=None):
    async with InferenceQueue(game, evaluator or Uniform()) as queue:
        yield TreeSearcher(queue, settings_for_play({}), size)


def for_both_colours(fen):
    return pytest.mark.parametrize("board", [chess.Board(fen), chess.Board(fen).mirror()], ids=["white", "black"])


def check_structure(tree):
    """Returns the number of nodes that can be reached from the root."""
    nodes, states = tree.arrays.nodes, tree.arrays.states
    ways_to, waiting = {}, [ROOT]
    while waiting:
        node = waiting.pop()
        edges = tree.edges(node)
        assert not edges["in_flight"].any()
        assert edges["visits"].sum() <= nodes["visits"][node] - 1
        for index in np.flatnonzero(edges["child"] > ROOT):
            child = int(edges["child"][index])
            after = CHESS.apply(states[node], edges["action"][index])
            assert np.array_equal(np.delete(states[child], CLOCK), np.delete(after, CLOCK))
            assert max(states[child][CLOCK], SHORT_CLOCK) == max(after[CLOCK], SHORT_CLOCK)
            waiting += [child] * (child not in ways_to)
            ways_to.setdefault(child, []).append((node, nodes["first_edge"][node] + index))
    assert all((nodes["parent"][child], nodes["parent_edge"][child]) in ways for child, ways in ways_to.items())
    return 1 + len(ways_to)


@for_both_colours("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")
async def test_mate_in_one_is_found(board):
    async with searching() as searcher:
        best = (await searcher.analyse(position := CHESS.position_of(board), 200)).best
    assert (best.mate, best.value, position.play(best.action).ending) == (1, 1, "checkmate")


@for_both_colours("r5k1/5ppp/8/8/8/8/5PPP/6K1 w - - 0 1")
async def test_a_mate_threat_is_parried(board):
    async with searching() as searcher:
        analysis = await searcher.analyse(position := CHESS.position_of(board), 3_000)
    after = position.play(analysis.best.action)
    assert all(after.play(reply).ending != "checkmate" for reply in after.legal_actions)
    assert analysis.moves[-1].mate == -1  # The king's step into the corner.


@for_both_colours("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1")
async def test_a_quiet_sacrifice_mates_in_two(board):
    async with searching(evaluator=random_net(CHESS).evaluator()) as searcher:
        best = (await searcher.analyse(position := CHESS.position_of(board), 20_000)).best
    assert best.mate == 2 and position.names(best.line)[0] in ("a1a6", "a8a3")
    assert to_board(position.play_all(position.names(best.line)).state).is_checkmate()


async def test_proofs_agree_with_the_solver():
    rng, proven = np.random.default_rng(0), 0
    async with searching(TICTACTOE) as searcher:
        for _ in range(40):
            position = Position.start(TICTACTOE).play_randomly(int(rng.integers(2, 7)), rng)
            for move in (await searcher.analyse(position, 300)).moves:
                if move.mate:
                    proven += 1
                    assert np.sign(move.mate) == -solve(tuple(position.play(move.action).state.tolist()))
    assert proven > 40


async def test_a_game_that_the_next_mover_has_won_is_a_loss():
    state = np.zeros(36, np.int64)
    state[[0, 33, 34, 35, 29, 1]] = 1, -1, -1, -1, -1, -1  # Taking the one disc ends the game, 3 to 4.
    async with searching(Othello()) as searcher:
        assert (await searcher.analyse(Position.start(Othello(), state), 10)).best.mate == -1


async def test_visits_add_up_and_waves_grow():
    sizes = []

    class Counting(Uniform):
        async def evaluate(self, batch):
            sizes.append(len(batch.rows))

    async with searching(evaluator=Counting()) as searcher:
        analysis = await searcher.analyse(Position.start(CHESS), 1_000)
    assert sum(move.visits for move in analysis.moves) == analysis.simulations == 1_000
    assert sizes[:10] == [1] * 10 and max(sizes) > 16
    check_structure(searcher.tree)


@pytest.mark.parametrize(("moves", "is_draw"), [("Nf3 Nf6 Ng1", False), ("Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1", True)])
async def test_a_position_from_before_the_root_is_a_draw_only_the_third_time(moves, is_draw):
    position = CHESS.parse_position(f"startpos moves {moves}")
    async with searching() as searcher:
        await searcher.analyse(position, 300)
    edges = searcher.tree.edges()
    assert (edges["child"][edges["action"] == CHESS.parse_action(position.state, "Ng8")] == REPEATED) == is_draw


async def test_repeats_below_the_root_are_draws_until_the_root_moves():
    position = CHESS.parse_position("k7/p7/P7/8/8/7p/7P/7K w")
    async with searching() as searcher:
        best = (await searcher.analyse(position, 500)).best
        tree = searcher.tree
        assert REPEATED in tree.arrays.edges["child"][: tree.arrays.header[0].edge_count]
        await searcher.set_position(position.play(best.action), reuse=True)
    assert tree.visits > 400
    assert REPEATED not in tree.arrays.edges["child"][: tree.arrays.header[0].edge_count]


async def test_the_tree_follows_the_game():
    start = Position.start(CHESS)
    async with searching(evaluator=random_net(CHESS).evaluator()) as searcher:
        best = (await searcher.analyse(start, 2_000)).best
        await searcher.set_position(start.play(best.action), reuse=True)
        assert searcher.tree.visits == best.visits - 1
        assert check_structure(searcher.tree) == searcher.tree.arrays.header[0].node_count
        await searcher.set_position(CHESS.parse_position("7k/8/6K1/8/8/8/8/R7 w"), reuse=True)
        assert searcher.tree.visits == 0


@pytest.mark.parametrize("fen", [chess.STARTING_FEN, "rnbqkbnr/qqqqqqqq/8/8/8/8/QQQQQQQQ/RNBQKBNR w KQkq - 0 1"])
async def test_a_full_tree_is_pruned_and_never_overflows(fen):
    async with searching(size=1, evaluator=random_net(CHESS).evaluator()) as searcher:
        analysis = await searcher.analyse(CHESS.parse_position(fen), 5_000)
    assert analysis.simulations > 2 * len(searcher.tree.arrays.nodes) or analysis.best.mate
    assert check_structure(searcher.tree) == searcher.tree.arrays.header[0].node_count


@pytest.mark.parametrize(("may_prune", "is_whole"), [(True, False), (False, True)])
async def test_a_tree_can_be_given_room_for_positions_with_many_moves(may_prune, is_whole):
    position = CHESS.parse_position("k7/pp6/8/2qqq3/8/3QQQ2/6PP/7K w")
    async with InferenceQueue(CHESS, Uniform()) as queue:
        searcher = TreeSearcher.sized_for(6_000, queue, SearchSettings(), may_prune)
        await searcher.analyse(position, 6_000)
    assert (searcher.tree.arrays.header[0].node_count > 5_000) == is_whole


async def test_a_cancelled_search_leaves_nothing_in_flight():
    async with searching() as searcher:
        task = asyncio.create_task(searcher.analyse(Position.start(CHESS), 10**9))
        while searcher.tree.visits < 300 or not searcher.tree.edges()["in_flight"].any():
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
    check_structure(searcher.tree)


async def test_simulations_in_flight_count_as_a_part_of_a_loss():
    async with searching(TICTACTOE) as searcher:
        await searcher.set_position(Position.start(TICTACTOE))
    tree, edges = searcher.tree.arrays, searcher.tree.edges()
    tree.nodes[ROOT].visits, edges["visits"], edges["in_flight"][4] = 91, 10, 10
    tree.nodes[ROOT].tried_marks = 2 ** len(edges) - 1
    edges["prior"], edges["value_sum"][4] = 0.0, 1.5
    assert best_edge(tree, ROOT) != 4
    edges["value_sum"][4] = 3.0
    assert best_edge(tree, ROOT) == 4


def test_every_setting_of_play_is_in_the_manual():
    manual = (PROJECT / "docs/chess-engine.md").read_text()
    assert [name for name in SearchSettings.model_fields if f"| `{name}` |" not in manual] == []
