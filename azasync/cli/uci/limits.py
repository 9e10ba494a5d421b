"""A `go` command: when its search must end."""

import asyncio
import math
import re
import time
from collections.abc import Callable
from itertools import pairwise, takewhile

from azasync.engine.clock import TimeManager, most_seconds, seconds_for_move, usable_seconds

NUMBERS = ("wtime", "btime", "winc", "binc", "movestogo", "movetime", "nodes", "depth", "mate")
KEYWORDS = (*NUMBERS, "infinite", "ponder", "searchmoves")

# The search has no depth of its own, so a depth stands for a number of simulations.
SIMULATIONS_AT_DEPTH_ZERO = 100
DEPTH_FACTOR = 1.4
MAX_DEPTH = 60
SIMULATIONS_PER_MATE_MOVE = 100_000
MOST_FOR_MATE = 2_000_000


def depth_of(simulations: int) -> int:
    """The depth that `go depth` would ask for to get this many simulations."""
    return max(int(math.log(max(simulations, 1) / SIMULATIONS_AT_DEPTH_ZERO, DEPTH_FACTOR)), 1)


class Go:
    """The limits of one search. Its clock starts when it was `received` or, when pondering, at `ponderhit`."""

    def __init__(self, words: list[str], received: float | None = None) -> None:
        self.numbers = {
            name: float(text)
            for name, text in pairwise(words)
            if name in NUMBERS and re.fullmatch(r"-?\d{1,20}(\.\d*)?", text)
        }
        after = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
        self.search_moves = list(takewhile(lambda word: word not in KEYWORDS, after))
        self.is_infinite = "infinite" in words
        self.is_pondering = "ponder" in words
        self.is_stopped = False
        self.received = self.clock_started = received or time.monotonic()
        self.may_answer = asyncio.Event()  # An infinite or pondering search holds its move back.
        if not (self.is_infinite or self.is_pondering):
            self.may_answer.set()

    @property
    def is_endless(self) -> bool:
        """Whether only the GUI can end it."""
        return not self.may_answer.is_set() or not self.numbers

    def stop(self) -> None:
        """Answer now."""
        self.is_stopped = True
        self.may_answer.set()

    def ponder_hit(self) -> None:
        """Start our clock: the opponent has played the move that was pondered on."""
        if self.is_pondering:
            self.is_pondering = False
            self.clock_started = time.monotonic()
            if not self.is_infinite:
                self.may_answer.set()

    def simulations(self) -> float:
        """The most simulations that the limits allow, which may be infinity."""
        limits = [math.inf]
        if (nodes := self.numbers.get("nodes", 0)) > 0:
            limits.append(math.ceil(nodes))
        if (depth := self.numbers.get("depth", 0)) > 0:
            limits.append(math.ceil(SIMULATIONS_AT_DEPTH_ZERO * DEPTH_FACTOR ** min(depth, MAX_DEPTH)))
        if (moves := self.numbers.get("mate", 0)) > 0:
            limits.append(min(SIMULATIONS_PER_MATE_MOVE * moves, MOST_FOR_MATE))
        # Some runners send 0 for a limit that they do not use. If all are 0, that is meant.
        are_all_zero = self.numbers and not any(self.numbers.values())
        return 1 if are_all_zero and not self.is_infinite else min(limits)

    def clock(self, is_white: bool) -> float | None:
        """The seconds on the mover's clock, or None if no clock binds this search."""
        own, other = ("wtime", "btime") if is_white else ("btime", "wtime")
        milliseconds = self.numbers.get(own, self.numbers.get(other))
        if milliseconds is None or self.is_infinite:
            return None
        is_unused = milliseconds == 0 and self._has_limit_besides_clock()
        return None if is_unused else milliseconds / 1000

    def seconds(self, is_white: bool, overhead_ms: int) -> float:
        """The time to think, which may be infinity. `overhead_ms` is what each move loses on its way to the GUI."""
        if self.is_infinite:
            return math.inf
        overhead = overhead_ms / 1000
        increment = self.numbers.get("winc" if is_white else "binc", 0) / 1000
        limits = [math.inf]
        if fixed := self.numbers.get("movetime", 0):
            limits.append(usable_seconds(fixed / 1000, overhead))
        if (clock := self.clock(is_white)) is not None:
            limits.append(seconds_for_move(clock, increment, int(self.numbers.get("movestogo", 0)), overhead))
        elif self.numbers and not self._has_limit_besides_clock():
            limits.append(max(increment / 2, 0))  # Limits were sent, but none that binds.
        return min(limits)

    def time_manager(self, is_white: bool, overhead_ms: int, agreement: Callable[[], float]) -> TimeManager:
        """When the search is to end. Only on a game's clock can time be saved for later moves."""
        seconds, clock = self.seconds(is_white, overhead_ms), self.clock(is_white)
        if clock is None or self.numbers.get("movetime"):
            return TimeManager.fixed(seconds)
        return TimeManager.on_clock(seconds, clock, agreement)

    def last_safe_moment(self, is_white: bool, overhead_ms: int) -> float:
        """The `time.monotonic()` by which some move must be on its way, or infinity if no game can be lost on time."""
        clock = self.clock(is_white)
        if clock is None or self.is_pondering:
            return math.inf
        return self.clock_started + most_seconds(clock, overhead_ms / 1000)

    def has_time(self, time_manager: TimeManager) -> bool:
        """Whether a search may go on."""
        if self.is_stopped:
            return False
        return self.is_pondering or time_manager.has_time(time.monotonic() - self.clock_started)

    def _has_limit_besides_clock(self) -> bool:
        return bool(self.numbers.get("movetime")) or self.simulations() < math.inf
