"""All that one server can show: what it was started with, the runs in `runs/`, and the bundled nets."""

import threading
from dataclasses import dataclass
from pathlib import Path

from azasync.errors import AzasyncError
from azasync.games.registry import BUILT_IN, load_game
from azasync.nets.finding import RUNS, run_nets
from azasync.nets.net import read_net
from azasync.runs.store.folder import RunFolder
from azasync.runs.store.state import read_state
from azasync.support.storage import peek_header
from azasync.web.boards import Json
from azasync.web.source import Source
from azasync.web.strength import Strength
from azasync.web.views.learnt import LearntCache

FIRST = ""  # The key of what the server was started with.


@dataclass(frozen=True)
class Shown:
    """A source, with the work on it that all its tabs share."""

    source: Source
    strength: Strength
    learnt: LearntCache

    @classmethod
    def of(cls, source: Source) -> "Shown":
        """With no work done yet."""
        return cls(source, Strength(source), LearntCache(source))


class Catalog:
    """A browser chooses by key, among those that `choices` lists. It can name no other path."""

    def __init__(self, first: Source) -> None:
        self._first = first
        self._open = {FIRST: Shown.of(first)}
        self._runs_at_start = set(self._runs())
        self._turn = threading.Lock()

    def choices(self) -> list[Json]:
        """Each has a `key` and a `label`. One that `isNew` is a run that has begun since a start without any.

        One that `isStarting` has no net yet, and cannot be opened.
        """
        first = self._first
        choices: list[Json] = [{"key": FIRST, "label": str(first.path or _bundled_label(first.game.name))}]
        for key, net in self._runs().items():
            is_new = not first.path and key not in self._runs_at_start
            game = (peek_header(net) or {}).get("game") if is_new else None
            choices.append({"key": key, "label": str(net.parent), "isNew": is_new, "game": game})
        for folder in map(RunFolder, sorted(RUNS.glob("*"))):
            if folder.path != first.path and not folder.net.exists() and read_state(folder.state) == "starting":
                choices.append({"key": folder.path.as_posix(), "label": str(folder.path), "isStarting": True})
        others = [name for name in BUILT_IN if first.path or name != first.game.name]
        return choices + [{"key": name, "label": _bundled_label(name)} for name in others]

    def open(self, key: str) -> Shown:
        """Raises `AzasyncError` if there is no such choice, or its net cannot be read."""
        with self._turn:
            if key in BUILT_IN and key not in self._open:
                self._open[key] = Shown.of(Source(load_game(key), None, self._first.device))
            elif key not in self._open:
                if not (net := self._runs().get(key)):
                    raise AzasyncError("that run is not there any more")
                self._open[key] = Shown.of(Source(read_net(net).game, RunFolder(net.parent), self._first.device))
            elif successor := self._open[key].source.successor():
                self._open[key] = Shown.of(successor)
            return self._open[key]

    def _runs(self) -> dict[str, Path]:
        own = self._first.path and self._first.path.resolve()
        return {net.parent.as_posix(): net for net in sorted(run_nets()) if net.parent.resolve() != own}


def _bundled_label(game: str) -> str:
    return f"{game}, bundled"
