"""A position together with the moves that led to it, which decide repetitions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from azasync.batch import DRAW, NO_ACTION, ONGOING, State, wave_of
from azasync.errors import NotationError
from azasync.games.game import Game


@dataclass(frozen=True, eq=False, repr=False)
class Position:
    """One moment of a game. It never changes: `play` returns a new one."""

    game: Game
    state: State
    mover: int  # An index into `game.sides`.
    legal_actions: list[int]  # Empty when the game is over.
    result: int | None  # For the mover; None while the game goes on.
    keys: tuple[int, ...]  # Of the positions that could still recur; this one's is last.
    parent: Position | None
    last_action: int

    @classmethod
    def start(cls, game: Game, state: State | None = None, mover: int = 0) -> Position:
        """A position with no history: by default the game's first."""
        first = game.initial_state()
        if state is not None and np.shape(state) != first.shape:
            raise NotationError(f"a state of {game.name} is a row of {len(first)} integers")
        return cls._reach(game, first if state is None else state, NO_ACTION, mover, None)

    def play(self, action: int) -> Position:
        """The position after a legal action."""
        if action not in self.legal_actions:
            raise NotationError(f"{action!r} is not one of the position's legal actions")
        return self.play_on(action)

    def play_on(self, action: int) -> Position:
        """`play` without its check, for a recorded game that went on after a draw that nobody claimed."""
        return self._reach(self.game, self.state, int(action), 1 - self.mover, self)

    def play_all(self, moves: Iterable[str]) -> Position:
        """The position after moves given as text."""
        position = self
        for text in moves:
            if position.result is not None:
                raise NotationError(f"the game is over before the move {text!r}")
            position = position.play(self.game.parse_action(position.state, text))
        return position

    def play_randomly(self, plies: int, rng: np.random.Generator) -> Position:
        """The position after random moves. It stops short of one that would end the game."""
        position = self
        for draw in rng.random(plies).tolist():
            child = position.play(position.legal_actions[int(draw * len(position.legal_actions))])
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

    def actions_since(self, earlier: Position) -> list[int] | None:
        """The moves from `earlier` to here, or None if this game did not go through it."""
        mine, theirs = self.history(), earlier.history()
        if [each.keys[-1] for each in mine[: len(theirs)]] != [each.keys[-1] for each in theirs]:
            return None
        is_same = np.array_equal(mine[len(theirs) - 1].state, earlier.state)  # Keys leave out the clocks.
        return [each.last_action for each in mine[len(theirs) :]] if is_same else None

    def names(self, actions: Iterable[int], for_people: bool = False) -> list[str]:
        """A line of play from here, as programs write it or as people do."""
        name, names, position = self.game.action_label if for_people else self.game.action_name, [], self
        for action in actions:
            # A GUI may ask for a line from a position that is drawn by repetition.
            child = position.play_on(action) if position.result == DRAW else position.play(action)
            names.append(name(position.state, action))
            position = child
        return names

    @property
    def ending(self) -> str | None:
        """Why the game is over, or None if it is not."""
        if self.game.terminal_value(self.state) is not None:
            return self.game.ending(self.state)
        return None if self.result is None else "threefold repetition"

    @classmethod
    def _reach(cls, game: Game, state: State, action: int, mover: int, parent: Position | None) -> Position:
        batch = game.step(wave_of(state, action))
        key, clock, outcome, *_ = batch.rows.item(0)
        keys = extend_keys(parent.keys if parent else (), key, clock)
        result = game_result(outcome, keys)
        legal = batch.moves.tolist() if result is None else []
        return cls(game, batch.states[0], mover, legal, result, keys, parent, action)


def extend_keys(keys: tuple[int, ...], key: int, clock: int) -> tuple[int, ...]:
    """Add a position's key, and forget those from before the last move that cannot be undone."""
    return (*keys[-clock:], key) if clock else (key,)


def game_result(outcome: int, keys: tuple[int, ...]) -> int | None:
    """The result for the mover, from the row's own outcome and the rule of threefold repetition."""
    if outcome != ONGOING:
        return outcome
    return DRAW if keys[::-2].count(keys[-1]) >= 3 else None
