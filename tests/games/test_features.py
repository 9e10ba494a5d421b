"""The sparse net's features say what they claim to, by the account of python-chess or of playing the move."""

from collections import Counter

import chess
import numpy as np
import pytest

from azasync import Position, load_game
from azasync.games.chess import move_features, position_features
from azasync.games.chess.control import PRESSURES
from azasync.games.chess.notation import to_move
from azasync.games.connect4 import features as connect4_features

CHESS, CONNECT4 = load_game("chess"), load_game("connect4")


def random_positions(game, count, most_plies):
    rng = np.random.default_rng(0)
    return [Position.start(game).play_randomly(int(rng.integers(most_plies)), rng) for _ in range(count)]


def features_of(position):
    """The position's features, and those of each action."""
    batch = position.game.describe(position.state[None])
    starts, active, moves = position.game.feature_sets["rules-2"].extract(batch)
    return active[: starts[1]].tolist(), dict(zip(batch.moves.tolist(), moves.tolist(), strict=True))


def boards(count=150):
    return [chess.Board(CHESS.position_name(position)) for position in random_positions(CHESS, count, 160)]


def group(active, team, first, end):
    """One side's features of one group, counted from the group's first."""
    start = team * position_features.PER_SIDE
    return sorted(feature - start - first for feature in active if start + first <= feature < start + end)


@pytest.mark.parametrize(("game", "plies"), [(CHESS, 200), (CONNECT4, 42)])
def test_every_feature_is_within_its_table(game, plies):
    for position in random_positions(game, 200, plies):
        active, moves = features_of(position)
        assert max(active) < game.feature_sets["rules-2"].position_features
        assert max(map(max, moves.values())) < game.feature_sets["rules-2"].move_features


def test_the_most_crowded_board_fits():
    active, _ = features_of(CHESS.parse_position("rnbqkbnr/qqqqqqqq/8/8/8/8/QQQQQQQQ/RNBQKBNR w - - 0 1"))
    assert 32 * 3 < len(active) <= position_features.MOST_ACTIVE


def test_a_board_and_its_mirror_image_look_alike():
    for board in boards():
        board.castling_rights, board.ep_square = 0, None
        images = [board, board.mirror(), board.transform(chess.flip_horizontal)]
        seen = [features_of(CHESS.position_of(image)) for image in images]
        views = [(sorted(active), sorted(moves.values())) for active, moves in seen]
        assert views[0] == views[1] == views[2]


def test_pins_numbers_and_checks_agree_with_python_chess():
    facts, names = Counter(), position_features
    for board in boards():
        active, _ = features_of(CHESS.position_of(board))
        for team, colour in enumerate((board.turn, not board.turn)):
            own = chess.SquareSet(board.occupied_co[colour])
            pinned = sorted(board.piece_type_at(square) - 1 for square in own if board.is_pinned(colour, square))
            numbers = [9 * (kind - 1) + len(board.pieces(kind, colour)) for kind in range(chess.PAWN, chess.KING)]
            in_check = board.is_attacked_by(not colour, board.king(colour))
            assert group(active, team, names.PINNED, names.NUMBER) == pinned
            assert group(active, team, names.NUMBER, names.PAWN_WAY) == numbers
            assert [peril % 2 for peril in group(active, team, names.PERIL, names.PER_SIDE)] == [in_check]
            facts.update(pins=len(pinned), checks=in_check)
    assert facts["pins"] > 5 and facts["checks"] > 5


def test_a_moves_piece_victim_and_check_agree_with_python_chess():
    checks = 0
    for board in boards(60):
        position = CHESS.position_of(board)
        for action, features in features_of(position)[1].items():
            move, arrival = to_move(position.state, action), features[2] - move_features.ARRIVAL
            if board.is_castling(move):
                continue
            piece, victim = divmod(arrival // (4 * PRESSURES), 6)
            assert (piece + 1, victim or None) == tuple(map(board.piece_type_at, (move.from_square, move.to_square)))
            board.push(move)
            assert arrival % 2 == (move.to_square in board.checkers())
            board.pop()
            checks += arrival % 2
    assert checks > 20


def test_a_connect4_move_on_a_threat_is_one_that_wins():
    wins = 0
    for position in random_positions(CONNECT4, 300, 42):
        for action, features in features_of(position)[1].items():
            is_on_own_threat = (features[1] - connect4_features.COLUMN) // 8 % 2
            assert is_on_own_threat == (position.play(action).result == -1)
            wins += is_on_own_threat
    assert wins > 20
