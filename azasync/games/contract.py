"""The contract between a game and the rest of the engine: its rules, one position at a time."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from azasync.batch import Array, State
from azasync.games.symmetry import Symmetry
from azasync.games.traits import SEARCHED_SEEDS, Traits


class StartKind(NamedTuple):
    """A kind of position, other than the first, that self-play can start from."""

    random_state: Callable[[np.random.Generator], State]  # In it the first player is to move, and the game goes on.
    is_ending: bool = False  # Finishing such a game is what it teaches: it is never resigned, and has `ending_lambda`.


class Contract(ABC):
    """What a game must say about itself, and what it may. Games derive from `Game`, which adds to this."""

    num_actions: int
    #: Whether the policy is `num_actions / cells` planes with an action on each cell, as in chess.
    spatial_policy = False
    #: With 1, the game is a puzzle, which needs a `value_range`.
    num_players = 2
    #: The least and the most that a player can still gain from any state: all later rewards plus the result.
    value_range: tuple[float, float] | None = None
    #: Whether a score beyond `value_range` is a fault of the rules. If not, a reward that is too large is cut to fit.
    has_exact_range = True
    #: How many outcomes chance has in all, if the game lists them. They are numbered from 0.
    num_outcomes = 0

    @abstractmethod
    def initial_state(self) -> State:
        """The position that games start from."""

    @abstractmethod
    def legal_actions(self, state: State) -> Sequence[int]:
        """The mover's choices, at least one. Only asked of a game that is not over."""

    @abstractmethod
    def apply(self, state: State, action: int) -> State:
        """A new state: the position after `action`, seen from the side that then moves."""

    @abstractmethod
    def terminal_value(self, state: State) -> float | None:
        """1, 0 or -1 if the side to move has won, drawn or lost, or its score; None while the game goes on."""

    @abstractmethod
    def encode(self, state: State) -> Array:
        """The net's input, of shape [planes, height, width]."""

    def player_to_move(self, state: State) -> int:
        """0 or 1. Without this, a player's move passes the turn and chance's does not."""
        raise NotImplementedError

    def move_reward(self, state: State, action: int) -> float:
        """What the side to move gains by an action, or by an outcome of chance."""
        return 0

    def is_chance_turn(self, state: State) -> bool:
        """Whether chance moves next. A game with this has either `chance_outcomes` or `sample_chance`."""
        return False

    def chance_outcomes(self, state: State) -> Mapping[int, float]:
        """The probability of each outcome that can come. `apply` gets one in the place of an action."""
        raise NotImplementedError

    def sample_chance(self, state: State, rng: np.random.Generator) -> State:
        """A new state: the position after chance's move, all of whose randomness comes from `rng`."""
        raise NotImplementedError

    def random_start(self, rng: np.random.Generator) -> State:
        """A new first state for each game, all of whose randomness comes from `rng`."""
        return self.initial_state()

    def symmetries(self) -> list[Symmetry]:
        """The game's symmetries, other than doing nothing."""
        return []

    def start_kinds(self) -> dict[str, StartKind]:
        """The game's own kinds of start, by the names that the setting `starts` knows them by."""
        return {}

    def reversible_plies(self, state: State) -> int:
        """Plies since the last move that cannot be undone. Above 0, a third repeat is a draw."""
        return 0

    def key(self, state: State) -> int:
        """A 64-bit number that is equal for positions that repeat each other."""
        return hash(tuple((2 * state).tolist()))  # Doubled, since Python hashes -1 and -2 alike.

    # What follows from the above.

    @cached_property
    def traits(self) -> Traits:
        """Which of the optional parts this game has."""
        return Traits(
            is_solo=self.num_players == 1,
            names_mover=self.has_own("player_to_move"),
            has_chance=self.has_own("is_chance_turn"),
            samples_chance=self.has_own("sample_chance") or self.has_own("play_chance"),
            has_rewards=self.has_own("move_reward"),
            has_random_start=self.has_own("random_start"),
            value_range=self.value_range,
        )

    @cached_property
    def max_moves(self) -> int:
        """No position has more legal moves, or outcomes of chance, than this."""
        return max(self.num_actions, self.num_outcomes, SEARCHED_SEEDS * self.traits.samples_chance)

    @cached_property
    def plane_shape(self) -> tuple[int, ...]:
        """The shape of `encode`'s result."""
        return np.shape(self.encode(self.initial_state()))

    def has_own(self, method: str) -> bool:
        """Whether the game writes this method itself."""
        owner = next((kind for kind in type(self).__mro__ if method in vars(kind)), Contract)
        return not inspect.isabstract(owner) or not owner.__module__.startswith("azasync.")

    def apply_or_sample(self, state: State, action: int) -> State:
        """`apply`, or else the sample of chance whose seed is `action`."""
        if self.traits.samples_chance and self.is_chance_turn(state):
            return self.sample_chance(state, np.random.default_rng([action, self.key(state) % 2**64]))
        return self.apply(state, action)
