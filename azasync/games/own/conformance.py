"""One test that every game must pass."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from azasync.batch import State, wave_of
from azasync.errors import GameError
from azasync.games.fast import RULES, FastGame
from azasync.games.game import Game
from azasync.games.own.faults import plain_errors
from azasync.games.own.symmetry_check import problem_with_form, problem_with_moves
from azasync.games.pictures.drawing import layout, own_cells
from azasync.games.symmetry import Symmetry
from azasync.support.checks import require, whole_number

MAX_ACTIONS = 32_000  # Actions are stored in 16 bits.
MAX_PLIES = 1_000
CHECKED_GAMES = 256  # Of a `FastGame`.
SYMMETRY_MOVES = 3  # How many of each position's moves are also played in its images.


def check_game(game: Game, games: int = 5, seed: int = 0) -> None:
    """Play random games, and raise a `GameError` that names the first method to break the contract."""
    require(isinstance(game, Game), "game", "an instance of a subclass of azasync.Game", game)
    rng = np.random.default_rng(seed if seed is None else whole_number("seed", seed))
    with plain_errors():
        if isinstance(game, FastGame):
            _play_many_games(game, rng)
        checker = _Checker(game)
        for _ in range(whole_number("games", games)):
            checker.check_random_game(rng)


def _play_many_games(game: FastGame, rng: np.random.Generator) -> None:
    """Check the form of a compiled game, and play many random games of it at once."""
    name = type(game).__name__
    for rule in RULES:
        if not isinstance(inspect.getattr_static(game, rule), staticmethod):
            raise GameError(f"{name}.{rule} must be a @staticmethod, which takes no self")
    shape, size = getattr(type(game), "plane_shape", None), getattr(game, "num_actions", None)
    if not (isinstance(vars(game).get("plane_shape", shape), tuple) and len(game.plane_shape) == 3):
        raise GameError(f"{name}.plane_shape must be a tuple: (planes, height, width)")
    if not (isinstance(size, int | np.integer) and 0 < size <= MAX_ACTIONS):
        raise GameError(f"{name}.num_actions must be a whole number from 1 to {MAX_ACTIONS:,}")
    if not _is_state(game.initial_state()):
        raise GameError(f"{name}.initial_state must return a one-dimensional numpy array of integers")
    wave = wave_of(game.initial_state()).repeat(CHECKED_GAMES, axis=0)
    for _ in range(MAX_PLIES):
        batch = game.step(wave)
        game.planes(batch.states)
        goes_on = batch.rows["move_count"] > 0
        rows = batch.rows[goes_on]
        if not len(rows):
            return
        actions = batch.moves[rows["first_move"] + rng.integers(rows["move_count"])]
        wave = np.column_stack([actions, batch.states[goes_on]])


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
        self.symmetries: list[Symmetry] = self.attempt("symmetries", lambda: list(game.symmetries()))
        for number, symmetry in enumerate(self.symmetries):
            problem = problem_with_form(game, symmetry)
            self.require(not problem, f"symmetries()[{number}]", str(problem))
        cells = own_cells(game, self.start, 0)
        self.layout = layout(cells) if cells else []
        if game.forced_pass is not None:
            is_action = isinstance(game.forced_pass, int | np.integer) and 0 <= game.forced_pass < game.num_actions
            self.require(is_action, "forced_pass", "must be an action from 0 to num_actions - 1, or None")
            is_legal = game.forced_pass in self.check_position(self.start)
            self.require(not is_legal, "forced_pass", "must not be legal at the start")

    def check_random_game(self, rng: np.random.Generator) -> None:
        """Check each position and move of one game."""
        state = self.start
        for ply in range(MAX_PLIES):
            legal = self.check_position(state)
            self.check_picture(state, ply % 2)
            if not legal:
                return
            if self.game.forced_pass in legal:
                self.check_forced_pass(state, ply % 2, legal)
            moves = rng.permutation(legal)[:SYMMETRY_MOVES].tolist()
            child = self.check_move(state, moves[0])
            self.check_symmetries(state, moves)
            state = child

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
        return np.asarray(child, np.int64)

    def check_symmetries(self, state: State, moves: list[int]) -> None:
        """Check that the rules treat `state` and each of its images alike, for these of its moves."""
        for number, symmetry in enumerate(self.symmetries):
            problem = self.attempt("symmetries", partial(problem_with_moves, self.game, symmetry, state, moves))
            self.require(not problem, f"symmetries()[{number}]", f"{problem}, in the state {state.tolist()}")

    def check_picture(self, state: State, mover: int) -> None:
        """Check the game's own picture, if it has one."""
        if cells := own_cells(self.game, state, mover):
            rule = f"must always give the same places in the same order, but differs in the state {state.tolist()}"
            self.require(layout(cells) == self.layout, "picture", rule)

    def check_forced_pass(self, state: State, mover: int, legal: list[int]) -> None:
        """Check a state in which the forced pass is legal: people must be able to do without seeing it."""
        where = f"in the state {state.tolist()}"
        self.require(len(legal) == 1, "forced_pass", f"must be the only legal action, but is one of {legal} {where}")
        child = self.check_move(state, legal[0])
        rule = f"must give the turn back to a player who has a move, but is followed by another {where}"
        self.require(self.game.forced_pass not in self.check_position(child), "forced_pass", rule)
        before, after = own_cells(self.game, state, mover), own_cells(self.game, child, 1 - mover)
        is_unseen = all((old.text, old.side) == (new.text, new.side) for old, new in zip(before, after, strict=False))
        self.require(is_unseen, "forced_pass", f"must only change the viewpoint, but changes the picture {where}")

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
