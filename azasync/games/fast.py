"""A game whose rules are plain functions of one position, which azasync compiles into its own loop."""

import functools
import math
import re
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from azasync.batch import DRAW, LOSS, NO_ACTION, ONGOING, WIN, Array, Batch, State, Wave, copy_into, wave_of
from azasync.errors import GameError, NotationError
from azasync.games.compiled import CompiledGame, Kernels
from azasync.games.features import PER_MOVE, PLANES, FeatureKernel, Features, FeatureSet
from azasync.games.own.faults import raised_by
from azasync.support.bits import GOLDEN_RATIO, shift_down, wrapping_product
from azasync.support.recompile import CheckingRecompiler, local_array

RULES = ("list_actions", "play", "outcome", "mark_planes", "clock")
_BROKEN = -1  # In the place of a number of moves: the rules have broken their contract.


class FastGame(CompiledGame):
    """Set `num_actions` and `plane_shape`, and write `initial_state` and the four abstract functions.

    They are static methods, in the subset of Python that numba compiles, and may call other such functions. A state
    is a one-dimensional array of int64, always **seen from the side to move**.
    """

    @staticmethod
    @abstractmethod
    def list_actions(state: State, actions: Array) -> int:
        """Write the legal actions of a game that is not over into `actions`, and return their number."""

    @staticmethod
    @abstractmethod
    def play(state: State, action: int) -> None:
        """Make a move in place, and turn the state to face the other player."""

    @staticmethod
    @abstractmethod
    def outcome(state: State) -> int:
        """1, 0 or -1 if the side to move has won, drawn or lost; `azasync.ONGOING` while the game goes on."""

    @staticmethod
    @abstractmethod
    def mark_planes(state: State, planes: Array) -> None:
        """Write the net's input into `planes`, which has `plane_shape` and is zero so far."""

    @staticmethod
    def clock(state: State) -> int:
        """How many of the last plies to search for repeats of a state. A third repeat is a draw."""
        return 0

    @property
    def kernels(self) -> Kernels:
        return _compile(type(self), self.num_actions, tuple(self.plane_shape))[0]

    @property
    def feature_sets(self) -> dict[str, FeatureSet]:
        feature_kernel = _compile(type(self), self.num_actions, tuple(self.plane_shape))[1]

        def extract(batch: Batch) -> Features:
            return self._run(batch.states, feature_kernel.extract, batch)

        return {PLANES: FeatureSet(math.prod(self.plane_shape), self.num_actions + 1, extract, feature_kernel)}

    def step_into(self, wave: Wave, batch: Batch) -> int:
        moves: int = self._run(wave, self.kernels.step, wave, batch)
        if moves == _BROKEN:
            raise self._fault_in(wave)
        return moves

    def planes(self, states: Array) -> Array:
        return self._run(states, super().planes, states)

    def check_state(self, state: State) -> None:
        try:
            self.planes(self.step(wave_of(state)).states)
        except GameError as error:
            raise NotationError(f"the rules cannot take this state: {error}") from error

    def _run(self, positions: Array, kernel: Callable[..., Any], *arguments: Any) -> Any:
        """Call a kernel that works on `positions`, a wave or states. Raises `GameError` if the rules go wrong."""
        try:
            return kernel(*arguments)
        except (GameError, MemoryError):
            raise
        except Exception as error:
            is_wave = positions.shape[1] > len(self.initial_state())
            wave = positions if is_wave else np.insert(positions, 0, NO_ACTION, axis=1)
            if isinstance(error, numba.core.errors.NumbaError):
                name = type(self).__name__
                raise self._fault_in(wave[:1], f"{name} cannot be compiled{_place_and_reason(error)}") from error
            raise self._fault_in(wave) from error

    def _fault_in(self, wave: Wave, otherwise: str = "") -> GameError:
        """Run the rules as plain Python, which can say what goes wrong and on which line."""
        name = type(self).__name__
        for action, *numbers in wave.tolist():
            state, actions = np.array(numbers), np.zeros(self.max_moves, np.int16)
            method = "play"
            try:
                with np.errstate(divide="raise"):
                    if action != NO_ACTION:
                        self.play(state, action)
                    method = "mark_planes"
                    self.mark_planes(state, np.zeros(self.plane_shape, np.float32))
                    method = "clock"
                    clock = self.clock(state)
                    method = "outcome"
                    outcome = self.outcome(state)
                    method = "list_actions"
                    count = self.list_actions(state, actions) if outcome == ONGOING else 1
            except Exception as error:
                return raised_by(f"{name}.{method}", error)
            if problem := self._problem_with(clock, outcome, count, actions):
                return GameError(f"{name}.{problem}, in the state {state.tolist()}")
        usual = f"{name} goes wrong only when it is compiled: does it read a local_array before writing it?"
        return GameError(otherwise or usual)

    def _problem_with(self, clock: Any, outcome: Any, count: Any, actions: Array) -> str | None:
        """What is wrong with the answers of the rules for one state."""
        for method, answer in (("clock", clock), ("outcome", outcome), ("list_actions", count)):
            if answer is None:
                return f"{method} returns nothing, where it must return a number"
        if outcome not in (LOSS, DRAW, WIN, ONGOING):
            return f"outcome must return -1, 0, 1 or ONGOING, not {outcome}"
        if not (count in range(1, len(actions) + 1) and 0 <= actions.min() <= actions.max() < self.num_actions):
            return "list_actions must give at least one action (a pass is one), each from 0 to num_actions - 1"
        return None


@functools.cache
def _compile(kind: type[FastGame], num_actions: int, plane_shape: tuple[int, ...]) -> tuple[Kernels, FeatureKernel]:
    """The three loops below, with this game's functions and sizes in them."""
    names = {name: getattr(kind, name) for name in RULES}
    names |= {"NUM_ACTIONS": int(num_actions), "PLANE_SHAPE": tuple(map(int, plane_shape))}
    recompiler = CheckingRecompiler()
    step, fill_planes, fill_features = (
        recompiler.entry(each, **names) for each in (_step, _fill_planes, _fill_features)
    )
    return Kernels(step, fill_planes), FeatureKernel(fill_features, 1, math.prod(plane_shape))


def _place_and_reason(error: Exception) -> str:
    """The user's innermost line, and numba's first words on it."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    places = re.findall(r'File "(.+?)", line (\d+)', text) + re.findall(r" at (\S+\.py) \((\d+)\)", text)
    own = [f" ({file}, line {line})" for file, line in places if not re.search(r"numba[/\\]|games[/\\]fast\.py", file)]
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("Failed in")]
    reason = " ".join(lines[:2] if lines[0].endswith(":") else lines[:1])[:200]
    if "NRT" in text or "Only accept returning of array" in text:
        reason = "it makes an array or a list: use azasync.local_array"
    return f"{''.join(own[:1])}: {reason}"


# What follows is compiled anew for each game, and these names then stand for that game's.
list_actions: Any = None
play: Any = None
outcome: Any = None
mark_planes: Any = None
clock: Any = None
NUM_ACTIONS = 0
PLANE_SHAPE = (0, 0, 0)


def _step(wave: Wave, batch: Batch) -> int:
    total = 0
    is_sound = True
    for i, row in enumerate(batch.rows):
        state = batch.states[i]
        copy_into(state, wave[i, 1:])
        if wave[i, 0] != NO_ACTION:
            play(state, wave[i, 0])
        result = outcome(state)
        row.outcome = result
        count = list_actions(state, batch.moves[total:]) if row.outcome == ONGOING else 0
        is_sound &= (row.outcome == result) & (LOSS <= row.outcome <= ONGOING)  # A fraction would be cut to 0.
        is_sound &= row.outcome != ONGOING or 0 < count <= NUM_ACTIONS
        for action in batch.moves[total : total + count]:
            is_sound &= 0 <= action < NUM_ACTIONS
        if not is_sound:  # A GPU cannot raise, so the search must be left with something that it can take.
            row.outcome, count = DRAW, 0
        row.key = _key(state)
        row.clock = clock(state)
        row.first_move = total
        row.move_count = count
        total += count
    return total if is_sound else _BROKEN


def _key(state: State) -> int:
    key = 0
    for number in state:
        key = wrapping_product(key ^ number, GOLDEN_RATIO) ^ shift_down(key, 29) ^ 1
    return int(key)


def _fill_planes(states: Array, planes: Array) -> None:
    for i in range(len(states)):
        mark_planes(states[i], planes[i])


def _fill_features(batch: Batch, features: Features, version: int) -> None:
    """The twin of `plain_features`."""
    planes = local_array(PLANE_SHAPE, np.float32)
    size = 0
    for i, row in enumerate(batch.rows):
        for cell in range(planes.size):
            planes.flat[cell] = 0
        mark_planes(batch.states[i], planes)
        for cell in range(planes.size):  # Each is written, and kept only if it counts.
            features.active[size] = cell
            size += planes.flat[cell] != 0
        features.starts[i + 1] = size
        for move in range(row.first_move, row.first_move + row.move_count):
            features.moves[move, 0] = batch.moves[move]
            for column in range(1, PER_MOVE):
                features.moves[move, column] = NUM_ACTIONS
