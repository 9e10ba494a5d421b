"""A position together with the moves that led to it, which decide repetitions."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from azasync.batch import DRAW, NO_ACTION, ONGOING, State, wave_of
from azasync.errors import NotationError
from azasync.games.traits import SEARCHED_SEEDS, SEEDS

if TYPE_CHECKING:  # Only as a type: `Game.parse_position` makes positions, and each knows its game.
    from azasync.games.game import Game

SHOWN_OUTCOMES = 6  # In a message.


@dataclass(frozen=True, eq=False, repr=False)
class Position:
    """One moment of a game. It never changes: `play` returns a new one."""

    game: Game
    state: State
    mover: int  # An index into `game.sides`.
    legal_actions: list[int]  # Empty when the game is over. Where chance moves, its outcomes.
    result: float | None  # For the mover, with all rewards; None while the game goes on.
    key: int  # Equal for positions that repeat each other.
    reversible_plies: int  # Since the last move that cannot be undone.
    parent: Position | None
    last_action: int
    chances: tuple[float, ...] = ()  # Where chance moves, the probability of each of `legal_actions`.
    rewards: float = 0  # Those that the mover has had so far, less the opponent's.

    def __repr__(self) -> str:
        return f"<Position of {self.game.name}: {self.game.position_name(self) or 'the start'}>"

    @classmethod
    def start(cls, game: Game, state: State | None = None, mover: int = 0) -> Position:
        """A position with no history: by default the game's first.

        Raises `NotationError` if `state` is not one of the game's, or `mover` is neither 0 nor 1.
        """
        if isinstance(game, type) or not hasattr(game, "step"):
            raise NotationError(f"a position needs a game, such as `load_game` returns, not {game!r}")
        if not isinstance(mover, Integral) or mover not in (0, 1):
            raise NotationError(f"the mover is 0 or 1, not {mover!r}")
        if state is None:
            state = game.initial_state()
        else:
            state = as_state(game, state)
            game.terminal_value(state)  # A compiled game checks a state here, but not in `step`.
        if game.traits.names_mover or game.traits.is_solo:
            mover = int(game.player_to_move(state)) if game.traits.names_mover else 0
        return cls._reach(game, state, NO_ACTION, mover, None)

    @classmethod
    def new_game(cls, game: Game, rng: np.random.Generator) -> Position:
        """Where a game's first move is made: after its `random_start`, and whatever chance does first."""
        position = cls.start(game)
        if game.traits.has_random_start:
            position = cls.start(game, game.random_start(rng))
        return position.past_chance(rng)

    def past_chance(self, rng: np.random.Generator) -> Position:
        """This position or, if chance moves next, the one after it has made all its moves."""
        position = self
        while position.chances:
            position = position.play_on(draw_outcome(self.game, position.legal_actions, position.chances, rng))
        return position

    def play(self, action: int | str) -> Position:
        """The position after an action, or after a move's name as in `play_all`.

        Raises `NotationError` if the move is not legal.
        """
        if isinstance(action, str):
            return self.play_all([action])
        return self._play_legal(action)

    def _play_legal(self, action: int) -> Position:
        is_seed = self._takes_seed and isinstance(action, Integral) and 0 <= action < SEEDS
        if not (is_seed or action in self.legal_actions):
            raise NotationError(f"{action!r} is not one of the position's legal actions")
        return self.play_on(action)

    @property
    def _takes_seed(self) -> bool:
        return bool(self.chances) and self.game.traits.samples_chance

    def play_on(self, action: int) -> Position:
        """`play` without its check, for a recorded game that went on after a draw that nobody claimed."""
        return self._reach(self.game, self.state, int(action), self.mover, self)

    def play_all(self, moves: Iterable[str]) -> Position:
        """The position after moves given as text, those of chance among them.

        Raises `NotationError` if a move is not legal.
        """
        position = self
        for text in moves:
            if position.result is not None:
                raise NotationError(f"the game is over before the move {text!r}")
            position = position.play(position._action_named(text))
        return position

    def _action_named(self, text: str) -> int:
        if not self.chances:
            return self.game.parse_action(self.state, text)
        if self._takes_seed and (seed := re.fullmatch(r"#(\d{1,10})", text.strip())):
            return int(seed[1])
        for outcome in () if self._takes_seed else self.legal_actions:
            if self.name_of(outcome).lower() == text.strip().lower():
                return outcome
        raise NotationError(f"{text!r} is not an outcome, and {self.chance_in_words()}")

    def chance_in_words(self) -> str:
        """That chance moves next, and how to name what it does."""
        names = ", ".join(self.name_of(outcome) for outcome in self.legal_actions[:SHOWN_OUTCOMES])
        return f"chance moves next: give its outcome, such as {names}"

    def name_of(self, action: int, for_people: bool = False) -> str:
        """One action or outcome of this position, as programs write it or as people do."""
        if self.chances:
            return f"#{action}" if self._takes_seed else self.game.outcome_name(self.state, action)
        return (self.game.action_label if for_people else self.game.action_name)(self.state, action)

    def play_randomly(self, plies: int, rng: np.random.Generator) -> Position:
        """The position after random moves. It stops short of one that would end the game."""
        position = self.past_chance(rng)
        for draw in rng.random(plies).tolist():
            child = position.play(position.legal_actions[int(draw * len(position.legal_actions))]).past_chance(rng)
            if child.result is not None:
                break
            position = child
        return position

    def history(self) -> list[Position]:
        """Every position from the first to this one."""
        line = [self]
        while line[-1].parent:
            line.append(line[-1].parent)
        return line[::-1]

    @property
    def keys(self) -> tuple[int, ...]:
        """The keys of the positions that could still recur. This one's is last."""
        earlier = [each.key for each in _last_positions(self.parent, self.reversible_plies)]
        return (*reversed(earlier), self.key)

    def actions_since(self, earlier: Position) -> list[int] | None:
        """The moves from `earlier` to here, or None if this game did not go through it."""
        history = self.history()
        earlier_keys = [each.key for each in earlier.history()]
        shared, later = history[: len(earlier_keys)], history[len(earlier_keys) :]
        if [each.key for each in shared] != earlier_keys:
            return None
        if not np.array_equal(shared[-1].state, earlier.state):  # Keys leave out the move counters.
            return None
        return [each.last_action for each in later]

    def names(self, actions: Iterable[int], for_people: bool = False) -> list[str]:
        """A line of play from here, as programs write it or as people do.

        The line may go on past a draw that nobody claimed. Raises `NotationError` if an action is not legal.
        """
        names = []
        position = self
        for action in actions:
            child = position.play_on(action) if position.can_play_past_draw(action) else position._play_legal(action)
            names.append(position.name_of(action, for_people))
            position = child
        return names

    @property
    def ending(self) -> str | None:
        """Why the game is over, or None if it is not."""
        if self.game.terminal_value(self.state) is not None:
            return self.game.ending(self.state)
        return None if self.result is None else "threefold repetition"

    def can_play_past_draw(self, action: int) -> bool:
        """Whether this is a draw, and `action` would be legal if it were not. Only the notation knows such moves."""
        if (
            self.result != DRAW
            or not self.game.traits.is_provable
            or not isinstance(action, Integral)
            or not 0 <= action < self.game.num_actions
        ):
            return False
        try:
            return self.game.parse_action(self.state, self.game.action_name(self.state, action)) == action
        except (NotationError, IndexError):  # An action that leads off the board has no name.
            return False

    @classmethod
    def _reach(cls, game: Game, state: State, action: int, mover: int, parent: Position | None) -> Position:
        """`mover` is that of `state`."""
        batch = game.step(wave_of(state, action))
        key, clock, outcome, _, _, _, _, _, keeps_turn, is_chance = batch.rows.item(0)
        after = batch.states[0]
        rewards: float = 0
        if parent:
            rewards = parent.rewards + game.move_reward(state, action) if game.traits.has_rewards else 0
            mover, rewards = (mover, rewards) if keeps_turn else (1 - mover, -rewards)
        result: float | None = None if outcome == ONGOING else outcome
        if result is not None and game.traits.has_scores:
            result = float(rewards + (game.terminal_value(after) or 0))
        if result is None and clock:
            same_mover = islice(_last_positions(parent, clock), 1, None, 2)
            if sum(each.key == key for each in same_mover) >= 2:
                result = DRAW
        legal = batch.moves.tolist() if result is None else []
        chances = tuple(np.exp(batch.logits).tolist()) if is_chance else ()
        return cls(game, after, mover, legal, result, key, clock, parent, action, chances, rewards)

    def first_players(self, number: float) -> float:
        """A number that is for the mover, such as `result`, as the first player sees it."""
        return -number if self.mover and number else number


def draw_outcome(game: Game, outcomes: Sequence[int], weights: Iterable[float], rng: np.random.Generator) -> int:
    """What chance really does. Where the game samples, that is a seed which no search has seen."""
    if game.traits.samples_chance:
        return int(rng.integers(SEARCHED_SEEDS, SEEDS))
    sums = list(accumulate(weights))
    return int(outcomes[bisect(sums, rng.random() * sums[-1])])


def _last_positions(position: Position | None, count: int) -> Iterator[Position]:
    """`position` and those before it, newest first: at most `count`."""
    for _ in range(count):
        if position is None:
            return
        yield position
        position = position.parent


def extend_keys(keys: tuple[int, ...], key: int, clock: int) -> tuple[int, ...]:
    """Add a position's key, and forget those from before the last move that cannot be undone."""
    return (*keys[-clock:], key) if clock else (key,)


def game_result(outcome: int, keys: tuple[int, ...]) -> int | None:
    """The result for the mover, from the row's own outcome and the rule of threefold repetition."""
    if outcome != ONGOING:
        return outcome
    return DRAW if keys[::-2].count(keys[-1]) >= 3 else None


def as_state(game: Game, numbers: object) -> State:
    """`numbers` as a row of int64. Raises `NotationError` unless they are whole, and as many as in `game`'s states."""
    width = len(game.initial_state())
    with suppress(TypeError, ValueError, OverflowError), np.errstate(invalid="ignore"):
        given = np.asarray(numbers)
        state = given.astype(np.int64)
        is_whole = given.dtype.kind in "biu" or np.array_equal(state, given)
        if is_whole and state.shape == (width,):
            return state
    raise NotationError(f"a state of {game.name} is a row of {width} integers")


def moves_made(end: Position) -> list[tuple[Position, int]]:
    """Each move or outcome that led to `end`, as the position before it and its action."""
    return [(before, after.last_action) for before, after in pairwise(end.history())]
