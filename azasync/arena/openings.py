"""Where the games of a match start. Two players that never vary would repeat the same two games."""

from pathlib import Path

import numpy as np

from azasync.errors import NotationError
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.games.profiles import profile_of
from azasync.games.records import read_records

VARIED_PLIES = 2  # Two nets that never vary need so many, even in a game whose usual opponent needs none.
_TRIES_PER_OPENING = 30  # Then the openings of one length are taken to be used up.


def random_openings(game: Game, count: int, seed: int, fewest_plies: int = 0) -> list[Position]:
    """Up to `count` different positions, each a few random moves from the start: as few as will do.

    A game for one has no random moves, and a game with chance or a random start needs none.
    """
    rng = np.random.default_rng(seed)
    if game.traits.is_solo or game.traits.has_chance or game.traits.has_random_start:
        return [Position.new_game(game, rng) for _ in range(count)]
    start = Position.start(game)
    fewest_plies = max(fewest_plies, profile_of(game).opening_plies)
    if fewest_plies == 0:
        return [start]
    found: dict[int, Position] = {}
    for plies in range(fewest_plies, 3 * fewest_plies):
        for _ in range(_TRIES_PER_OPENING * count):
            position = start.play_randomly(plies, rng)
            found.setdefault(position.key, position)
            if len(found) == count:
                return list(found.values())
    return list(found.values())


def read_openings(game: Game, path: Path, count: int) -> list[Position]:
    """The first `count` different positions of a file. A PGN gives the last position of each game.

    Raises `AzasyncError` if the file cannot be read, is empty, or has a bad record or a finished game among these.
    """
    found: dict[int, Position] = {}
    for record in read_records(game, path):
        if isinstance(record, NotationError):
            raise record
        if record.ends_game:
            if record.position.result is not None:
                raise NotationError(f"{record.place}: the game is already over, so it cannot be an opening")
            found.setdefault(record.position.key, record.position)
            if len(found) == count:
                break
    if not found:
        raise NotationError(f"{path} holds no position")
    return list(found.values())
