import tracemalloc

import numpy as np
import pytest

from azasync import AzasyncError, Position, textbook_search
from azasync.games.chess.board import CASTLING, CLOCK, EN_PASSANT, KING, QUEEN, US
from tests.helpers import CHESS, CONNECT4, TICTACTOE

SHUFFLE = "Nf3 Nf6 Ng1 Ng8 "
DRAWN = [f"startpos moves {2 * SHUFFLE}", "7k/8/8/6K1/8/8/8/R7 w - - 100 99", "7k/8/6K1/8/8/8/8/8 w"]


def changed_start(index, word):
    state = CHESS.initial_state()
    state[index] = word
    return state


def test_a_long_game_of_reversible_moves_takes_memory_in_step_with_its_length():
    position = Position.start(CHESS)
    actions = [each.last_action for each in position.play_all(SHUFFLE.split()).history()[1:]]
    tracemalloc.start()
    for action in actions * 1_000:
        position = position.play_on(action)
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(position.keys) == 4_001 and size < 10 << 20  # A copy of the keys in each position is 64 MB.


def test_only_the_third_time_is_a_draw():
    history = CHESS.parse_position(f"startpos moves e4 e5 {2 * SHUFFLE}").history()
    assert [each.result for each in history] == [None] * 10 + [0]
    assert history[-1].keys == tuple(each.key for each in history[2:])


@pytest.mark.parametrize(
    ("game", "state"),
    [
        (CHESS, np.zeros(12, int)),
        (CHESS, np.full(12, -1)),
        (CHESS, np.zeros(11, int)),
        (CHESS, "startpos"),
        (CHESS, changed_start(QUEEN, -1)),
        (CHESS, changed_start(KING, 0)),
        (CHESS, changed_start(US, 0)),
        (CHESS, changed_start(CASTLING, 1 << 20)),
        (CHESS, changed_start(EN_PASSANT, 1 << 3)),
        (CHESS, changed_start(EN_PASSANT, 1 << 44)),
        (CHESS, changed_start(CLOCK, -1)),
        (CONNECT4, [-1, 0]),
        (CONNECT4, [1, 1]),
        (CONNECT4, [2, 0]),
        (CONNECT4, [0.5, 0]),
        (CONNECT4, [1 << 70, 0]),
        (TICTACTOE, np.zeros((3, 3), int)),
    ],
)
def test_a_state_that_is_not_the_games_is_refused(game, state):
    with pytest.raises(AzasyncError):
        Position.start(game, state)


def test_the_textbook_search_hands_no_unchecked_state_to_a_kernel():
    with pytest.raises(AzasyncError, match="impossible"):
        textbook_search(CHESS, np.zeros(12, int), lambda _: (np.ones(CHESS.num_actions), 0.0), 5)


@pytest.mark.parametrize("game", [CHESS, CONNECT4, TICTACTOE], ids=lambda game: game.name)
def test_every_state_of_a_real_game_is_taken(game):
    rng = np.random.default_rng(0)
    for _ in range(3):
        for position in Position.start(game).play_randomly(120, rng).history():
            assert Position.start(game, position.state.tolist(), position.mover).key == position.key


@pytest.mark.parametrize("text", ["startpos", *DRAWN])
def test_only_legal_actions_have_names_even_after_a_draw(text):
    position = CHESS.parse_position(text)
    legal = CHESS.parse_action(position.state, "e4" if "startpos" in text else "Kf5")
    assert position.names([legal]) in (["e2e4"], ["g5f5"], ["g6f5"])
    for wrong in [99999, -1, "e4", None, *range(63, CHESS.num_actions, 64)]:  # The last are all moves from h8.
        with pytest.raises(AzasyncError):
            position.names([wrong])
