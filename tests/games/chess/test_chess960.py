import chess
import numpy as np
import pytest

from azasync.games.chess import variants
from azasync.games.chess.notation import parse_fen, to_action, to_board, to_state
from azasync.games.chess.starts import random_ending, shuffled_start
from tests.games.chess.test_rules import count_leaves
from tests.helpers import CHESS


def positions_with_rights(count):
    """Shuffled back ranks that are thinned out, so that castling is often legal, after a few random moves."""
    rng = np.random.default_rng(0)
    while count:
        board = shuffled_start(rng)
        for square in chess.SquareSet(board.occupied & ~board.kings & ~board.rooks):
            if rng.random() < 0.7:
                board.remove_piece_at(square)
        for _ in range(rng.integers(4)):
            if board.is_valid() and (moves := list(board.legal_moves)):
                board.push(moves[rng.integers(len(moves))])
        if board.is_valid() and board.has_castling_rights(board.turn):
            count -= 1
            yield board.copy(stack=False)


def perft(board, depth):
    if depth == 1:
        return board.legal_moves.count()
    total = 0
    for move in board.legal_moves:
        board.push(move)
        total += perft(board, depth - 1)
        board.pop()
    return total


@pytest.mark.parametrize("depth", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_perft_and_every_castling_agree_with_python_chess(depth):
    boards, castlings = list(positions_with_rights(200)), 0
    assert sum(any(board.generate_castling_moves()) for board in boards) > 50
    for board in boards:
        state = to_state(parse_fen(board.shredder_fen()))
        leaves = perft(board, depth)
        assert count_leaves(state, depth) == count_leaves(to_state(board), depth) == leaves, board.shredder_fen()
        for move in board.generate_castling_moves():
            castlings += 1
            action, after = to_action(state, move), board.copy()
            after.push(move)
            assert to_board(CHESS.apply(state, action)).shredder_fen() == after.shredder_fen()
            assert CHESS.action_label(state, action) == board.san(move)
            assert CHESS.parse_action(state, CHESS.action_name(state, action)) == action
    assert castlings > 50


def test_planes_keep_the_rights_of_a_shuffled_start():
    states = np.array([to_state(shuffled_start(np.random.default_rng(seed))) for seed in range(20)])
    assert np.array_equal(CHESS.decode(CHESS.planes(states)), states) and len(np.unique(states, axis=0)) == 20


def test_an_ending_is_legal_small_and_unfinished():
    boards = [random_ending(np.random.default_rng(seed)) for seed in range(200)]
    assert all(board.is_valid() and CHESS.position_of(board).result is None for board in boards)
    assert {len(board.piece_map()) for board in boards} == {3, 4, 5, 6, 7}


def test_double_chess960_keeps_its_rights_and_a_doubtful_fen_is_told_of(caplog):
    variants._warn_of_lost_rights.cache_clear()
    board = parse_fen("rnbbkrnq/pppppppp/8/8/8/8/PPPPPPPP/QRKNNBBR w KQkq - 0 1")
    assert board.castling_xfen() == "KQkq" and not caplog.text
    assert parse_fen("r3k2r/8/8/8/8/8/8/R2K3R w KQkq - 0 1").castling_xfen() == "kq" and "dropped" in caplog.text
