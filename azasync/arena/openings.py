"""Where the games of a match start. Two players that never vary would repeat the same two games."""

from pathlib import Path

import numpy as np

from azasync.errors import NotationError
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.games.profiles import profile_of
from azasync.games.records import read_records

_DRAWS_PER_OPENING = 30


def random_openings(game: Game, count: int, seed: int) -> list[Position]:
    """Up to `count` different positions, each a few random moves from the start: as few as will do."""
    start, rng = Position.start(game), np.random.default_rng(seed)
    found = {start.keys[-1]: start} if (fewest := profile_of(game).opening_plies) == 0 else {}
    for plies in range(fewest, 3 * fewest):
        for _ in range(_DRAWS_PER_OPENING * count):
            position = start.play_randomly(plies, rng)
            found.setdefault(position.keys[-1], position)
            if len(found) == count:
                return list(found.values())
    return list(found.values())


def read_openings(game: Game, path: Path, count: int) -> list[Position]:
    """The first `count` positions of a file or, of a PGN, the last of each game. A bad one is refused."""
    openings = []
    for record in read_records(game, path):
        if isinstance(record, NotationError):
            raise record
        if record.ends_game:
            if record.position.result is not None:
                raise NotationError(f"{record.place}: the game is already over, so it cannot be an opening")
            openings.append(record.position)
            if len(openings) == count:
                break
    if not openings:
        raise NotationError(f"{path} holds no position")
    return openings
