from functools import partial
from pathlib import Path

import numpy as np
import pytest

from azasync import AzasyncError, Position, Score, play_match
from azasync.arena.match import Match
from azasync.arena.openings import random_openings, read_openings
from azasync.arena.players.player import SimplePlayer
from azasync.arena.setup import set_up_match
from azasync.baselines import chess_alpha_beta as chess_baseline
from azasync.baselines import connect4_alpha_beta as connect4
from azasync.baselines import tictactoe_solver as solver
from azasync.baselines.moves import random_move
from tests.helpers import CHESS, CONNECT4, RESNET, TICTACTOE, frozen_net, random_net


async def test_sides_alternate_on_paired_openings_and_results_follow_the_player():
    strong = SimplePlayer("strong", partial(connect4.alpha_beta_move, 4))
    openings = random_openings(CONNECT4, 3, seed=0)
    match = Match(strong, SimplePlayer("random", random_move), openings, 6)
    assert await match.play() == Score(6, 0, 0)
    games = sorted(match.finished, key=lambda game: game.number)
    assert [(game.side, game.end.history()[2]) for game in games] == [(side, o) for o in openings for side in (0, 1)]


def test_openings_differ():
    assert len({opening.key for opening in random_openings(CONNECT4, 100, seed=0)}) == 100


async def test_the_solver_never_loses_and_varies():
    perfect = SimplePlayer("solver", solver.perfect_move)
    match = Match(perfect, SimplePlayer("random", random_move), [Position.start(TICTACTOE)], 60)
    score = await match.play()
    assert score.losses == 0 and score.wins > 40 and match.distinct_games > 40


def test_connect4_alpha_beta_equals_plain_minimax():
    def minimax(position, depth):
        if position.result is not None:
            return position.result * (connect4.WIN + depth)
        if depth == 0:
            return connect4.evaluate(*position.state)
        return max(-minimax(position.play(action), depth - 1) for action in position.legal_actions)

    for plies in range(0, 24, 3):
        position = Position.start(CONNECT4).play_randomly(plies, np.random.default_rng(plies))
        assert connect4.negamax(*position.state.tolist(), 3, -(10**7), 10**7) == minimax(position, 3)


@pytest.mark.parametrize(
    ("fen", "move"), [("kbK5/pp6/1P6/8/8/8/8/R7 w", "a1a6"), ("4k3/8/8/8/1n6/8/8/R3K3 b", "b4c2")], ids=["mate", "fork"]
)
async def test_chess_alpha_beta_sees_three_plies(fen, move):
    position = CHESS.parse_position(fen.replace("4k3/8", "4k3/p7"))
    assert position.names([await chess_baseline.alpha_beta_move(3, position, np.random.default_rng(0))]) == [move]


def test_two_nets_play_the_same_match_for_the_same_seed():
    first, second = random_net(CONNECT4), random_net(CONNECT4, seed=1)
    scores = [play_match(first, second, games=10, simulations=4, seed=3) for _ in range(2)]
    assert scores[0] == scores[1] and scores[0].games == 10


def test_two_nets_get_the_same_search_by_default():
    sparse, resnet = random_net(CHESS), random_net(CHESS, RESNET)
    for nets in [(sparse, resnet), (resnet, sparse)]:
        match = set_up_match(*nets, device="cpu")
        assert match.first.simulations == match.second.simulations == 50
    match = set_up_match(sparse, resnet, simulations=300, device="cpu")
    assert match.first.simulations == match.second.simulations == 300
    assert set_up_match(sparse, sparse).second.simulations == 10_000


@pytest.mark.parametrize(
    "wrong", [{"games": 1e3}, {"games": "4"}, {"seed": -1}, {"simulations": 1e3}, {"clock": "0"}, {"opponent": 3}]
)
def test_a_match_with_a_bad_setting_is_refused(wrong):
    with pytest.raises(AzasyncError):
        set_up_match(random_net(CONNECT4), **wrong)


def test_an_opening_that_comes_again_in_a_file_is_left_out():
    Path("openings.txt").write_text("4453\n44\n5344\n4453\n1\n")
    assert [CONNECT4.position_name(each) for each in read_openings(CONNECT4, Path("openings.txt"), 3)] == [
        "4453",
        "44",
        "1",
    ]


async def test_a_match_in_two_processes_has_the_same_games_as_in_one():
    net = frozen_net(CONNECT4)
    matches = [set_up_match(net, "random", games=7, simulations=8, workers=workers) for workers in (1, 2)]
    for match in matches:
        await match.play()
    one, two = ({game.number: (game.course, game.result) for game in match.finished} for match in matches)
    assert matches[1].workers == 2 and one == two and len(one) == 7
    assert set_up_match(net, net, clock="1", workers=2).workers == 1
