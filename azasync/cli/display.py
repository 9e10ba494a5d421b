"""A progress bar on a terminal, and an occasional plain line anywhere else."""

import math
import time
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from azasync.cli.console import say
from azasync.support.text import duration

PLAIN_LINE_SECONDS = 15


class Display:
    """Use it in a `with`. It draws on stderr."""

    def __init__(self, is_silent: bool = False) -> None:
        console = Console(stderr=True)
        self._live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._is_live = console.is_terminal and not console.is_dumb_terminal and not is_silent
        self._started: float | None = None
        self._last_line = math.inf if is_silent else time.monotonic()

    def __enter__(self) -> Self:
        if self._is_live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_live:
            self._live.stop()

    def show(self, share: float, *lines: str) -> None:
        """`share` of the work is done. The time left is reckoned from the first call."""
        now = time.monotonic()
        self._started = self._started or now
        left = (
            f", {duration((now - self._started) * (1 - share) / share)} left"
            if now > self._started and 0 < share < 1
            else ""
        )
        if self._is_live:
            bar = Table.grid(padding=(0, 1))
            bar.add_row(ProgressBar(1, share, width=40), f"{share:.0%}{left}")
            self._live.update(Group(bar, *map(Text, lines)), refresh=True)
        elif now - self._last_line >= PLAIN_LINE_SECONDS:
            self._last_line = now
            say(" | ".join([f"{share:.0%}{left}", *lines]))
