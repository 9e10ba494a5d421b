"""A `go` command: when its search must end."""

import asyncio
import math
import re
import time
from itertools import pairwise, takewhile

NUMBERS = ("wtime", "btime", "winc", "binc", "movestogo", "movetime", "nodes", "depth", "mate")
KEYWORDS = (*NUMBERS, "infinite", "ponder", "searchmoves")

MOVES_LEFT = 30  # A guess, when the clock must last for the rest of the game.
LARGEST_SHARE = 0.6  # Of the clock, for one move.
# The search has no depth of its own, so a depth stands for a number of simulations.
DEPTH_ZERO, DEPTH_FACTOR, MAX_DEPTH = 100, 1.4, 60
SIMULATIONS_PER_MATE_MOVE, MOST_FOR_MATE = 100_000, 2_000_000


def depth_of(simulations: int) -> int:
    """The depth that `go depth` would ask for to get this many simulations."""
    return max(int(math.log(max(simulations, 1) / DEPTH_ZERO, DEPTH_FACTOR)), 1)


class Go:
    """Its clock starts when it is made or, when pondering, at `ponderhit`."""

    def __init__(self, words: list[str]) -> None:
        pairs = [(name, text) for name, text in pairwise(words) if re.fullmatch(r"-?\d{1,20}(\.\d*)?", text)]
        self.numbers = {name: float(text) for name, text in pairs if name in NUMBERS}
        after = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
        self.search_moves = list(takewhile(lambda word: word not in KEYWORDS, after))
        self.is_infinite, self.is_pondering, self.is_stopped = "infinite" in words, "ponder" in words, False
        self.received = self.clock_started = time.monotonic()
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
        """The opponent played the move that was pondered on, so our clock runs."""
        if self.is_pondering:
            self.is_pondering, self.clock_started = False, time.monotonic()
            if not self.is_infinite:
                self.may_answer.set()

    def simulations(self) -> float:
        """The most that the limits allow."""
        limits = [math.inf]
        if self.numbers.get("nodes", 0) > 0:
            limits.append(math.ceil(self.numbers["nodes"]))
        if self.numbers.get("depth", 0) > 0:
            limits.append(math.ceil(DEPTH_ZERO * DEPTH_FACTOR ** min(self.numbers["depth"], MAX_DEPTH)))
        if self.numbers.get("mate", 0) > 0:
            limits.append(min(SIMULATIONS_PER_MATE_MOVE * self.numbers["mate"], MOST_FOR_MATE))
        # Some runners send 0 for a limit that they do not use. If it is the only one, it is meant.
        is_zero = limits == [math.inf] and self.numbers and not any(self.numbers.values())
        return 1 if is_zero and not self.is_infinite else min(limits)

    def seconds(self, is_white: bool, overhead_ms: int) -> float:
        """The time to think. `overhead_ms` is what each move loses on its way to the GUI."""
        side, other = ("w", "b") if is_white else ("b", "w")
        limits = [math.inf]
        if (fixed := self.numbers.get("movetime", 0)) != 0:
            limits.append(max(fixed - overhead_ms, fixed / 2))
        clock = self.numbers.get(f"{side}time", self.numbers.get(f"{other}time"))
        if clock is not None and (clock or (len(limits) == 1 and self.simulations() == math.inf)):
            moves = min(max(self.numbers.get("movestogo", 0), 0) or MOVES_LEFT, 50)
            spare = clock + (moves - 1) * self.numbers.get(f"{side}inc", 0) - (moves + 2) * overhead_ms
            limits.append(min(max(spare / moves, (clock - overhead_ms) / 200), LARGEST_SHARE * (clock - overhead_ms)))
        elif self.numbers and len(limits) == 1 and self.simulations() == math.inf:
            limits.append(self.numbers.get(f"{side}inc", 0) / 2)  # Limits were sent, but none that binds.
        return math.inf if self.is_infinite else max(min(limits), 0) / 1000

    def has_time(self, seconds: float) -> bool:
        """Whether a search that was given `seconds` may go on."""
        return not self.is_stopped and (self.is_pondering or time.monotonic() - self.clock_started < seconds)
