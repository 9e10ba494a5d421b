"""A game whose rules are plain functions of one position, which azasync compiles into its own loop."""

import functools
import math
import re
import traceback
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numba
import numpy as np

from azasync.batch import LARGEST_REWARD, NO_ACTION, ONGOING, Array, Batch, State, Wave, wave_of
from azasync.errors import GameError, NotationError
from azasync.games import fast_kernels
from azasync.games.compiled import CompiledGame, Kernels
from azasync.games.features import PLANES, FeatureKernel, Features, FeatureSet
from azasync.games.own.faults import raised_by
from azasync.games.own.one_by_one import problem_with_chances, problem_with_result
from azasync.games.traits import Traits
from azasync.support.recompile import CheckingRecompiler

RULES = (
    *("list_actions", "play", "outcome", "mark_planes", "clock"),
    *("player_to_move", "move_reward", "is_chance_turn", "list_outcomes", "play_chance"),
)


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
        """Make a move in place, and turn the state to face the side that then moves."""

    @staticmethod
    @abstractmethod
    def outcome(state: State) -> float:
        """1, 0 or -1 if the side to move has won, drawn or lost, or its score; `azasync.ONGOING` while it goes on."""

    @staticmethod
    @abstractmethod
    def mark_planes(state: State, planes: Array) -> None:
        """Write the net's input into `planes`, which has `plane_shape` and is zero so far."""

    @staticmethod
    def clock(state: State) -> int:
        """How many of the last plies to search for repeats of a state. A third repeat is a draw."""
        return 0

    # These three are as in `Game`.

    @staticmethod
    def player_to_move(state: State) -> int:
        return 0

    @staticmethod
    def move_reward(state: State, action: int) -> float:
        return 0

    @staticmethod
    def is_chance_turn(state: State) -> bool:
        return False

    @staticmethod
    def list_outcomes(state: State, outcomes: Array, probabilities: Array) -> int:
        """Write chance's outcomes and their probabilities, all above 0, and return their number. `play` gets one."""
        return 0

    @staticmethod
    def play_chance(state: State, generator: Array) -> None:
        """In the place of `list_outcomes`: make chance's move in place, with numbers from `uniform(generator)`."""

    def terminal_value(self, state: State) -> float | None:
        result = super().terminal_value(state)
        return self.outcome(np.array(state, np.int64)) if result is not None and self.traits.has_scores else result

    @cached_property
    def _sizes(self) -> "_Sizes":
        return _Sizes(int(self.num_actions), int(self.num_outcomes), tuple(map(int, self.plane_shape)), self.traits)

    @property
    def kernels(self) -> Kernels:
        return _compile(type(self), self._sizes)[0]

    @property
    def feature_sets(self) -> dict[str, FeatureSet]:
        feature_kernel = _compile(type(self), self._sizes)[1]

        def extract(batch: Batch) -> Features:
            return self._run(batch.states, feature_kernel.extract, batch)

        return {PLANES: FeatureSet(math.prod(self.plane_shape), self.num_actions + 1, extract, feature_kernel)}

    def step_into(self, wave: Wave, batch: Batch) -> int:
        moves: int = self._run(wave, self.kernels.step, wave, batch)
        if moves == fast_kernels.BROKEN:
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
            state = np.array(numbers)
            try:
                with np.errstate(divide="raise"):
                    problem = self._problem_after(state, action)
            except Exception as error:
                frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
                methods = [frame.f_code.co_name for frame in frames if frame.f_code.co_name in RULES]
                return raised_by(f"{name}.{methods[0]}" if methods else name, error)
            if problem:
                return GameError(f"{name}.{problem}, in the state {state.tolist()}")
        usual = f"{name} goes wrong only when it is compiled: does it read a local_array before writing it?"
        return GameError(otherwise or usual)

    def _problem_after(self, state: State, action: int) -> str | None:
        """Play a move in place. Then, what is wrong with the answers of the rules?"""
        traits = self.traits
        answers: dict[str, Any] = {}
        if action != NO_ACTION:
            answers["move_reward"] = self.move_reward(state, action)
            if traits.samples_chance and self.is_chance_turn(state):
                self.play_chance(state, np.array([fast_kernels.seed_of(state, action)]))
            else:
                self.play(state, action)
        self.mark_planes(state, np.zeros(self.plane_shape, np.float32))
        answers |= {rule: getattr(self, rule)(state) for rule in ("clock", "player_to_move", "outcome")}
        actions, probabilities = np.zeros(self.max_moves, np.int16), np.zeros(self.max_moves, np.float32)
        if answers["outcome"] == ONGOING and not self.is_chance_turn(state):
            answers["list_actions"] = self.list_actions(state, actions)
        elif answers["outcome"] == ONGOING and not traits.samples_chance:
            answers["list_outcomes"] = self.list_outcomes(state, actions, probabilities)
        if silent := [rule for rule, answer in answers.items() if answer is None]:
            return f"{silent[0]} returns nothing, where it must return a number"
        if answers["outcome"] != ONGOING and (problem := problem_with_result(self, answers["outcome"])):
            return f"outcome must return ONGOING, {problem}"
        if answers["player_to_move"] not in (0, 1):
            return f"player_to_move must return 0 or 1, not {answers['player_to_move']}"
        if not abs(answers.get("move_reward", 0)) <= LARGEST_REWARD * traits.score_per_value:
            return "move_reward must return a number that the value_range has room for"
        if (count := answers.get("list_outcomes")) is not None:
            chances = dict(zip(actions[:count].tolist(), probabilities[:count].tolist(), strict=True))
            problem = (
                "must leave out what cannot come" if 0 in chances.values() else problem_with_chances(self, chances)
            )
            return f"list_outcomes {problem}" if problem else None
        are_in_range = 0 <= actions.min() <= actions.max() < self.num_actions
        if not (answers.get("list_actions", 1) in range(1, self.num_actions + 1) and are_in_range):
            return "list_actions must give at least one action (a pass is one), each from 0 to num_actions - 1"
        return None


class _Sizes(NamedTuple):
    """All that the kernels take from a game's object."""

    num_actions: int
    num_outcomes: int
    plane_shape: tuple[int, ...]
    traits: Traits


@functools.cache
def _compile(kind: type[FastGame], sizes: _Sizes) -> tuple[Kernels, FeatureKernel]:
    """The loops of `fast_kernels`, with this game's functions and sizes in them."""
    traits = sizes.traits
    names = {name: getattr(kind, name) for name in RULES} | {
        "NUM_ACTIONS": sizes.num_actions,
        "NUM_OUTCOMES": sizes.num_outcomes,
        "PLANE_SHAPE": sizes.plane_shape,
        "IS_SOLO": traits.is_solo,
        "NAMES_MOVER": traits.names_mover,
        "SAMPLES_CHANCE": traits.samples_chance,
        "HAS_SCORES": traits.has_scores,
        "SCORE_PER_VALUE": float(traits.score_per_value),
        "VALUE_OF_ZERO": float(traits.value_of(0)),
    }
    recompiler = CheckingRecompiler()
    loops = fast_kernels.step, fast_kernels.fill_planes, fast_kernels.fill_features
    step, fill_planes, fill_features = (recompiler.entry(each, **names) for each in loops)
    return Kernels(step, fill_planes), FeatureKernel(fill_features, 1, math.prod(sizes.plane_shape))


def _place_and_reason(error: Exception) -> str:
    """The user's innermost line, and numba's first words on it."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    places = re.findall(r'File "(.+?)", line (\d+)', text) + re.findall(r" at (\S+\.py) \((\d+)\)", text)
    own = [
        f" ({file}, line {line})"
        for file, line in places
        if not re.search(r"numba[/\\]|games[/\\]fast(_kernels)?\.py", file)
    ]
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("Failed in")]
    reason = " ".join(lines[:2] if lines[0].endswith(":") else lines[:1])[:200]
    if "NRT" in text or "Only accept returning of array" in text:
        reason = "it makes an array or a list: use azasync.local_array"
    return f"{''.join(own[:1])}: {reason}"
