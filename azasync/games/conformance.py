"""One test that every game must pass."""

from collections.abc import Callable
from typing import Any

import numpy as np

from azasync.batch import State, wave_of
from azasync.errors import GameError
from azasync.games.faults import plain_errors
from azasync.games.game import Game
from azasync.games.symmetry import Symmetry
from azasync.support.checks import require, whole_number

MAX_ACTIONS = 32_000  # Actions are stored in 16 bits.
MAX_PLIES = 1_000


def check_game(game: Game, games: int = 5, seed: int = 0) -> None:
    """Play random games, and raise a `GameError` that names the first method to break the contract."""
    require(isinstance(game, Game), "game", "an instance of a subclass of azasync.Game", game)
    rng = np.random.default_rng(seed if seed is None else whole_number("seed", seed))
    with plain_errors():
        checker = _Checker(game)
        for _ in range(whole_number("games", games)):
            state = checker.start
            for _ in range(MAX_PLIES):
                legal = checker.check_position(state)
                if not legal:
                    break
                state = checker.check_move(state, legal[rng.integers(len(legal))])


class _Checker:
    """The checks of one game. Making it checks all that concerns the first position."""

    def __init__(self, game: Game) -> None:
        self.game = game
        size = getattr(game, "num_actions", None)
        is_valid = isinstance(size, int | np.integer) and 0 < size <= MAX_ACTIONS
        self.require(is_valid, "num_actions", f"must be a whole number from 1 to {MAX_ACTIONS:,}")
        start = self.call("initial_state")
        self.require(_is_state(start), "initial_state", "must return a one-dimensional numpy array of integers")
        self.start = start.astype(np.int64)
        self.require(self.call("terminal_value", self.start) is None, "terminal_value", "must be None at the start")
        self.plane_shape = np.shape(self.call("encode", self.start))
        self.require(len(self.plane_shape) == 3, "encode", "must return an array of shape [planes, height, width]")
        fits = not game.spatial_policy or game.num_actions % np.prod(self.plane_shape[1:]) == 0
        self.require(fits, "spatial_policy", "needs num_actions to be a multiple of the number of cells")
        self.symmetries: list[Symmetry] = self.call("symmetries")

    def check_position(self, state: State) -> list[int]:
        """Check all that is asked of one state, and return its legal actions."""
        planes = np.asarray(self.call("encode", state))
        is_sound = planes.shape == self.plane_shape and np.isfinite(planes).all()
        self.require(is_sound, "encode", f"must always return finite numbers of shape {self.plane_shape}")
        if self.call("terminal_value", state) is None:
            given = self.call("legal_actions", state)
            is_list = hasattr(given, "__len__") and all(isinstance(action, int | np.integer) for action in given)
            self.require(is_list, "legal_actions", "must return a list of whole numbers")
            self.require(len(set(given)) == len(given), "legal_actions", "must not list an action twice")
        return list(self.attempt("step", lambda: self.game.step(wave_of(state))).moves.tolist())

    def check_move(self, state: State, action: int) -> State:
        """Check all that is asked of one move, and return the state after it."""
        child = self.call("apply", state, action)
        self.require(_is_state(child) and child.shape == state.shape, "apply", "must return a state like the first")
        self.require(np.array_equal(child, self.call("apply", state, action)), "apply", "must not be random")
        name = self.call("action_name", state, action)
        self.require(self.call("parse_action", state, name) == action, "parse_action", "must undo action_name")
        child = child.astype(np.int64)
        for symmetry in self.symmetries:
            holds = self.attempt("symmetries", lambda each=symmetry: self.commutes(each, state, action, child))
            self.require(holds, "symmetries", "must map legal moves to legal moves with the same effect")
        return np.asarray(child)

    def commutes(self, symmetry: Symmetry, state: State, action: int, child: State) -> bool:
        """Whether turning the board and then moving is the same as moving and then turning the board."""
        image, child_image = symmetry.transform(np.stack([state, child]))
        game = self.game
        return (
            sorted(game.legal_actions(image)) == sorted(symmetry.actions[list(game.legal_actions(state))])
            and np.array_equal(game.apply(image, symmetry.actions[action]), child_image)
            and game.terminal_value(child_image) == game.terminal_value(child)
        )

    def call(self, method: str, *arguments: Any) -> Any:
        """Call one of the game's methods, which must leave the state that it is given alone."""
        copies = [np.copy(argument) if isinstance(argument, np.ndarray) else argument for argument in arguments]
        result = self.attempt(method, lambda: getattr(self.game, method)(*copies))
        self.require(all(map(np.array_equal, copies, arguments)), method, "must not change the state that it is given")
        return result

    def attempt(self, method: str, action: Callable[..., Any]) -> Any:
        """Run `action`, and blame `method` if it raises."""
        try:
            return action()
        except GameError:
            raise
        except Exception as error:
            raise GameError(f"{type(self.game).__name__}.{method} raised {error!r}") from error

    def require(self, holds: object, method: str, rule: str) -> None:
        """Unless `holds`, say that `method` breaks `rule`."""
        if not holds:
            raise GameError(f"{type(self.game).__name__}.{method} {rule}")


def _is_state(state: object) -> bool:
    return isinstance(state, np.ndarray) and state.ndim == 1 and state.size > 0 and state.dtype.kind in "iu"
