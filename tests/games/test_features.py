"""The sparse net's features say what they claim to, by the account of python-chess or of playing the move."""

from collections import Counter

import chess
import numpy as np
import pytest

from azasync import Position, load_game
from azasync.games.chess.inputs import move_features, position_features
from azasync.games.chess.inputs.control import PRESSURES
from azasync.games.chess.inputs.features import OWN_FORCING_MOVES, OWN_THREATS
from azasync.games.chess.inputs.forcing_moves import CHECK, CHECK_COLUMN, EXCHANGE, EXCHANGE_COLUMN, KINDS
from azasync.games.chess.notation import to_move
from azasync.games.connect4 import features as connect4_features

CHESS, CONNECT4 = load_game("chess"), load_game("connect4")


def random_positions(game, count, most_plies):
    rng = np.random.default_rng(0)
    return [Position.start(game).play_randomly(int(rng.integers(most_plies)), rng) for _ in range(count)]


def features_of(position, encoding="rules-2"):
    """The position's features, and those of each action."""
    batch = position.game.describe(position.state[None])
    starts, active, moves = position.game.feature_sets[encoding].extract(batch)
    return active[: starts[1]].tolist(), dict(zip(batch.moves.tolist(), moves.tolist(), strict=True))


def boards(count=150):
    return [chess.Board(CHESS.position_name(position)) for position in random_positions(CHESS, count, 160)]


def group(active, team, first, end):
    """One side's features of one group, counted from the group's first."""
    start = team * position_features.PER_SIDE
    return sorted(feature - start - first for feature in active if start + first <= feature < start + end)


@pytest.mark.parametrize(
    ("game", "encoding", "plies"),
    [(CHESS, "rules-2", 200), (CHESS, "rules-3", 200), (CHESS, "rules-4", 400), (CONNECT4, "rules-2", 42)],
)
def test_every_feature_is_within_its_table(game, encoding, plies):
    for position in random_positions(game, 200, plies):
        active, moves = features_of(position, encoding)
        assert max(active) < game.feature_sets[encoding].position_features
        assert max(map(max, moves.values())) < game.feature_sets[encoding].move_features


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


def forcing(position):
    """The features of each action that are of the EXCHANGE group and of the CHECK group, or else None."""
    found = {}
    for action, features in features_of(position, "rules-3")[1].items():
        exchange, check = features[EXCHANGE_COLUMN] - EXCHANGE, features[CHECK_COLUMN] - CHECK
        found[action] = exchange if exchange >= 0 else None, check if check >= 0 else None
    return found


def test_forcing_moves_and_their_recaptures_agree_with_python_chess():
    seen = Counter()
    for board in boards():
        position = CHESS.position_of(board)
        for action, (exchange, check) in forcing(position).items():
            move = to_move(position.state, action)
            if board.is_castling(move) or board.is_en_passant(move):
                continue
            assert (exchange is not None) == (board.is_capture(move) or move.promotion == chess.QUEEN)
            assert (check is not None) == board.gives_check(move)
            if exchange is not None:
                board.push(move)
                replies = [reply.from_square for reply in board.legal_moves if reply.to_square == move.to_square]
                first = min((KINDS[board.piece_type_at(square)] for square in replies), default=0)
                board.pop()
                seen.update(captures=1, wrong=exchange // 10 % 6 != first)
            seen.update(checks=check is not None)
    # A pin that the move itself makes or lifts is not seen.
    assert seen["captures"] > 300 and seen["checks"] > 100 and seen["wrong"] <= seen["captures"] // 100


@pytest.mark.parametrize(
    ("fen", "recapturer", "sequel"),
    [
        ("7k/8/8/3p4/8/8/3R4/K7", 0, 0),
        ("3r3k/8/8/3p4/8/8/3R4/K7", 3, 0),
        ("3r3k/8/8/3p4/8/8/3R4/K2R4", 3, 1),  # The second rook stands behind the first.
        ("3r3k/3r4/8/3p4/8/8/3R4/K2R4", 3, 2 * 3),
        ("3r3k/3r4/8/3p4/8/8/3R2Q1/K2R4", 3, 2 * 3 + 1),
        ("7k/8/5n2/3p4/8/8/1B1R4/K7", 0, 0),  # The knight is pinned.
        ("8/8/4k3/3p4/8/8/3R4/K7", 5, 0),
        ("8/8/4k3/3p4/8/8/3R4/K2R4", 0, 0),  # The king cannot take a defended rook.
    ],
)
def test_an_exchange_is_played_out(fen, recapturer, sequel):
    position = CHESS.parse_position(f"{fen} w - - 0 1")
    exchange, _ = forcing(position)[CHESS.parse_action(position.state, "d2d5")]
    assert np.unravel_index(exchange, (6, 5, 6, 10)) == (3, 1, recapturer, sequel)


@pytest.mark.parametrize(
    ("fen", "flights", "can_be_blocked"),
    [("6k1/5ppp/8/8/8/8/8/K2R4", 0, 0), ("6k1/5pp1/7p/8/8/8/8/K2R4", 1, 0), ("6k1/5ppp/6n1/8/8/8/8/K2R4", 0, 1)],
)
def test_a_check_tells_how_it_can_be_met(fen, flights, can_be_blocked):
    position = CHESS.parse_position(f"{fen} w - - 0 1")
    _, check = forcing(position)[CHESS.parse_action(position.state, "d1d8")]
    assert np.unravel_index(check, (6, 3, 4, 3, 2, 2)) == (3, 0, flights, 0, can_be_blocked, 0)


def test_the_value_is_told_of_each_capture_check_and_safe_threat():
    position = CHESS.parse_position("r3k3/8/8/1N6/8/8/p7/7K w - - 0 1")  # Nc7+ forks, and Nd6+ only checks.
    old, new = features_of(position)[0], features_of(position, "rules-3")[0]
    added = np.array(new[len(old) :])
    checks = [OWN_FORCING_MOVES + check + CHECK - EXCHANGE for _, check in forcing(position).values() if check]
    threats = added[added < OWN_FORCING_MOVES] - OWN_THREATS
    assert new[: len(old)] == old and added[added >= OWN_FORCING_MOVES].tolist() == checks and len(checks) == 2
    rook, king, undefended = 2, 8, 16
    assert sorted(threats // 3 % 32) == [king, rook + king + undefended]


def test_a_board_full_of_forcing_moves_fits():
    position = CHESS.parse_position("rr4nk/6bb/q1q1q1qn/1Q1Q1Q1Q/q1q1q1q1/1Q1Q1Q1Q/BB6/KNN2RR1 w - - 0 1")
    batch = CHESS.describe(position.state[None])
    starts, active, _ = CHESS.feature_sets["rules-3"].extract(batch)
    assert position_features.MOST_ACTIVE < starts[1] <= len(active)


def test_a_connect4_move_on_a_threat_is_one_that_wins():
    wins = 0
    for position in random_positions(CONNECT4, 300, 42):
        for action, features in features_of(position)[1].items():
            is_on_own_threat = (features[1] - connect4_features.COLUMN) // 8 % 2
            assert is_on_own_threat == (position.play(action).result == -1)
            wins += is_on_own_threat
    assert wins > 20
