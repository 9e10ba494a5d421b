"""The words of a review, for lines that are given."""

import random

import chess
import pytest

from azasync.games.chess.notation import to_action
from azasync.games.chess.pawns import LICHESS
from azasync.review.judgements import Estimate, MoveReview
from azasync.review.material import WORTH, gains_in
from azasync.review.reasons import reason_for
from tests.helpers import CHESS, CONNECT4

ITALIAN = "startpos moves d4 c5 dxc5 e5 Nf3 Nc6 Nc3 Bxc5 a3 d6 b4"


def actions(position, line):
    return [each.last_action for each in position.play_all(line.split()).history()[len(position.history()) :]]


def reason(start, played, best, had=0.0, has=-0.5):
    before = CHESS.parse_position(start)
    sign = -1 if before.mover else 1
    action, *refutation = actions(before, played)
    estimate, best_estimate = Estimate(sign * has), Estimate(sign * had)
    return reason_for(
        MoveReview(1, before, action, estimate, actions(before, best), best_estimate, refutation, LICHESS)
    )


@pytest.mark.parametrize(
    ("start", "played", "best", "expected"),
    [
        ("6k1/1P3pp1/7p/8/1r6/7P/5PP1/2R3K1 w", "b8=Q+ Rxb8", "Kf1", "loses a pawn to Rxb8"),
        ("5k2/5ppp/8/8/8/6P1/p4PKP/3R4 w", "Rd4 a1=Q", "Ra1 g6 Rxa2", "allows a1=Q"),
        ("6k1/1P6/8/8/8/8/8/6K1 w", "Kf1 Kf7", "b8=Q+ Kf7 Qb7+", "misses b8=Q+, which promotes a pawn"),
        ("startpos moves e4 d5 e5 d4 c3 d3 Ne2 dxe2", "d4 exd1=Q+ Kxd1", "Bxe2", "loses the queen to exd1=Q+"),
        (ITALIAN, "Bd4 Nxd4 Nxd4", "Bb6", "gives the opponent the upper hand after Nxd4"),
        (f"{ITALIAN} Bd4 Qd3 Nf6 Bg5 Bf5 Qc4", "Bxf2+ Kxf2 Rc8 Bxf6 gxf6 e4", "Be6", "loses a bishop to Kxf2"),
    ],
)
def test_the_piece_that_is_named_is_the_one_that_was_lost(start, played, best, expected):
    assert reason(start, played, best) == expected


@pytest.mark.parametrize(
    ("had", "has", "expected"),
    [(0.1, -0.1, "lets the advantage go"), (-0.05, -0.2, "gives the opponent the better game"), (-0.4, -0.7, "makes")],
)
def test_only_a_player_who_was_behind_has_a_defence(had, has, expected):
    assert reason("startpos moves e3 e5", "Nf3 e4", "d4", had, has).startswith(expected)


def material(board, colour):
    return sum(
        worth * (len(board.pieces(kind, colour)) - len(board.pieces(kind, not colour))) for kind, worth in WORTH.items()
    )


def test_the_balance_of_a_line_is_what_python_chess_counts_on_the_board():
    rng, promotions, drops = random.Random(0), 0, 0
    for _ in range(400):
        board = chess.Board("r1b1k2r/1P2qpP1/2n2n2/3pp3/2PP4/2N2N2/1p2QPp1/R1B1K2R w - - 0 1")
        position = CHESS.position_of(board)
        line, end = [], position
        while (len(line) < 5 and not board.is_game_over()) or len(line) == 5:
            moves = list(board.legal_moves)
            forcing = [move for move in moves if move.promotion or board.is_capture(move)]
            quiet = [move for move in moves if move not in forcing]
            if not (moves := quiet if len(line) == 5 else forcing if forcing and rng.random() < 0.8 else moves):
                break
            board.push(move := rng.choice(moves))
            line.append(to_action(end.state, move))
            end = end.play(line[-1])
            promotions += bool(move.promotion)
        if len(line) == 6:
            won, lost = gains_in(position, line)
            assert won.worth - lost.worth == material(board, chess.WHITE) - material(board.root(), chess.WHITE)
            drops += won.worth < lost.worth
    assert promotions > 200 and drops > 100


def test_in_another_game_a_move_that_makes_a_proven_loss_of_an_open_game_is_an_error():
    review = MoveReview(1, CONNECT4.parse_position(""), 0, Estimate(-1, -4), [3], Estimate(-0.9), [], None)
    assert (review.judgement, reason_for(review)) == ("inaccuracy", "allows a win in 4")
