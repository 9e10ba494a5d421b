"""The six things that every AlphaZero must get right, and that fail silently when they are wrong."""

import chess
import numpy as np
import pytest

import azasync
from azasync import Position
from azasync.config import Config
from azasync.engine.searcher import Searcher
from azasync.games.chess.notation import to_action
from azasync.inference.queue import InferenceQueue
from azasync.nets.function import FunctionEvaluator
from azasync.search.kernels.arrays import ROOT
from azasync.search.puct import PuctSelfPlay, puct_search
from azasync.search.settings import SearchSettings, settings_for_play
from azasync.selfplay.game import SelfPlay
from azasync.selfplay.workers.pool import Pool
from azasync.training.learner import Learner
from azasync.training.replay import Replay
from tests.helpers import CHESS, QUICK, TICTACTOE, Uniform, arbitrary, rooted_tree, same_weights

ROUNDS = {**QUICK, "games_per_iteration": 4, "overlap": False, "training_steps_per_iteration": 2}


def spy_on(monkeypatch, owner, method, note):
    original = getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda self, *given: (note(self, *given), original(self, *given))[1])


def test_1_self_play_uses_a_published_copy_that_is_renewed_after_every_round(monkeypatch):
    ordered, steps = [], []

    def note_order(_pool, net):
        ordered.append((net, {name: array.copy() for name, array in net.weights.items()}))

    spy_on(monkeypatch, Pool, "order", note_order)
    spy_on(monkeypatch, Learner, "apply_gradients", lambda learner, _: steps.append(learner.publish()))
    azasync.train("tictactoe", iterations=3, settings=ROUNDS)
    for number, (net, as_ordered) in enumerate(ordered):
        assert same_weights(net.weights, as_ordered), "learning reached into a published net"
        assert same_weights(net.weights, steps[2 * number]), "a round did not get the newest net"
    assert len(ordered) == 3 and not same_weights(ordered[1][1], ordered[2][1])


async def test_2_noise_is_at_the_root_only_and_in_self_play_only():
    start = Position.start(TICTACTOE)
    async with rooted_tree(start, SearchSettings()) as (tree, expand):
        await PuctSelfPlay(60, 0.3, 0.25, 0, False).choose(tree, expand, np.random.default_rng(0), 0)
    spreads = [np.ptp(tree.edges(node)["prior"]) for node in range(tree.arrays.header[0].node_count)]
    assert spreads[ROOT] > 0.01 and max(spreads[1:]) == 0

    async with InferenceQueue(TICTACTOE, Uniform()) as queue:
        await (searcher := Searcher(queue, settings_for_play({}), 1)).analyse(start, 60)
    assert np.ptp(searcher.tree.edges()["prior"]) == 0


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
            record = await self_play.play(number, self_play.new_tree())
            if record.result:
                decisive += 1
                # In tic-tac-toe the winner moves last, and the first player moves when the marks are even.
                first_moves = np.count_nonzero(record.examples.states, axis=1) % 2 == 0
                assert record.examples.values[-1] == 1
                assert record.examples.values.tolist() == np.where(first_moves, record.result, -record.result).tolist()
    assert decisive > 10


def test_6_replay_is_never_reset_by_a_round_or_by_a_resume(monkeypatch):
    seen = []
    spy_on(monkeypatch, Replay, "sample", lambda replay, *_: seen.append(replay.newest(10**6).states))
    azasync.train("tictactoe", iterations=2, settings=ROUNDS)
    net = azasync.train("tictactoe", iterations=1, settings=ROUNDS)
    first, second, resumed = seen[::2]
    assert len(first) < len(second) < len(resumed) == net.provenance.positions
    assert np.array_equal(second[: len(first)], first) and np.array_equal(resumed[: len(second)], second)
