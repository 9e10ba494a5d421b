"""The six things that every AlphaZero must get right, and that fail silently when they are wrong."""

import asyncio
import copy

import chess
import numpy as np
import pytest

import azasync
from azasync import Net, Position
from azasync.config import Config
from azasync.engine.searcher import TreeSearcher
from azasync.games.chess.notation import to_action
from azasync.inference.queue import InferenceQueue
from azasync.nets.function import FunctionEvaluator
from azasync.nets.sparse.evaluator import SparseEvaluator
from azasync.search.gumbel import GumbelSelfPlay
from azasync.search.kernels.arrays import ROOT
from azasync.search.puct import PuctSelfPlay, puct_search
from azasync.search.settings import SearchSettings, settings_for_play
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.training.learner import Learner
from azasync.training.replay import Replay
from tests.helpers import CHESS, QUICK, TICTACTOE, Uniform, arbitrary, rooted_tree, same_weights

ROUNDS = {**QUICK, "games_per_iteration": 4, "overlap": False, "training_steps_per_iteration": 2}


def spy_on(monkeypatch, owner, method, note):
    original = getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda self, *given: (note(self, *given), original(self, *given))[1])


@pytest.mark.parametrize("inference", ["shards", "central"])
@pytest.mark.parametrize("overlap", [False, True])
def test_1_self_play_uses_a_published_copy_that_is_renewed_after_every_round(overlap, inference, monkeypatch):
    before_step, nets, used = [], {}, []
    make_evaluator = Net.evaluator

    def note_evaluator(net, *device):
        evaluator = make_evaluator(net, *device)
        nets[evaluator] = net, copy.deepcopy(net.weights)
        return evaluator

    monkeypatch.setattr(Net, "evaluator", note_evaluator)
    monkeypatch.setattr("azasync.runs.session.warm_up", lambda *_: asyncio.sleep(0))
    spy_on(monkeypatch, SparseEvaluator, "evaluate", lambda evaluator, _: used.append(evaluator))
    spy_on(monkeypatch, Learner, "apply_gradients", lambda learner, _: before_step.append(learner.published_net()))
    settings = {**ROUNDS, "net": "sparse", "overlap": overlap, "inference": inference}
    azasync.train("tictactoe", config="classic", iterations=4, settings={**settings, "min_buffer_size": 0})

    steps_learnt = []
    for net, as_published in map(nets.get, dict.fromkeys(used)):
        assert same_weights(net.weights, as_published), "learning reached into a published net"
        steps_learnt += [step for step, each in enumerate(before_step) if same_weights(net.weights, each.weights)]
    # A round has two steps. With overlap, the last round is ordered before the third is learnt from.
    assert list(dict.fromkeys(steps_learnt)) == ([0, 2, 4] if overlap else [0, 2, 4, 6])


async def prior_spreads(search):
    """The move that a self-play search picks when all priors are equal, and how far they then differ in each node."""
    async with rooted_tree(Position.start(TICTACTOE), SearchSettings()) as (tree, expand):
        choice = await search.choose(tree, expand, 0)
    return choice, [np.ptp(tree.edges(node)["prior"]) for node in range(tree.arrays.header[0].node_count)]


async def test_2_dirichlet_noise_is_at_the_root_only():
    _, spreads = await prior_spreads(PuctSelfPlay(60, 0.3, 0.25, 0, False, np.random.default_rng(0)))
    assert spreads[ROOT] > 0.01 and max(spreads[1:]) == 0


async def test_2_gumbel_noise_picks_the_roots_moves_and_reaches_no_prior_and_no_target():
    searches = [await prior_spreads(GumbelSelfPlay(16, 4, 0.75, seed)) for seed in range(8)]
    assert len({choice.played for choice, _ in searches}) > 2
    assert all(max(spreads) == np.ptp(choice.policy) == 0 for choice, spreads in searches)


@pytest.mark.parametrize("trained_by", ["puct", "gumbel"])
async def test_2_a_search_for_play_has_no_noise(trained_by):
    async with InferenceQueue(TICTACTOE, Uniform()) as queue:
        searcher = TreeSearcher(queue, settings_for_play({"search": trained_by}), 1)
        first, second = [await searcher.analyse(Position.start(TICTACTOE), 60) for _ in range(2)]
    assert first == second and np.ptp(searcher.tree.edges()["prior"]) == 0


async def test_3_values_flip_at_each_ply_and_are_read_from_the_choosers_side():
    def centre_is_good(state):
        return [1] * 9, 0.8 * state[4]

    async with rooted_tree(Position.start(TICTACTOE), SearchSettings(), centre_is_good) as (tree, expand):
        await puct_search(tree, expand, 200)
    centre = tree.edges()[4]
    assert centre.visits > 150 and centre.value_sum / centre.visits == pytest.approx(0.8, abs=0.05)
    replies = tree.edges(centre.child)
    assert replies["value_sum"].sum() / replies["visits"].sum() == pytest.approx(-0.8, abs=0.05)


def test_4_a_move_and_its_colour_mirrored_twin_are_the_same_to_the_net():
    rng, board = (
        np.random.default_rng(0),
        chess.Board("r3k2r/pPppqpb1/bn2pn2/3PN3/1p2P3/2N2Q1p/P1PBBPpP/R3K2R w KQkq -"),
    )
    position = CHESS.position_of(board)
    while position.result is None and board.ply() < 60:
        twin = CHESS.position_of(board.mirror())
        assert position.legal_actions == twin.legal_actions
        assert np.array_equal(CHESS.encode(position.state)[:17], CHESS.encode(twin.state)[:17])
        for move in (moves := list(board.legal_moves)):
            mirrored = chess.Move(move.from_square ^ 56, move.to_square ^ 56, move.promotion)
            assert to_action(position.state, move) == to_action(twin.state, mirrored)
        board.push(moves[rng.integers(len(moves))])
        position = position.play(to_action(position.state, board.peek()))
    assert board.ply() > 20


async def test_5_a_value_target_is_from_the_view_of_that_plys_mover():
    decisive = 0
    async with InferenceQueue(TICTACTOE, FunctionEvaluator(TICTACTOE, arbitrary(TICTACTOE))) as queue:
        self_play = SelfPlay(TICTACTOE, Config(num_simulations=3, random_plies=3), queue.expand)
        for number in range(20):
            record = await self_play.play(number, new_tree(self_play.game, self_play.config))
            if record.result:
                decisive += 1
                # In tic-tac-toe the winner moves last, and the first player moves when the marks are even.
                first_moves = np.count_nonzero(record.examples.states, axis=1) % 2 == 0
                assert record.examples.values[-1] == 1
                assert record.examples.values.tolist() == np.where(first_moves, record.result, -record.result).tolist()
    assert decisive > 10


def test_6_replay_is_never_reset_by_a_round_or_by_a_resume(monkeypatch):
    seen = []
    spy_on(monkeypatch, Replay, "sample", lambda replay, *_: seen.append(replay.ring.newest(10**6).states))
    azasync.train("tictactoe", iterations=2, settings=ROUNDS)
    net = azasync.train("tictactoe", iterations=1, settings=ROUNDS)
    first, second, resumed = seen[::2]
    assert len(first) < len(second) < len(resumed) == net.provenance.positions
    assert np.array_equal(second[: len(first)], first) and np.array_equal(resumed[: len(second)], second)
