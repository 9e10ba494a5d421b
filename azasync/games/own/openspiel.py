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

    def __init__(self, game: str) -> None:
        self._game = _load(game)
        self._text = game
        self.forced_pass: int = self._game.num_distinct_actions()
        self.num_actions = self.forced_pass + 1
        self._longest = min(self._game.max_game_length() + SPARE_MOVES, MAX_MOVES)
        self._positions = OrderedDict[bytes, Any]()

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self._text,)

    @property
    def name(self) -> str:
        return PREFIX + self._text

    def initial_state(self) -> State:
        state = np.zeros(_MOVES + (self._longest + 3) // 4, np.int64)
        state[_SIDE] = self._game.new_initial_state().current_player()
        return state

    def legal_actions(self, state: State) -> list[int]:
        position = self._position(state)
        return position.legal_actions() if position.current_player() == state[_SIDE] else [self.forced_pass]

    def apply(self, state: State, action: int) -> State:
        child = np.array(state, np.int64)
        child[_SIDE] ^= 1
        if action != self.forced_pass:
            child[_MOVES:].view(np.uint16)[state[_LENGTH]] = action
            child[_LENGTH] += 1
            self._keep(child, self._position(state).child(action))
        return child

    def terminal_value(self, state: State) -> int | None:
        position = self._position(state)
        if position.is_terminal():
            return int(np.sign(position.returns()[state[_SIDE]]))
        return 0 if state[_LENGTH] == self._longest else None

    def ending(self, state: State) -> str:
        return super().ending(state) if self._position(state).is_terminal() else f"the limit of {self._longest:,} moves"

    def encode(self, state: State) -> Array:
        """OpenSpiel's observation, and two more planes: whose view this is, and whether that side must pass."""
        position, side = self._position(state), int(state[_SIDE])
        shape = self._game.observation_tensor_shape()
        seen = np.array(position.observation_tensor(side), np.float32).reshape(-1, *[1, 1, *shape][-2:])
        planes = np.concatenate([seen, np.zeros((2, *seen.shape[1:]), np.float32)])
        planes[-2, 0, 0] = side
        planes[-1, 0, 0] = position.current_player() == 1 - side
        return planes

    def action_name(self, state: State, action: int) -> str:
        if action == self.forced_pass:
            return "pass"
        position = self._position(state)
        return "".join(position.action_to_string(position.current_player(), action).split())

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
        f"it is for {game.num_players()} players, not two": game.num_players() != 2,
        "its players move at once": kind.dynamics != kinds.Dynamics.SEQUENTIAL,
        "its players do not see everything": kind.information != kinds.Information.PERFECT_INFORMATION,
        "it has chance": kind.chance_mode != kinds.ChanceMode.DETERMINISTIC,
        "one player's win is not the other's loss": kind.utility != kinds.Utility.ZERO_SUM,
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
