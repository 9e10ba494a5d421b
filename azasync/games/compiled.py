"""Games whose rules are kernels. Those run in self-play's own loop, on a CPU or a GPU."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from azasync.batch import ONGOING, ROW, Array, Batch, State, Wave, wave_of
from azasync.errors import NotationError
from azasync.games.game import Game
from azasync.games.position import as_state


class Kernels(NamedTuple):
    """A game's rules and planes."""

    step: Callable[[Wave, Batch], int]  # Fills the batch as `Game.step` describes, and returns the number of moves.
    fill_planes: Callable[[Array, Array], None]  # From states into planes that are zero so far.
    #: Whether those are [positions, cells, planes], and not [positions, planes, height, width].
    has_cells_first: bool = False


class CompiledGame(Game):
    """A game that is written in the batch form, from which the one-position methods follow."""

    @property
    @abstractmethod
    def kernels(self) -> Kernels:
        """Its rules and planes."""

    def step_into(self, wave: Wave, batch: Batch) -> int:
        """Fill `batch` as `step` describes, and return the number of moves."""
        return self.kernels.step(wave, batch)

    def planes(self, states: Array) -> Array:
        planes = np.zeros((len(states), *self.plane_shape), np.float32)
        self.kernels.fill_planes(states, planes)
        return planes

    def decode(self, planes: Array) -> Array:
        """The reverse of `planes`: the states [positions, state width] of [positions, planes, height, width]."""
        raise NotImplementedError

    def check_state(self, state: State) -> None:
        """Raise `NotationError` if the kernels cannot be trusted with this row of int64."""

    def checked_state(self, state: State) -> State:
        """A state from outside, as int64. Raises `NotationError` if it is not one of this game's."""
        state = as_state(self, state)
        self.check_state(state)
        return state

    def step(self, wave: Wave) -> Batch:
        size, width = wave.shape
        states = np.empty((size, width - 1), np.int64)
        rows = np.zeros(size, ROW)
        moves = np.empty(size * self.max_moves, np.int16)
        has_chance = self.traits.has_chance
        logits = np.zeros(len(moves) * has_chance, np.float32)  # The rules write only those of chance.
        total = self.step_into(wave, Batch(states, rows, moves, logits))
        return Batch(states, rows, moves[:total], logits[:total] if has_chance else np.zeros(total, np.float32))

    def legal_actions(self, state: State) -> list[int]:
        return list(self._describe_one(state).moves.tolist())

    def apply(self, state: State, action: int) -> State:
        if action not in self.legal_actions(state):
            raise NotationError(f"{action!r} is not one of the state's legal actions")
        return self.apply_or_sample(state, action)

    def apply_or_sample(self, state: State, action: int) -> State:
        return np.asarray(self.step(wave_of(self.checked_state(state), action)).states[0])

    def chance_outcomes(self, state: State) -> dict[int, float]:
        batch = self._describe_one(state)
        return dict(zip(batch.moves.tolist(), np.exp(batch.logits).tolist(), strict=True))

    def terminal_value(self, state: State) -> float | None:
        outcome = self._describe_one(state).row(0).outcome
        return None if outcome == ONGOING else outcome

    def reversible_plies(self, state: State) -> int:
        return self._describe_one(state).row(0).clock

    def key(self, state: State) -> int:
        return self._describe_one(state).row(0).key

    def encode(self, state: State) -> Array:
        return np.asarray(self.planes(self.checked_state(state)[None])[0])

    def _describe_one(self, state: State) -> Batch:
        return self.step(wave_of(self.checked_state(state)))
