"""Carrying a position over to another game of the same rules, whose states and planes may differ.

That is done by playing its moves again. The two games' moves are paired by their numbers or, failing that, by their
names, so one game may turn its board where the other does not.
"""

from weakref import WeakKeyDictionary

import numpy as np

from azasync.errors import GameError, NotationError
from azasync.games.encodings import PlaneEncodings
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.games.registry import StoredGame

TRIAL_GAMES = 20
TRIAL_PLIES = 300  # Of each, at most.
MOVES_SHOWN = 12  # In a message.

_RESULTS: dict[float | None, str] = {None: "goes on", 1: "is won", 0: "is drawn", -1: "is lost"}


class _DifferenceError(Exception):
    """The rules differ at `position`, in the way that `words` say."""

    def __init__(self, position: Position, words: str) -> None:
        self.plies = len(position.history()) - 1
        start, *later = position.history()
        moves = start.names([each.last_action for each in later])
        shown = " ".join(moves if len(moves) <= MOVES_SHOWN else ["...", *moves[-MOVES_SHOWN:]])
        super().__init__(f"after {shown}, {words}" if moves else f"at the start, {words}")


class Translation:
    """From the positions of `source` to those of `target`, and from the actions of `target` back.

    Raises `GameError` if random games show that their rules differ. Each position that is carried over is checked too.
    """

    def __init__(self, source: Game, target: Game) -> None:
        self.source = source
        self.target = target
        self._mismatch = StoredGame.of(target).mismatch(source)
        self._are_variants = isinstance(source, PlaneEncodings) and not self._mismatch
        #: Whether the two are one game, so that there is nothing to translate.
        self.is_needless = source is target or (type(source) is type(target) and not self._mismatch)
        self._pairs_by_name = False
        self._twins = WeakKeyDictionary[Position, Position]()
        if not (self.is_needless or self._are_variants):
            self._choose_pairing()

    def position(self, position: Position) -> Position:
        """The same position in `target`, with its history. Raises `GameError` if the rules differ on the way."""
        try:
            return position if self.is_needless else self._twin(position)
        except _DifferenceError as difference:
            raise self._refusal(difference) from None

    def action_back(self, position: Position, action: int) -> int:
        """The action of `position` that is `action` in `self.position(position)`."""
        if not self._pairs_by_name:
            return action
        name = self._label(self.position(position), action)
        return self._actions_by_label(position)[name]

    def _choose_pairing(self) -> None:
        differences = []
        for self._pairs_by_name in (False, True):
            self._twins.clear()
            try:
                return self._play_trial_games()
            except _DifferenceError as difference:
                differences.append(difference)
        raise self._refusal(max(differences, key=lambda difference: difference.plies))

    def _play_trial_games(self) -> None:
        rng = np.random.default_rng(0)
        for _ in range(TRIAL_GAMES):
            position = Position.start(self.source).play_randomly(TRIAL_PLIES, rng)
            self._twin(position)
            for action in position.legal_actions:  # Among these are the moves that end the game.
                self._twin(position.play(action))

    def _twin(self, position: Position) -> Position:
        unknown = []
        earlier: Position | None = position
        while earlier and earlier not in self._twins:
            unknown.append(earlier)
            earlier = earlier.parent
        for each in reversed(unknown):
            twin = self._next_twin(each.parent, each.last_action) if each.parent else self._first_twin(each)
            if not self._are_variants:
                self._compare(each, twin)
            self._twins[each] = twin
        return self._twins[position]

    def _first_twin(self, first: Position) -> Position:
        if np.array_equal(first.state, self.source.initial_state()):
            return Position.start(self.target, mover=first.mover)
        name = self.source.position_name(first)  # Only a notation such as FEN can name a position with no history.
        if not name:
            raise NotationError(f"a position can only be carried over to {self.target.name} with its moves")
        return self.target.parse_position(name)

    def _next_twin(self, parent: Position, action: int) -> Position:
        twin = self._twins[parent]
        if self._pairs_by_name:
            action = self._actions_by_label(twin)[self._label(parent, action)]
        return twin.play_on(action)

    def _compare(self, position: Position, twin: Position) -> None:
        if position.result != twin.result:
            ours, theirs = (_RESULTS.get(each.result, f"scores {each.result}") for each in (position, twin))
            raise _DifferenceError(position, f"the game {theirs} in the first and {ours} in the second")
        ours_by_label, theirs_by_label = self._actions_by_label(position), self._actions_by_label(twin)
        for which, its, own, other in [
            ("first", twin, theirs_by_label, ours_by_label),
            ("second", position, ours_by_label, theirs_by_label),
        ]:
            if extra := [action for label, action in own.items() if label not in other]:
                name = its.name_of(extra[0])
                raise _DifferenceError(position, f"the move {name} is legal only in the {which}")

    def _label(self, position: Position, action: int) -> int | str:
        """What a move has in common with its twin."""
        return position.name_of(action).lower() if self._pairs_by_name else action

    def _actions_by_label(self, position: Position) -> dict[int | str, int]:
        return {self._label(position, action): action for action in position.legal_actions}

    def _refusal(self, difference: _DifferenceError) -> GameError:
        games = self._mismatch or f"{type(self.target).__name__}, not {type(self.source).__name__}"
        return GameError(f"the net plays {games}, and their rules differ: {difference}")


def carry_over(position: Position, game: Game) -> Position:
    """`position` in another game of the same rules. For many positions, keep a `Translation`. Raises as that does."""
    return position if position.game is game else Translation(position.game, game).position(position)
