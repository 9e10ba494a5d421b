"""Time controls, and how much of its clock the engine spends on a move. All times are in seconds."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from azasync.errors import ConfigError

MOVE_OVERHEAD = 0.02  # What a move loses on its way to the clock, unless a GUI says otherwise.
TREE_MEGABYTES = 128  # For the tree of a timed search, unless a GUI says otherwise.
USUAL_MOVES_LEFT = 30  # A guess, when the clock must last for the rest of the game.
MAX_MOVES_LEFT = 50
LARGEST_SHARE = 0.6  # Of the clock, for one move.
MAX_SECONDS = 86_400
LEAST_STRETCH = 0.35  # Of a move's even share of the clock, when it is obvious,
MOST_STRETCH = 2.3  # and when all is open.
LARGEST_STRETCHED_SHARE = 1 / 8  # Of the clock. With more, a long ending runs it so low that a short stall loses.
LOOKS = 8  # How often, in the even share, a search is asked how settled it is.


@dataclass(frozen=True)
class TimeControl:
    """Each side starts a game with `seconds`, and gains `increment` with each of its moves."""

    seconds: float
    increment: float = 0.0

    @classmethod
    def parse(cls, text: str) -> "TimeControl":
        """Read one such as "10+0.1" or "60". Raises `ConfigError` for anything else."""
        number = r"\s*(\d+\.?\d*|\.\d+)\s*s?\s*"
        if found := re.fullmatch(rf"{number}(?:\+{number})?", str(text)):
            seconds, increment = float(found[1]), float(found[2] or 0)
            if 0 < seconds <= MAX_SECONDS and increment <= MAX_SECONDS:
                return cls(seconds, increment)
        raise ConfigError(
            f"a clock is SECONDS+INCREMENT, such as 10+0.1, with above 0 and at most {MAX_SECONDS:,} seconds, "
            f"not {str(text)[:40]!r}"
        )

    def __str__(self) -> str:
        return f"{self.seconds:g}+{self.increment:g}"


def usable_seconds(seconds: float, overhead: float) -> float:
    """The part of `seconds` that is left for thinking: all but the overhead, and at least half."""
    return max(seconds - overhead, seconds / 2, 0.0)


def seconds_for_move(clock: float, increment: float, moves_to_go: int = 0, overhead: float = MOVE_OVERHEAD) -> float:
    """The time to think: an even share of what the clock and the coming increments hold.

    `moves_to_go` counts the moves until the clock is filled again, and is 0 if it never is.
    """
    moves = min(moves_to_go, MAX_MOVES_LEFT) if moves_to_go > 0 else USUAL_MOVES_LEFT
    reserve = (moves + 2) * overhead
    even_share = (clock + (moves - 1) * increment - reserve) / moves
    usable = usable_seconds(clock, overhead)
    least = usable / (4 * moves)  # For when the reserve would take all that is left.
    return min(max(even_share, least), most_seconds(clock, overhead))


def most_seconds(clock: float, overhead: float = MOVE_OVERHEAD) -> float:
    """The longest that any one move may take."""
    return LARGEST_SHARE * usable_seconds(clock, overhead)


class TimeManager:
    """Ends the search of an obvious move before its `even_share` of the clock, and lets an unsettled one go on.

    `agreement` gives the share of the root's visits that the best move has. No search takes more than `most`.
    """

    def __init__(self, even_share: float, most: float, agreement: Callable[[], float]) -> None:
        self._even_share = even_share
        self._most = most
        self._agreement = agreement
        self._next_look = LEAST_STRETCH * even_share

    @classmethod
    def fixed(cls, seconds: float) -> "TimeManager":
        """A search of just so long, which may be infinity."""
        return cls(seconds, seconds, agreement=lambda: 0.0)

    @classmethod
    def on_clock(cls, even_share: float, clock: float, agreement: Callable[[], float]) -> "TimeManager":
        """A move in a game, which takes more than its even share only while the clock can spare it."""
        return cls(even_share, max(even_share, LARGEST_STRETCHED_SHARE * clock), agreement)

    def has_time(self, elapsed: float) -> bool:
        """Whether a search that has taken so long may go on."""
        if elapsed >= self._next_look and elapsed < MOST_STRETCH * (1 - self._agreement()) * self._even_share:
            self._next_look = elapsed + self._even_share / LOOKS
        return elapsed < min(self._next_look, self._most)
