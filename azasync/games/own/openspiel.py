"""A game of OpenSpiel's, such as `openspiel:breakthrough(rows=6,columns=6)`.

OpenSpiel cannot make a position from numbers, only by playing its moves. So a state is the moves that led to it, and
the positions that were asked for last are kept.
"""

import contextlib
import importlib
import os
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

import numpy as np

from azasync.batch import Array, State
from azasync.errors import GameError
from azasync.games.game import Game
from azasync.support.text import first_line

PREFIX = "openspiel:"
MAX_MOVES = 1_200  # That a state can hold. Self-play and matches stop a game well before that.
SPARE_MOVES = 4  # Some games outlast their own `max_game_length`, as Hex does with a swap.
KEPT_POSITIONS = 50_000
_LENGTH, _SIDE, _MOVES = range(3)  # A state is the number of moves, whose view it is, and the moves, four to a number.


class OpenSpielGame(Game):
    """Raises `GameError` unless OpenSpiel is installed, has the game, and it is of the kind that azasync can learn."""

    has_exact_range = False  # Some of its games declare too narrow a range, which a user cannot mend.

    def __init__(self, game: str) -> None:
        self._game = _load(game)
        self._text = game
        self.num_actions = self._game.num_distinct_actions() + 1  # The last is never legal, but stored nets have it.
        self.num_players = self._game.num_players()
        self.num_outcomes = self._game.max_chance_outcomes()
        self.value_range = _value_range(self._game)
        plies = self._game.max_game_length() * (1 + 2 * bool(self.num_outcomes))  # That leaves out chance's moves.
        self._longest = min(plies + SPARE_MOVES, MAX_MOVES)
        self._positions = OrderedDict[bytes, Any]()
        self._have_names: dict[tuple[int, ...], bool] = {}  # Whether OpenSpiel tells these outcomes apart.

    def has_own(self, method: str) -> bool:
        uses = {
            "player_to_move": self.num_players == 2,
            "move_reward": self.value_range is not None,
            **dict.fromkeys(["is_chance_turn", "chance_outcomes"], self.num_outcomes > 0),
        }
        return uses.get(method, super().has_own(method))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self._text,)

    @property
    def name(self) -> str:
        return PREFIX + self._text

    def initial_state(self) -> State:
        state = np.zeros(_MOVES + (self._longest + 3) // 4, np.int64)
        state[_SIDE] = max(self._game.new_initial_state().current_player(), 0)
        return state

    def player_to_move(self, state: State) -> int:
        return int(state[_SIDE])

    def is_chance_turn(self, state: State) -> bool:
        return bool(self.num_outcomes and self._position(state).is_chance_node())

    def chance_outcomes(self, state: State) -> dict[int, float]:
        return dict(self._position(state).chance_outcomes())

    def legal_actions(self, state: State) -> list[int]:
        return self._position(state).legal_actions()

    def apply(self, state: State, action: int) -> State:
        child, position = np.array(state, np.int64), self._position(state).child(action)
        if position.is_player_node():  # Before chance's move, the view stays the last player's.
            child[_SIDE] = position.current_player()
        elif position.is_terminal():
            child[_SIDE] = (state[_SIDE] + 1) % self.num_players
        child[_MOVES:].view(np.uint16)[state[_LENGTH]] = action
        child[_LENGTH] += 1
        self._keep(child, position)
        return child

    def move_reward(self, state: State, action: int) -> float:
        if not self.value_range:
            return 0
        position, side = self._position(state), state[_SIDE]
        return float(position.child(action).returns()[side] - position.returns()[side])

    def terminal_value(self, state: State) -> int | None:
        position = self._position(state)
        if position.is_terminal() and not self.value_range:
            return int(np.sign(position.returns()[state[_SIDE]]))
        return 0 if position.is_terminal() or state[_LENGTH] == self._longest else None

    def ending(self, state: State) -> str:
        return super().ending(state) if self._position(state).is_terminal() else f"the limit of {self._longest:,} moves"

    def encode(self, state: State) -> Array:
        """OpenSpiel's observation, and two more planes: whose view this is, and whether another moves next."""
        position, side = self._position(state), int(state[_SIDE])
        shape = self._game.observation_tensor_shape()
        seen = np.array(position.observation_tensor(side), np.float32).reshape(-1, *[1, 1, *shape][-2:])
        planes = np.concatenate([seen, np.zeros((2, *seen.shape[1:]), np.float32)])
        planes[-2, 0, 0] = side
        planes[-1, 0, 0] = position.current_player() != side
        return planes

    def action_name(self, state: State, action: int) -> str:
        position = self._position(state)
        gap = "_" if self.num_outcomes else ""  # With none, the two steps of a backgammon move would run together.
        return gap.join(position.action_to_string(position.current_player(), action).split())

    def outcome_name(self, state: State, outcome: int) -> str:
        outcomes = tuple(self.chance_outcomes(state))
        if outcomes not in self._have_names:
            self._have_names[outcomes] = len({self.action_name(state, each) for each in outcomes}) == len(outcomes)
        return self.action_name(state, outcome) if self._have_names[outcomes] else super().outcome_name(state, outcome)

    def as_text(self, state: State) -> str:
        """OpenSpiel's own drawing of the board."""
        return str(self._position(state))

    def _position(self, state: State) -> Any:
        position = self._positions.get(_key_of(state))
        if position is None:
            position = self._game.new_initial_state()
            for action in np.array(state[_MOVES:], np.int64).view(np.uint16)[: state[_LENGTH]].tolist():
                position.apply_action(action)
            self._keep(state, position)
        return position

    def _keep(self, state: State, position: Any) -> None:
        self._positions[_key_of(state)] = position
        if len(self._positions) > KEPT_POSITIONS:
            self._positions.popitem(last=False)


def _key_of(state: State) -> bytes:
    return state[_LENGTH].tobytes() + state[_MOVES:].tobytes()


def _value_range(game: Any) -> tuple[float, float] | None:
    """None for a game that is won or lost. Between two players, only chance makes the size of a win count."""
    low, high = game.min_utility(), game.max_utility()
    if game.num_players() == 1:
        return min(low, 0.0), max(high, 0.0)
    return (-high, high) if game.max_chance_outcomes() and high > 1 else None


def _load(text: str) -> Any:
    try:
        import pyspiel
    except ImportError:
        raise GameError(
            "OpenSpiel's games need it: install the extra azasync[openspiel], or run `pip install open-spiel`"
        ) from None
    if text.partition("(")[0] not in pyspiel.registered_names():
        importlib.import_module("open_spiel.python.games")  # That registers the games that are written in Python.
    if text.partition("(")[0] not in pyspiel.registered_names():
        raise GameError(f"OpenSpiel has no game {text.partition('(')[0]!r}: `pyspiel.registered_names()` lists them")
    try:
        with _silent_stderr():
            game = pyspiel.load_game(text)
    except (RuntimeError, ValueError, LookupError) as error:
        raise GameError(f"OpenSpiel cannot load {text}: {first_line(error)}") from error
    kind, kinds = game.get_type(), pyspiel.GameType
    obstacles = {
        f"it is for {game.num_players()} players, not one or two": game.num_players() > 2,
        "its players move at once": kind.dynamics != kinds.Dynamics.SEQUENTIAL,
        "its players do not see everything": kind.information != kinds.Information.PERFECT_INFORMATION,
        "it does not list the outcomes of its chance": kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC,
        "one player's win is not the other's loss": game.num_players() == 2 and kind.utility != kinds.Utility.ZERO_SUM,
        "it gives a net no observation": not kind.provides_observation_tensor,
    }
    for reason, holds in obstacles.items():
        if holds:
            raise GameError(f"azasync cannot learn {text}: {reason}")
    return game


@contextlib.contextmanager
def _silent_stderr() -> Iterator[None]:
    """OpenSpiel prints each error that it raises."""
    usual = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(usual, 2)
        os.close(usual)
