import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from azasync import Position, Score, play_match
from azasync.arena import engine
from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.players import SimplePlayer, random_move
from azasync.arena.rating import fit_rating
from azasync.games.chess import alpha_beta as chess_baseline
from azasync.games.connect4 import alpha_beta as connect4
from azasync.games.tictactoe import solver
from tests.helpers import CHESS, CONNECT4, TICTACTOE, needs_stockfish, random_net


def scripted(fate):
    path = Path("engine")
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{Path(__file__).with_name("scripted_engine.py")}" {fate}\n')
    path.chmod(0o755)
    return "./engine"


async def test_sides_alternate_on_paired_openings_and_results_follow_the_player():
    strong = SimplePlayer("strong", partial(connect4.alpha_beta_move, 4))
    openings = random_openings(CONNECT4, 3, seed=0)
    match = Match(strong, SimplePlayer("random", random_move), openings, 6)
    assert await match.play() == Score(6, 0, 0)
    games = sorted(match.finished, key=lambda game: game.number)
    assert [(game.side, game.end.history()[2]) for game in games] == [(side, o) for o in openings for side in (0, 1)]


def test_openings_differ():
    assert len({opening.keys for opening in random_openings(CONNECT4, 100, seed=0)}) == 100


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


def test_ratings_worked_by_hand():
    assert Score(75, 0, 25).rating == pytest.approx((190.8, 112.9, 268.8), abs=0.5)  # Wilson: 65.7% to 82.5%.
    assert Score(50, 50, 0).rating.low > Score(75, 0, 25).rating.low
    assert Score(0, 100, 0).rating == pytest.approx((0, -13, 13), abs=1)
    for extreme in (Score(20, 0, 0), Score(0, 0, 20), Score(1, 0, 0), Score(0, 1, 0), Score(0, 1, 30)):
        assert extreme.rating.low < extreme.rating.elo < extreme.rating.high


def test_intervals_cover_the_truth_nineteen_times_in_twenty():
    rng = np.random.default_rng(0)
    for chances, truth in [((0.4, 0.2, 0.4), 0), ((0.6, 0.3, 0.1), 190.8), ((0.2, 0.7, 0.1), 34.9)]:
        ratings = [Score(*rng.multinomial(60, chances).tolist()).rating for _ in range(1000)]
        assert 0.93 < np.mean([rating.low <= truth <= rating.high for rating in ratings]) < 0.98


def test_one_rating_from_several_levels():
    rating = fit_rating({1500: Score(76, 0, 24), 1900: Score(24, 0, 76)})
    assert rating == pytest.approx((1700, 1643, 1757), abs=3)


def test_two_nets_play_the_same_match_for_the_same_seed():
    first, second = random_net(CONNECT4), random_net(CONNECT4, seed=1)
    scores = [play_match(first, second, games=10, simulations=4, seed=3) for _ in range(2)]
    assert scores[0] == scores[1] and scores[0].games == 10


def test_any_uci_engine_can_be_the_opponent(cli):
    status, out, _ = cli("eval", "--opponent", scripted("play"), "--games", 1, "--simulations", 50, "--json")
    assert (status, json.loads(out)["wins"], json.loads(out)["opponent"]) == (0, 1, "Scripted (0.5 s a move)")


@pytest.mark.parametrize(
    ("fate", "message"), [("die", "died"), ("hang", "stopped answering"), ("cheat", "a1h8"), ("pass", "gave no move")]
)
def test_an_engine_that_fails_is_reported_and_is_not_our_win(cli, monkeypatch, fate, message):
    awaited = engine.EnginePlayer._await
    if fate == "hang":  # Short patience for moves only, so that a slow start cannot trip it.
        monkeypatch.setattr(
            engine.EnginePlayer,
            "_await",
            lambda self, reply, seconds=0: awaited(self, reply, seconds and 0.5 - engine.PATIENCE_SECONDS),
        )
    status, out, err = cli("eval", "--opponent", scripted(fate), "--games", 1, "--simulations", 2)
    assert (status, out) == (1, "") and message in err.splitlines()[-1]


def test_a_missing_or_unusable_stockfish_is_refused_with_the_remedy(cli, monkeypatch):
    monkeypatch.setenv("STOCKFISH", "stockfish-here")
    assert "apt install stockfish" in cli("eval").err
    Path("stockfish-here").touch()
    assert "chmod +x" in cli("eval").err


@needs_stockfish
def test_an_elo_that_stockfish_does_not_offer_is_refused(cli):
    status, out, err = cli("eval", "--elo", 800)
    assert (status, out) == (1, "") and "plays at an Elo from 13" in err


@needs_stockfish
def test_the_ladder_moves_its_level_and_gives_one_rating(cli, monkeypatch):
    monkeypatch.setattr("azasync.arena.ladder.GAMES_PER_RUNG", 2)
    options = "--ladder", "--elo", 2800, "--games", 4, "--time-per-move", 0.002, "--simulations", 1, "--json"
    result = json.loads(cli("eval", *options).out)
    assert list(result["levels"]) == ["2500", "2800"] and result["elo_low"] <= result["elo"] < result["elo_high"]
