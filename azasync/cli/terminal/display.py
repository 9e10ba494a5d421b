"""A progress bar on a terminal, and an occasional plain line anywhere else."""

import math
import time
from collections.abc import Sequence
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from azasync.cli.terminal.boards import has_colour
from azasync.cli.terminal.console import say
from azasync.support.text import duration

PLAIN_LINE_SECONDS = 15


class Display:
    """Shows how far some work has come, on stderr. Use it in a `with`."""

    def __init__(self, is_silent: bool = False) -> None:
        console = Console(stderr=True)
        self._live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        self.is_live = console.is_terminal and not console.is_dumb_terminal and not is_silent
        self._started: float | None = None
        self._last_line = math.inf if is_silent else time.monotonic()

    def __enter__(self) -> Self:
        if self.is_live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.is_live:
            self._live.stop()

    def show(self, share: float, *lines: str, picture: Sequence[Text] = ()) -> None:
        """Say that `share` of the work is done. A terminal with room for it shows `picture` below the lines."""
        now = time.monotonic()
        self._started = self._started or now  # The time left is reckoned from the first call.
        status = f"{share:.0%}"
        if now > self._started and 0 < share < 1:
            status += f", {duration((now - self._started) * (1 - share) / share)} left"
        if self.is_live:
            bar = Table.grid(padding=(0, 1))
            bar.add_row(ProgressBar(1, share, width=40), status)
            size = self._live.console.size
            fits = len(lines) + len(picture) + 2 <= size.height and all(len(row) <= size.width for row in picture)
            self._live.update(Group(bar, *map(Text, lines), *(picture if fits else ())), refresh=True)
        elif now - self._last_line >= PLAIN_LINE_SECONDS:
            self._last_line = now
            say(" | ".join([status, *lines]))

    @property
    def has_colour(self) -> bool:
        """Whether the terminal shows colours."""
        return has_colour(self._live.console)
