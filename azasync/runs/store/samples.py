"""A bounded sample of a run's whole self-play games, for people to look at. Training never reads it.

The file has one JSON object a line. It holds the newest games, and older ones that are spaced ever more widely, so
that the first seconds of a run are still there after a week.
"""

import json
import logging
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
import pydantic

from azasync.games.game import Game
from azasync.games.position import Position
from azasync.migrations import migrated_actions
from azasync.selfplay.examples import GameRecord
from azasync.support.storage import append_whole, keep_aside, write_atomically

log = logging.getLogger(__name__)

GAMES_A_SECOND = 2  # No more are taken.
GAMES_AT_ONCE = 4  # From one round.
NEWEST_KEPT = 40
PERIOD_GROWTH = 1.15  # Older games fall into periods, each of which ends this much later than the one before.
KEPT_A_PERIOD = 4
THINNING_INTERVAL = 100  # Games that are appended before the file is thinned again.


class Sample(pydantic.BaseModel, frozen=True, allow_inf_nan=False):
    """One game of self-play."""

    number: int  # Of the game within its run.
    seconds: pydantic.NonNegativeFloat  # Of training, when the game was collected.
    result: Literal[-1, 0, 1] | None  # For the first player; None if the game was cut off.
    actions: tuple[int, ...]  # From the start.
    start: tuple[int, ...] | None = None  # Its state, if it is not the game's first.
    is_resigned: bool = False
    score: float | None = None  # As in `GameRecord`.

    def end(self, game: Game) -> Position:
        """The last position, with the game as its history. Raises `NotationError` if a move is not legal."""
        position = Position.start(game, np.array(self.start) if self.start else None)
        for action in migrated_actions(game, self.actions):
            position = position.play_on(action) if position.can_play_past_draw(action) else position.play(action)
        return position


class SampleKeeper:
    """Adds to the sample in `path`, for a run that has trained for `seconds` so far."""

    def __init__(self, path: Path, seconds: float) -> None:
        self._path = path
        # Later games belong to work that a crash has lost.
        self.samples = [sample for sample in read_samples(path) if sample.seconds <= seconds]
        self._last_taken = -math.inf
        self._until_thinning = 0  # So the first write replaces the file, and with it any half line.

    def offer(self, games: Sequence[GameRecord], seconds: float) -> None:
        """Keep a few of these games, if it is time to. Raises `AzasyncError` if the file cannot be written."""
        count = int(min((seconds - self._last_taken) * GAMES_A_SECOND, GAMES_AT_ONCE, len(games)))
        if count == 0:
            return
        # Games come in the order in which they ended, so the first of a round would be too short to be typical.
        middles = [len(games) * (2 * part + 1) // (2 * count) for part in range(count)]
        taken = [_sample_of(games[index], seconds) for index in middles]
        self._last_taken = seconds
        self.samples += taken
        self._until_thinning -= count
        if self._until_thinning > 0:
            append_whole(self._path, _lines(taken))
        else:
            self.samples = thinned(self.samples)
            self._until_thinning = THINNING_INTERVAL
            if _has_foreign_lines(self._path):
                log.warning("%s has been edited, so it is kept as %s", self._path, keep_aside(self._path).name)
            write_atomically(self._path, _lines(self.samples))


def read_samples(path: Path) -> list[Sample]:
    """The games in a file, oldest first, without any line that is damaged. A missing file has none."""
    samples = []
    for line in path.read_bytes().splitlines() if path.is_file() else []:
        with suppress(pydantic.ValidationError):
            samples.append(Sample.model_validate_json(line))
    return samples


def _has_foreign_lines(path: Path) -> bool:
    """Whether the file holds anything that azasync did not write. A kill can leave the start of one last line."""
    *lines, rest = (path.read_bytes() if path.is_file() else b"").split(b"\n")
    start = b'{"number":'
    try:
        has_other_keys = any(
            json.loads(line).keys() != Sample.model_validate_json(line).model_fields_set for line in lines
        )
    except (ValueError, AttributeError):
        return True
    return has_other_keys or not start.startswith(rest[: len(start)])


def thinned(samples: Sequence[Sample]) -> list[Sample]:
    """The newest games, and the first few of each period before them."""
    counts = Counter[int]()
    kept = []
    for sample in samples[:-NEWEST_KEPT]:
        period = int(math.log(1 + sample.seconds, PERIOD_GROWTH))
        counts[period] += 1
        if counts[period] <= KEPT_A_PERIOD:
            kept.append(sample)
    return [*kept, *samples[-NEWEST_KEPT:]]


def _sample_of(game: GameRecord, seconds: float) -> Sample:
    actions = [int(action) for action in game.actions]
    record = {
        "number": game.number,
        "seconds": math.floor(seconds * 100) / 100,
        "result": game.result,
        "score": game.score,
    }
    start = None if game.start is None else game.start.tolist()
    return Sample.model_validate({**record, "actions": actions, "start": start, "is_resigned": game.is_resigned})


def _lines(samples: Sequence[Sample]) -> bytes:
    return "".join(f"{sample.model_dump_json(exclude_defaults=True)}\n" for sample in samples).encode()
