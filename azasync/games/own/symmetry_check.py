"""Checking a game's symmetries against its rules. A wrong one would teach the net wrong moves, and say nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from azasync.batch import State
from azasync.games.game import Game
from azasync.games.symmetry import Symmetry


def problem_with_form(game: Game, symmetry: Any) -> str | None:
    """In words, why training could not use `symmetry`. None if it could."""
    if not isinstance(symmetry, Symmetry):
        return f"is {type(symmetry).__name__}, not Symmetry"
    actions = symmetry.actions
    is_array = isinstance(actions, np.ndarray) and actions.ndim == 1 and actions.dtype.kind in "iu"
    if not (is_array and len(actions) == game.num_actions):
        return f"must have as its actions a numpy array of {game.num_actions} integers"
    if not 0 <= actions.min() <= actions.max() < game.num_actions:
        return "must have actions from 0 to num_actions - 1"
    return None


def problem_with_moves(game: Game, symmetry: Symmetry, state: State, moves: Sequence[int]) -> str | None:
    """In words, how the rules tell `state` from its image, by its legal actions or by what `moves` do. Else None.

    The game must not be over in `state`. Passes on what the game raises.
    """
    image = _image(symmetry, state)
    beside_another = symmetry.images(np.array([state, game.initial_state()], np.int64))[0]
    if not np.array_equal(image, beside_another):
        return "must transform each row of the states by itself"
    if game.terminal_value(image) is not None:
        return "turns a game that goes on into one that is over"
    legal = symmetry.actions[list(game.legal_actions(state))].tolist()
    if sorted(legal) != sorted(game.legal_actions(image)):
        return "does not map the legal actions to those of the image"
    for action in moves:
        child = game.apply(state, action)
        images_child = game.apply(image, int(symmetry.actions[action]))
        if not _is_image(game, symmetry, child, images_child):
            return f"maps the action {action} to {symmetry.actions[action]}, which has another effect"
        if game.move_reward(state, action) != game.move_reward(image, int(symmetry.actions[action])):
            return f"changes the reward of the action {action}"
        if game.terminal_value(child) != game.terminal_value(images_child):
            results = f"{game.terminal_value(child)} to {game.terminal_value(images_child)}"
            return f"changes the result after the action {action} from {results}"
    return None


def _is_image(game: Game, symmetry: Symmetry, state: State, other: State) -> bool:
    """A move also changes the viewpoint, so the two states may now differ by another of the game's symmetries."""
    if np.array_equal(_image(symmetry, state), other):
        return True
    return any(np.array_equal(_image(each, state), other) for each in game.symmetries())


def _image(symmetry: Symmetry, state: State) -> State:
    return symmetry.images(np.array([state], np.int64))[0]
