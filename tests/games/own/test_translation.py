"""Nets for two games of the same rules play each other."""

import numpy as np
import pytest

import azasync
from azasync import AzasyncError, Position
from azasync.games.own.translation import Translation, carry_over
from tests.helpers import TICTACTOE, random_net
from tests.plain_tictactoe import TicTacToe

TURN = np.array([4, 0, 8, 2, 6, 1, 7, 3, 5])  # No symmetry of the board.


class OnePlane(TicTacToe):
    """Wider states, and other planes."""

    name = "one-plane"

    def initial_state(self):
        return np.zeros(10, np.int64)

    def legal_actions(self, state):
        return super().legal_actions(state[:9])

    def terminal_value(self, state):
        return super().terminal_value(state[:9])

    def encode(self, state):
        return state[:9].reshape(1, 3, 3)

    def symmetries(self):
        return []


class Renumbered(OnePlane):
    """Other numbers for the same moves, which keep their names."""

    name = "renumbered"

    def legal_actions(self, state):
        return [action for action, cell in enumerate(TURN) if state[cell] == 0]

    def apply(self, state, action):
        return super().apply(state, TURN[action])

    def action_name(self, state, action):
        return str(TURN[action] + 1)


class Lettered(OnePlane):
    """Other names for the same numbers."""

    name = "lettered"

    def action_name(self, state, action):
        return "abcdefghi"[action]


class Misere(OnePlane):
    name = "misere"

    def terminal_value(self, state):
        return (result := super().terminal_value(state)) and -result


class NoCentreFirst(OnePlane):
    name = "no-centre"

    def legal_actions(self, state):
        return [action for action in super().legal_actions(state) if action != 4 or state.any()]


class RareDraw(OnePlane):
    name = "rare-draw"

    def terminal_value(self, state):
        return 0 if state[:9].tolist() == [-1, -1, -1, 1, 1, 0, 0, 0, 0] else super().terminal_value(state)


@pytest.mark.parametrize("kind", [OnePlane, Renumbered, Lettered])
def test_a_position_is_carried_over_and_each_move_back(kind):
    translation = Translation(TICTACTOE, kind())
    position = TICTACTOE.parse_position("1259")
    twin = translation.position(position)
    assert twin.state[:9].tolist() == position.state.tolist() and len(twin.history()) == 5
    for action in twin.legal_actions:
        child = position.play(translation.action_back(position, action))
        assert twin.play(action).state[:9].tolist() == child.state.tolist()


def test_a_strong_net_stays_strong_in_a_game_with_other_numbers():
    strong = azasync.load_net("bundled", "tictactoe")
    score = azasync.play_match(random_net(Renumbered()), strong, games=20, simulations=2)
    assert score.losses > 10 and score.losses > 3 * score.wins


@pytest.mark.parametrize("limit", [["--simulations", 2], ["--clock", "1+0.1"]], ids=["simulations", "clock"])
def test_eval_takes_the_net_of_another_class(cli, limit):
    random_net(Renumbered()).save("other.safetensors")
    ours = "--game", "tictactoe", "--checkpoint", "bundled"
    assert cli("eval", *ours, "--opponent", "other.safetensors", "--games", 1, *limit).status == 0


@pytest.mark.parametrize(
    ("game", "difference"),
    [
        (Misere(), r"after [\d ]+, the game is won in the first and is lost in the second"),
        (NoCentreFirst(), "at the start, the move 5 is legal only in the second"),
        (azasync.load_game("connect4"), "at the start, the move 8 is legal only in the second"),
    ],
)
def test_other_rules_are_refused_with_the_first_difference(game, difference):
    with pytest.raises(AzasyncError, match=f"plays {game.name}, not tictactoe, and their rules differ: {difference}"):
        azasync.play_match(random_net(TICTACTOE), random_net(game), games=2)


def test_a_difference_that_random_games_miss_is_found_when_it_comes_up():
    translation = Translation(TICTACTOE, RareDraw())
    with pytest.raises(AzasyncError, match="after 1 4 2 5 3, the game is drawn in the first and is lost"):
        translation.position(TICTACTOE.parse_position("14253"))


def test_a_position_that_has_no_moves_behind_it_cannot_be_carried_over():
    with pytest.raises(AzasyncError, match="only be carried over to one-plane with its moves"):
        carry_over(Position.start(TICTACTOE, [1, -1, 0, 0, 0, 0, 0, 0, 0]), OnePlane())
