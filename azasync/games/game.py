"""The base class of all games. It adds notation, and a form for whole batches, to the rules in `contract`."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from azasync.batch import NO_ACTION, Array, Batch, State, Wave
from azasync.errors import NotationError
from azasync.games.contract import Contract
from azasync.games.features import PLANES, Features, FeatureSet, plain_features
from azasync.games.own.arguments import Arguments
from azasync.games.own.one_by_one import encode_each, step_each
from azasync.games.pictures.cells import Cell
from azasync.games.position import Position, moves_made
from azasync.support.checks import require

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(\[]*[)\]])")
_NUMBER = re.compile(r"-?\d{1,19}")
_STATE = re.compile(r"\[[-\d,\s]*\]")


class Game(Contract):
    """A game for one or two players who see everything.

    Set `num_actions` and write the five abstract methods of `Contract`; all else has a default. A state is a
    one-dimensional integer array, always **seen from the side to move**. Passing is an action.
    """

    def __new__(cls, *positional: Any, **named: Any) -> Self:
        """Note the constructor's arguments, which are stored with the game's nets."""
        if (positional or named) and cls.__init__ is object.__init__:
            raise TypeError(f"{cls.__name__}() takes no arguments")
        game = super().__new__(cls)
        vars(game)["_azasync_arguments"] = Arguments.of_call(cls, positional, named)
        return game

    # Notation, for people.

    @cached_property
    def sides(self) -> tuple[str, str]:
        """What the first and the second player are called. In a puzzle, the second only looks on."""
        return ("player", "onlooker") if self.traits.is_solo else ("x", "o")

    @property
    def name(self) -> str:
        """What `load_game` knows this game by."""
        return f"{type(self).__module__}:{type(self).__qualname__}"

    def action_name(self, state: State, action: int) -> str:
        """A move as programs write it: by default its number, from 1."""
        return str(action + 1)

    def action_label(self, state: State, action: int) -> str:
        """A move as people write it."""
        return self.action_name(state, action)

    def outcome_name(self, state: State, outcome: int) -> str:
        """An outcome of chance, for people and programs: by default its number or its seed, after a `#`."""
        return f"#{outcome}"

    def parse_action(self, state: State, text: str) -> int:
        """The legal action that `text` names. Raises `NotationError` if there is none."""
        require(isinstance(text, str), "a move", "text", text)
        names = {int(action): self.action_name(state, action) for action in self.legal_actions(state)}
        found = [action for action, name in names.items() if name == text.strip()]
        found = found or [action for action, name in names.items() if name.lower() == text.strip().lower()]
        if not found:
            raise NotationError(f"{text!r} is not a legal move")
        if len({names[action] for action in found}) > 1:
            raise NotationError(f"{text!r} may mean {' or '.join(names[action] for action in found)}: mind its case")
        return found[0]

    def parse_position(self, text: str) -> Position:
        """A position as people give it: by default the moves from the start, with spaces or commas between.

        Moves that are single digits need nothing between them. A game with a `random_start` may have its first state
        before them, as numbers in square brackets. Raises `NotationError` if a move is not legal.
        """
        require(isinstance(text, str), "a position", "text", text)
        text = re.sub(r"""^(["'])(.*)\1$""", r"\2", text.strip(), flags=re.DOTALL)
        position = Position.start(self)
        if self.traits.has_random_start and (given := _STATE.match(text)):
            position = Position.start(self, np.array([int(number) for number in _NUMBER.findall(given[0])]))
            text = text[given.end() :]
        for word in text.split():
            position = position.play_all(self._moves_in(word, position))
        return position

    def _moves_in(self, word: str, position: Position) -> list[str]:
        """The moves in text that has no spaces. A move's own name may have commas or several digits."""
        names = {position.name_of(action).lower() for action in position.legal_actions}
        for whole in (word, word.strip(",")):
            if whole.lower() in names:
                return [whole]
        if self.num_actions < 10 and whole.isdigit():
            return list(whole)
        return [part for part in _COMMA_OUTSIDE_BRACKETS.split(word) if part]

    def position_name(self, position: Position) -> str:
        """The reverse of `parse_position`."""
        names = [before.name_of(action) for before, action in moves_made(position)]
        are_digits = self.num_actions < 10 and all(len(name) == 1 and name.isdigit() for name in names)
        moves = ("" if are_digits else " ").join(names)
        if not self.traits.has_random_start:
            return moves
        return f"[{','.join(map(str, position.history()[0].state.tolist()))}] {moves}".strip()

    def ending(self, state: State) -> str:
        """Why the game is over."""
        if self.traits.has_scores:
            return "the end"
        return "win" if self.terminal_value(state) else "draw"

    def picture(self, state: State, mover: int) -> Sequence[Cell]:
        """The board as people see it when the side `mover` is to move: always the same places, in the same order.

        Without one, the first two planes of `encode` are drawn as the mover's marks and the opponent's.
        """
        return []

    # The batch form, which is all that self-play uses. Fast games override it.

    @property
    def feature_sets(self) -> dict[str, FeatureSet]:
        """The inputs that a sparse net can have, by name. A new run takes the last."""
        cells = int(np.prod(self.plane_shape))
        return {PLANES: FeatureSet(cells, self.num_actions + 1, self._plane_features)}

    def _plane_features(self, batch: Batch) -> Features:
        return plain_features(self.planes(batch.states), batch.moves, self.num_actions)

    def planes(self, states: Array) -> Array:
        """`encode` of each of `states` [positions, state width]. Raises `GameError` if it goes wrong."""
        return encode_each(self, states)

    def step(self, wave: Wave) -> Batch:
        """Play each row's action in its state, and describe the positions that result. May raise `GameError`."""
        return step_each(self, wave)

    def describe(self, states: Array) -> Batch:
        """`step` for `states` [positions, state width], without playing a move."""
        return self.step(np.column_stack([np.full(len(states), NO_ACTION), states]).astype(np.int64))
