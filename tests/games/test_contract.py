import numpy as np
import pytest
from othello import PASS, Othello

from azasync import Position, Symmetry, check_game, load_game
from azasync.errors import GameError, NotationError
from azasync.support import bits
from azasync.support.jit import recursive
from tests.helpers import CHESS, CONNECT4, TICTACTOE
from tests.plain_tictactoe import TicTacToe

GAMES = [TICTACTOE, CONNECT4, CHESS, Othello()]


@pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)
def test_every_game_conforms(game):
    check_game(game, games=1)


@pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)
def test_features_stay_in_range(game):
    rng = np.random.default_rng(0)
    states = [each.state for _ in range(3) for each in Position.start(game).play_randomly(200, rng).history()]
    for feature_set in game.feature_sets.values():
        features = feature_set.extract(game.describe(np.array(states)))
        assert features.active[: features.starts[-1]].max() < feature_set.position_features
        assert features.moves.max() < feature_set.move_features


def scribble(self, state, action):
    state[action] = 1
    return -state


@pytest.mark.parametrize(
    ("method", "broken"),
    [
        ("num_actions", 0),
        ("initial_state", lambda self: [0] * 9),
        ("legal_actions", lambda self, state: [9]),
        ("legal_actions", lambda self, state: []),
        ("legal_actions", lambda self, state: [1, 1]),
        ("apply", scribble),
        ("apply", lambda self, state, action: 1 / 0),
        ("terminal_value", lambda self, state: 0.5 if state.any() else None),
        ("encode", lambda self, state: state),
        ("symmetries", lambda self: [Symmetry(lambda states: states[:, ::-1], np.arange(9))]),
    ],
)
def test_a_broken_game_is_told_which_method(method, broken):
    with pytest.raises(GameError, match=rf"Broken\.{method}"):
        check_game(type("Broken", (TicTacToe,), {method: broken})())


@pytest.mark.parametrize(
    ("name", "message"),
    [("go", "unknown game"), ("nowhere:Game", "No module named"), ("pathlib:Path", "not a subclass")],
)
def test_a_game_that_cannot_be_loaded(name, message):
    with pytest.raises(GameError, match=message):
        load_game(name)


def test_othello_has_passes_and_all_three_results_for_the_mover():
    rng, results, passes = np.random.default_rng(1), set(), 0
    for _ in range(60):
        position = Position.start(Othello())
        while position.result is None:
            passes += position.legal_actions == [PASS]
            position = position.play(rng.choice(position.legal_actions))
        results.add(position.result)
    assert results == {-1, 0, 1} and passes


def test_connect4_matches_a_plain_grid():
    rng = np.random.default_rng(0)
    steps = [(0, 1), (1, 0), (1, 1), (1, -1)]
    for _ in range(60):
        position, columns = Position.start(CONNECT4), [[] for _ in range(7)]
        while position.result is None:
            assert position.legal_actions == [x for x in range(7) if len(columns[x]) < 6]
            action = rng.choice(position.legal_actions)
            columns[action].append(position.mover)
            discs = {(x, y) for x in range(7) for y, side in enumerate(columns[x]) if side == position.mover}
            won = any(all((x + i * dx, y + i * dy) in discs for i in range(4)) for x, y in discs for dx, dy in steps)
            position = position.play(action)
            assert position.result == (-1 if won else 0 if sum(map(len, columns)) == 42 else None)
            assert {(x, 5 - y) for y, x in np.argwhere(CONNECT4.encode(position.state)[1])} == discs


@pytest.mark.parametrize(("text", "message"), [("8", "not a legal move"), ("12121213", "game is over")])
def test_a_bad_run_of_digits_is_refused(text, message):
    with pytest.raises(NotationError, match=message):
        CONNECT4.parse_position(text)


def test_compiled_bit_operations_equal_their_python_twins():
    def apply_all(board):
        squares = 0
        for square in bits.squares(board):
            squares = 3 * squares % 1009 + square
        moved = bits.flip(board), bits.shift_down(board, 9), bits.wrapping_product(board, board), bits.bit(63)
        return bits.count(board), bits.lowest(board), bits.highest(board), squares, moved

    compiled = recursive(apply_all)
    for board in [0, -1, *np.random.default_rng(0).integers(-(2**63), 2**63, 20).tolist()]:
        assert compiled(board) == apply_all(board)


@pytest.mark.parametrize("game", [CHESS, CONNECT4])
@pytest.mark.parametrize("action", [-1, 7, 99_999, 1.5])
def test_an_illegal_action_never_reaches_a_kernel(game, action):
    start = Position.start(game)
    for attempt in (start.play, lambda given: start.names([given]), lambda given: game.apply(start.state, given)):
        with pytest.raises(NotationError, match="legal actions"):
            attempt(action)


def test_a_state_of_another_game_is_refused():
    with pytest.raises(NotationError, match="a row of 12 integers"):
        Position.start(CHESS, CONNECT4.initial_state())
