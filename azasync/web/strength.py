"""The curve of strength, from matches that the page plays between the run's saved nets while someone looks."""

import asyncio
import gc
import math
import threading
import time
from collections.abc import AsyncIterator
from itertools import pairwise
from typing import NamedTuple

from azasync.arena.rating.gains import Gain, gain_without_search
from azasync.errors import AzasyncError
from azasync.support.machine import usable_cores
from azasync.web.boards import Json, Message
from azasync.web.source import NEWEST, FileVersion, SavedNet, Source

GAME_COUNTS = (30, 120)  # Every pair of nets plays a short match before any plays a long one.
SHARE_WHILE_TRAINING = 0.02  # Of the machine's cores.
SAVED_UP_SECONDS = 80  # The share of this long may be spent at once, to catch up with a run that is opened late.
YOUNG_SECONDS = 120  # A younger run saves nets so often that only short matches keep up with it.
IDLE_SECONDS = 1.0

Pair = tuple[FileVersion, FileVersion]  # A net, and the next one.


class Measured(NamedTuple):
    """The outcome of one pair's longest match so far."""

    games: int
    gain: Gain


class Strength:
    """The matches of one run. All tabs share them, and one match is played at a time."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._measured: dict[Pair, Measured] = {}
        self._unreadable: set[FileVersion] = set()
        self._turn = threading.Lock()
        self._rest_until = -math.inf

    def points(self) -> list[Json]:
        """Each net's Elo above the first, as far as the matches have come."""
        nets = self._nets()
        points = [{"seconds": net.seconds, "elo": 0.0, "margin": 0.0} for net in nets[:1]]
        total = Gain()
        for old, new in pairwise(nets):
            if (old.file, new.file) not in self._measured:
                break
            total += self._measured[old.file, new.file].gain
            points.append({"seconds": new.seconds, "elo": total.elo, "margin": total.margin})
        return points

    async def keep_measuring(self, _request: Message) -> AsyncIterator[Json]:
        """Play matches until cancelled, and say so after each."""
        while True:
            has_played = False
            if self._turn.acquire(blocking=False):
                try:
                    has_played = await self._play_next_match()
                finally:
                    self._turn.release()
            if has_played:
                yield {}
            else:
                await asyncio.sleep(IDLE_SECONDS)

    def _nets(self) -> list[SavedNet]:
        nets = [net for net in self._source.saved_nets() if net.file not in self._unreadable]
        if len(nets) > 1 and nets[-1].name == NEWEST:
            is_last_snapshot = int(nets[-1].seconds) == nets[-2].seconds
            if is_last_snapshot or self._source.is_training():  # Then it would change before its match was over.
                nets.pop()
        return nets

    def _next_match(self, is_training: bool) -> tuple[Pair, int] | None:
        nets = self._nets()
        pairs = list(pairwise(net.file for net in nets))
        is_young = is_training and all(net.seconds < YOUNG_SECONDS for net in nets)
        for games in GAME_COUNTS[:1] if is_young else GAME_COUNTS:
            for pair in pairs:
                if pair not in self._measured or self._measured[pair].games < games:
                    return pair, games
        return None

    async def _play_next_match(self) -> bool:
        """False if there is none to play, or if it is training's turn to have the cores."""
        is_training = self._source.is_training()
        match = self._next_match(is_training)
        if match is None or (is_training and time.monotonic() < self._rest_until):
            return False
        pair, games = match
        nets = []
        for file in pair:
            try:
                nets.append(self._source.read(file))
            except AzasyncError:
                self._unreadable.add(file)
                return True
        old, new = nets
        paid_until = max(self._rest_until, time.monotonic() - SAVED_UP_SECONDS)
        cpu_before = time.process_time()
        try:
            gain = await gain_without_search(new, old, games, self._source.device_for(new))
            self._measured[pair] = Measured(games, gain)
        finally:
            gc.collect()  # The players hold their weights in cycles, which an idle server would keep for long.
            cpu_seconds = time.process_time() - cpu_before
            if is_training:
                self._rest_until = paid_until + cpu_seconds / (SHARE_WHILE_TRAINING * usable_cores())
        return True
