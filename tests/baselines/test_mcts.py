import json
from random import Random
from unittest.mock import Mock

import numpy as np
import pytest

from azasync import AzasyncError, Position, play_match
from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.players.mcts import MctsPlayer
from azasync.arena.players.player import SimplePlayer
from azasync.arena.rating.ladder import PlayoutLadder
from azasync.baselines import tictactoe_solver as solver
from azasync.baselines.playouts import play_out, playout_for
from azasync.baselines.uct import Node, best_action, simulate
from azasync.config import Config
from azasync.runs.evaluation import evaluate_progress
from tests.helpers import CHESS, CONNECT4, TICTACTOE, random_net
from tests.nim import Nim


def searched(position, playouts):
    root, playout, rng = Node(position), playout_for(position.game), Random(0)
    while root.visits < playouts and root.proof is None:
        simulate(root, playout, rng)
    return root


class KernelsRandom:
    """The numbers that a compiled playout draws from a seed."""

    def __init__(self, seed):
        self.seed = seed

    def getrandbits(self, _):
        return self.seed

    def random(self):
        self.seed = (self.seed * 1_103_515_245 + 12_345) % 2**31
        return self.seed / 2**31


@pytest.mark.parametrize("game", [CONNECT4, CHESS], ids=lambda game: game.name)
def test_a_compiled_playout_equals_the_plain_one(game):
    state = Position.start(game).play_randomly(9, np.random.default_rng(0)).state
    playout = playout_for(game)
    results = [playout(state, KernelsRandom(seed)) for seed in range(30)]
    assert results == [play_out(game, state, KernelsRandom(seed)) for seed in range(30)]
    assert len(set(results)) > 1


def test_a_playout_is_scored_for_the_side_that_starts_it():
    assert [play_out(Nim(), np.array([sticks]), Random(0)) for sticks in (0, 1)] == [-1, 1]
    assert {play_out(Nim(), np.array([2]), Random(seed)) for seed in range(9)} == {-1, 1}


def test_proofs_agree_with_the_solver():
    for seed in range(20):
        position = Position.start(TICTACTOE).play_randomly(4, np.random.default_rng(seed))
        root = searched(position, 5_000)
        after = position.play(best_action(root))
        assert root.sign * root.proof == solver.solve(tuple(position.state)) == -solver.solve(tuple(after.state))


def test_it_finds_a_mate_in_chess():
    position = CHESS.parse_position("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")
    assert position.names([best_action(searched(position, 30))]) == ["a1a8"]


@pytest.mark.parametrize("games", [2, pytest.param(100, marks=pytest.mark.slow)])
async def test_with_5000_playouts_it_never_loses_to_the_solver(games):
    perfect = SimplePlayer("solver", solver.perfect_move)
    score = await Match(MctsPlayer(TICTACTOE, 5_000), perfect, [Position.start(TICTACTOE)], games).play()
    assert score.draws == games


async def test_more_playouts_are_stronger_and_the_seed_decides_the_games():
    openings = random_openings(CONNECT4, 5, seed=0)
    match = Match(MctsPlayer(CONNECT4, 100), MctsPlayer(CONNECT4, 10), openings, 10)
    again = Match(match.first, match.second, openings, 2)
    assert (await match.play()).score >= 0.8
    await again.play()
    assert {game.course for game in again.finished} == {game.course for game in match.finished if game.number < 2}


def test_it_is_the_usual_opponent_of_a_game_of_ones_own(cli):
    random_net(Nim()).save("nim.safetensors")
    result = json.loads(cli("eval", "--checkpoint", "nim.safetensors", "--games", 1, "--json").out)
    assert result["opponent"] == "mcts (1,000 playouts a move)"


async def test_during_training_it_gets_as_many_playouts_as_the_net_has_simulations(monkeypatch):
    monkeypatch.setattr("azasync.arena.opponents.MctsPlayer", maker := Mock(wraps=MctsPlayer))
    figures = await evaluate_progress(random_net(Nim()), Config(eval_games=2, num_simulations=7))
    assert maker.call_args.args[1] == 7 and figures["wins"] + figures["losses"] == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [({"nodes": 1_000_001}, "1 to 1,000,000"), ({"nodes": 2.5}, "whole number"), ({"depth": 2}, "no effect")],
)
def test_a_bad_setting_is_refused(flags, message):
    with pytest.raises(AzasyncError, match=message):
        play_match(random_net(Nim()), "mcts", **flags)


def test_a_game_that_fails_in_a_playout_is_named():
    class Stuck(Nim):
        def legal_actions(self, state):
            return [] if state[0] < 4 else [0, 1, 2]

    with pytest.raises(AzasyncError, match=r"Stuck\.legal_actions gave 0 actions"):
        play_match(random_net(Stuck()), "mcts", games=2, simulations=1)


def test_the_ladder_climbs_to_its_top_and_stops(cli):
    flags = "eval", "--game", "connect4", "--opponent", "mcts", "--ladder", "--nodes", 20, "--simulations", 20
    result = json.loads(cli(*flags, "--json").out)
    assert list(result["levels"]) == ["10", "20"] and result["playouts_beaten"] == 20
    assert result["wins"] + result["draws"] + result["losses"] == 20
    assert "It beats mcts with 10 playouts a move.\n" in cli(*flags, "--games", 2).out


async def test_the_ladder_comes_down_from_a_budget_that_is_too_strong(monkeypatch):
    monkeypatch.setattr("azasync.arena.rating.ladder.BUDGETS", (1, 300))
    match = Match(MctsPlayer(TICTACTOE, 20), MctsPlayer(TICTACTOE), [Position.start(TICTACTOE)], 30)
    ladder = PlayoutLadder(match, match.second)
    await ladder.play(lambda *_: None)
    assert {budget: score.games for budget, score in ladder.results.items()} == {1: 20, 300: 10}
    assert ladder.highest_beaten == 1
