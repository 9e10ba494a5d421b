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
from azasync.games.own.declarations import MAX_ACTIONS, check_declarations
from azasync.games.own.faults import plain_errors
from azasync.games.own.randomness import hidden_seed
from azasync.games.own.symmetry_check import problem_with_form, problem_with_moves
from azasync.games.pictures.drawing import layout, own_cells
from azasync.games.position import Position
from azasync.games.symmetry import Symmetry
from azasync.support.checks import require, whole_number

MAX_PLIES = 1_000
CHECKED_GAMES = 256  # Of a `FastGame`.
SYMMETRY_MOVES = 3  # How many of each position's moves are also played in its images.
REPEATS = 8  # Of `initial_state`, to see whether it is random.
DECLARE_CHANCE = "let chance move, with is_chance_turn"


def check_game(game: Game, games: int = 5, seed: int = 0) -> None:
    """Play random games, and raise a `GameError` that names the first method to break the contract."""
    require(isinstance(game, Game), "game", "an instance of a subclass of azasync.Game", game)
    rng = np.random.default_rng(seed if seed is None else whole_number("seed", seed))
    with plain_errors():
        check_declarations(game)
        if isinstance(game, FastGame):
            _play_many_games(game, rng)
        checker = _Checker(game)
        for _ in range(whole_number("games", games)):
            checker.check_random_game(rng)
        checker.check_for_seeds()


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
        is_fixed = all(np.array_equal(start, self.call("initial_state")) for _ in range(REPEATS))
        self.require(is_fixed, "initial_state", "must not be random: for a new start in each game, write random_start")
        self.seen = [self.start]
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

    def check_random_game(self, rng: np.random.Generator) -> None:
        """Check each position and move of one game."""
        start = self.check_random_start(int(rng.integers(2**62)))
        self.check_position(start)  # Each state is checked before a `Position` is made of it.
        position = Position.start(self.game, start)
        for _ in range(MAX_PLIES):
            state = position.state
            self.seen.append(state)
            legal = position.legal_actions
            self.check_picture(state, position.mover)
            if not legal:
                self.check_range(position)
                return
            moves = rng.permutation(legal)[:SYMMETRY_MOVES].tolist()
            self.check_position(self.check_move(position, moves[0]))
            if not position.chances:
                self.check_symmetries(state, moves)
            position = position.play_on(moves[0])

    def check_random_start(self, seed: int) -> State:
        """Check one first state, and return it."""
        first, again = (
            self.attempt("random_start", lambda: self.game.random_start(np.random.default_rng(seed))) for _ in range(2)
        )
        is_like_first = _is_state(first) and first.shape == self.start.shape
        self.require(is_like_first, "random_start", "must return a state like initial_state's")
        self.require(np.array_equal(first, again), "random_start", "must take all its randomness from rng")
        self.require(self.call("terminal_value", first) is None, "random_start", "must not return a finished game")
        return np.asarray(first, np.int64)

    def check_range(self, end: Position) -> None:
        """Check that what was still to gain, from each position of a finished game, is in the `value_range`."""
        if self.game.has_exact_range and (bounds := self.game.value_range):
            assert end.result is not None
            for position in end.history():
                gain = (end.result if position.mover == end.mover else -end.result) - position.rewards
                is_inside = abs(self.game.traits.value_of(gain)) <= 1 + 1e-6
                self.require(is_inside, "value_range", f"is {bounds}, but a random game went on to gain {gain:g}")

    def check_for_seeds(self) -> None:
        """Check that no dice are hidden in the state."""
        place = hidden_seed(self.game, np.array(self.seen))
        problem = f"depends on the state's number {place}, which encode does not show. A search would foresee such dice"
        self.require(place is None, "apply", f"{problem}: {DECLARE_CHANCE}")

    def check_position(self, state: State) -> None:
        """Check all that is asked of one state."""
        planes = np.asarray(self.call("encode", state))
        is_sound = planes.shape == self.plane_shape and np.isfinite(planes).all()
        self.require(is_sound, "encode", f"must always return finite numbers of shape {self.plane_shape}")
        goes_on = self.call("terminal_value", state) is None
        if goes_on and self.call("is_chance_turn", state):
            if not self.game.traits.samples_chance:
                self.repeat("chance_outcomes", state)
        elif goes_on:
            given = self.call("legal_actions", state)
            is_list = hasattr(given, "__len__") and all(isinstance(action, int | np.integer) for action in given)
            self.require(is_list, "legal_actions", "must return a list of whole numbers")
            self.require(len(set(given)) == len(given), "legal_actions", "must not list an action twice")
        self.attempt("step", lambda: self.game.step(wave_of(state)))

    def check_move(self, position: Position, action: int) -> State:
        """Check all that is asked of one move or outcome, and return the state after it."""
        state = position.state
        if position.chances and self.game.traits.samples_chance:
            method = "sample_chance"
            child, again = (
                self.attempt(method, lambda: self.game.apply_or_sample(state.copy(), action)) for _ in range(2)
            )
            self.require(np.array_equal(child, again), method, "must take all its randomness from rng")
        else:
            method, child = "apply", self.repeat("apply", state, action)
        self.require(_is_state(child) and child.shape == state.shape, method, "must return a state like the first")
        if self.game.traits.has_rewards:
            self.repeat("move_reward", state, action)
        if not position.chances:
            name = self.call("action_name", state, action)
            self.require(self.call("parse_action", state, name) == action, "parse_action", "must undo action_name")
        elif not self.game.traits.samples_chance:
            names = [str(self.call("outcome_name", state, each)).lower() for each in position.legal_actions]
            are_words = len(set(names)) == len(names) and all(len(name.split()) == 1 for name in names)
            self.require(are_words, "outcome_name", "must give each outcome a name of its own, with no spaces")
        return np.asarray(child, np.int64)

    def repeat(self, method: str, *arguments: Any) -> Any:
        """`call` a method more than once, and check that it always gives the same."""
        first = self.call(method, *arguments)
        self.require(
            np.array_equal(first, self.call(method, *arguments)), method, f"must not be random: {DECLARE_CHANCE}"
        )
        return first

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
