"""Games in which a player moves again. Searches see the other side's forced pass in between, and people do not."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from azasync.games.position import Position


def must_pass(position: Position) -> bool:
    """Whether the mover's only action is the game's forced pass."""
    return position.legal_actions == [position.game.forced_pass]


def past_pass(position: Position) -> Position:
    """`position` or, if its mover must pass, the position after that."""
    return position.play(position.legal_actions[0]) if must_pass(position) else position


def turns(end: Position) -> list[Position]:
    """The positions of a game that people see: those in which a move was made, and the last."""
    return [*(before for before, _ in moves_made(end)), end]


def moves_made(end: Position) -> list[tuple[Position, int]]:
    """Each move that led to `end`, as the position before it and its action, without the forced passes."""
    plies = [(before, after.last_action) for before, after in pairwise(end.history())]
    return [(before, action) for before, action in plies if action != end.game.forced_pass]
