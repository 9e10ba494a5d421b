import random
from collections import Counter

import chess
import numba
import numpy as np
import pytest

from azasync.games.chess.actions import NUM_ACTIONS
from azasync.games.chess.moves import MAX_MOVES, legal_moves
from azasync.games.chess.notation import to_action, to_board, to_move, to_state
from azasync.games.chess.rules import play
from tests.helpers import CHESS, public_data

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
PINNED_PAWNS = "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1"
PROMOTIONS = "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1"
MOST_MOVES = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"
NEARLY_BARE = "8/8/3k4/3p4/8/2N1K3/8/8 w - - 80 90"


@numba.njit
def count_leaves(state, depth):
    moves = np.empty(MAX_MOVES, np.int16)
    size = legal_moves(state, moves)
    if depth == 1:
        return size
    total = 0
    for action in moves[:size]:
        child = state.copy()
        play(child, np.int64(action))
        total += count_leaves(child, depth - 1)
    return total


def perft(fen, depth):
    return count_leaves(to_state(chess.Board(fen)), depth)


@pytest.mark.parametrize(
    ("fen", "depth", "leaves"),
    [
        (chess.STARTING_FEN, 5, 4_865_609),
        (KIWIPETE, 4, 4_085_603),
        (PINNED_PAWNS, 5, 674_624),
        (PROMOTIONS, 4, 422_333),
        (MOST_MOVES, 1, 218),
    ],
)
def test_perft(fen, depth, leaves):
    assert perft(fen, depth) == leaves


@pytest.mark.slow
def test_perft_suite_to_depth_5():
    checked = 0
    for line in public_data("perft/standard.epd").read_text().splitlines():
        fen, *counts = line.split(";")
        for depth, leaves in (map(int, count.strip().lstrip("D").split()) for count in counts):
            if depth <= 5:
                assert perft(fen.strip(), depth) == leaves, line
                checked += 1
    assert checked > 500


def expected_ending(board):
    endings = {
        "checkmate": board.is_checkmate,
        "stalemate": board.is_stalemate,
        "insufficient material": board.is_insufficient_material,
        "fifty moves": lambda: board.halfmove_clock >= 100,
        "threefold repetition": lambda: board.is_repetition(3),
    }
    return next((name for name, applies in endings.items() if applies()), None)


def compare_random_games(positions):
    """Returns how often each ending, and each rare kind of move, was seen."""
    rng, seen = random.Random(0), Counter()
    while positions > 0:
        board = chess.Board(rng.choice([chess.STARTING_FEN] * 4 + [KIWIPETE, PROMOTIONS, MOST_MOVES, NEARLY_BARE]))
        position, shuffles = CHESS.position_of(board), rng.random() < 0.3
        while not (ending := expected_ending(board)):
            positions -= 1
            moves = list(board.legal_moves)
            actions = [to_action(position.state, move) for move in moves]
            assert sorted(position.legal_actions) == sorted(set(actions)), board.fen()
            assert len(set(actions)) == len(moves) and max(actions) < NUM_ACTIONS
            assert [to_move(position.state, action) for action in actions] == moves
            assert np.array_equal(position.state, to_state(board))
            move = rng.choice(moves)
            if shuffles and len(board.move_stack) > 1 and rng.random() < 0.5:
                back = chess.Move(board.move_stack[-2].to_square, board.move_stack[-2].from_square)
                move = back if back in moves else move
            seen.update({"castling": board.is_castling(move), "promotion": bool(move.promotion)})
            position = position.play(to_action(position.state, move))
            board.push(move)
        assert (position.ending, position.result) == (ending, -1 if ending == "checkmate" else 0), board.fen()
        assert to_board(position.state).fen() == board.fen()
        seen[ending] += 1
    return +seen


def test_random_games_match_python_chess():
    assert {"checkmate", "fifty moves", "threefold repetition", "promotion"} <= compare_random_games(8_000).keys()


@pytest.mark.slow
def test_a_million_positions_match_python_chess():
    assert len(compare_random_games(1_000_000)) == 7


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 100 moves Ra8", "checkmate"),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 100 moves Ra7", "fifty moves"),
        ("7k/8/6K1/8/8/8/8/5Q2 w moves Qf7", "stalemate"),
        ("7k/8/8/8/8/8/8/KB1b4 w", "insufficient material"),
        ("7k/8/8/8/8/8/8/KBb5 w", None),
        ("7k/8/8/8/8/8/8/KNN5 w", None),
        ("startpos moves Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1", None),
        ("startpos moves Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", "threefold repetition"),
        # No pawn can take en passant after e4, so that position is the first of three.
        ("startpos moves e4 Nf6 Nf3 Ng8 Ng1 Nf6 Nf3 Ng8 Ng1", "threefold repetition"),
        ("startpos moves e4 a6 e5 d5 Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", None),
    ],
)
def test_endings(text, ending):
    assert CHESS.parse_position(text).ending == ending


def test_planes_show_the_board_from_the_movers_side():
    planes = CHESS.encode(CHESS.parse_position("r3k3/8/8/8/3pP3/8/8/4K2R b Kq e3 0 21").state)
    marked = {plane: np.argwhere(planes[plane]).tolist() for plane in range(13) if planes[plane].any()}
    assert marked == {0: [[4, 3]], 3: [[0, 0]], 5: [[0, 4]], 6: [[4, 4]], 9: [[7, 7]], 11: [[7, 4]], 12: [[5, 4]]}
    assert planes[13:].mean(axis=(1, 2)) == pytest.approx([0, 1, 1, 0, 1, 0, 41 / 400])
