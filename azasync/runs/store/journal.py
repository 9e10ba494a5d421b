"""The record of a run: JSON lines, and the same numbers as TensorBoard events.

`SummaryWriter` would write from a thread of its own, where a full disk gives a traceback. Its files are also named
as any other program's are, so `--fresh` could not tell which are the run's.
"""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import structlog
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary, SummaryMetadata
from tensorboard.compat.proto.tensor_pb2 import TensorProto
from tensorboard.compat.proto.types_pb2 import DT_STRING
from tensorboard.summary.writer.record_writer import RecordWriter

from azasync.runs.store.folder import RunFolder
from azasync.selfplay.examples import GameRecord
from azasync.support.storage import writing_to
from azasync.training.learner import Losses

SHORTEST_TIMING = 2.0  # Seconds. Shards report in bursts, so a rate over less says nothing.
_RESULTS = {1: "first_player_wins", 0: "draws", -1: "second_player_wins", None: "cut_off"}


class Tally:
    """Sums over the rounds since the last entry."""

    def __init__(self, seconds: float, simulations: int, is_solo: bool = False) -> None:
        self._is_solo = is_solo
        self._scores: list[float] = []
        self.since = seconds
        self._simulations = simulations
        self._results = Counter[int | None]()
        self._positions = 0
        self._losses: list[Losses] = []

    def add(self, games: Sequence[GameRecord] = (), losses: Sequence[Losses] = ()) -> None:
        """Count some games or steps."""
        self._results.update(game.result for game in games)
        self._positions += sum(game.examples.size for game in games)
        self._scores += [game.score for game in games if game.score is not None]
        self._losses += losses

    @property
    def has_steps(self) -> bool:
        """Whether a gradient step has been counted."""
        return bool(self._losses)

    def means(self, seconds: float, simulations: int) -> dict[str, float]:
        """Rates and averages. Those that have nothing to go on are left out."""
        elapsed = seconds - self.since
        means: dict[str, float] = {}
        if elapsed >= SHORTEST_TIMING:
            if simulations:  # Recorded games take none.
                means["simulations_per_second"] = (simulations - self._simulations) / elapsed
            means["positions_per_second"] = self._positions / elapsed
        if games := self._results.total():
            means["game_length"] = self._positions / games
            shown = {None: _RESULTS[None]} if self._is_solo else _RESULTS
            means |= {name: self._results[result] / games for result, name in shown.items()}
        if self._scores:
            means["mean_score"] = sum(self._scores) / len(self._scores)
        if self._losses:
            policy, value, entropy = (sum(column) / len(column) for column in zip(*self._losses, strict=True))
            means |= {"policy_loss": policy, "value_loss": value, "policy_entropy": entropy}
        return means


class Journal:
    """Writes a run's log and its TensorBoard events. `open_journal` makes one."""

    def __init__(self, lines: BinaryIO, events: BinaryIO) -> None:
        processors: list[Any] = [structlog.processors.TimeStamper("iso"), structlog.processors.JSONRenderer(), _encode]
        self._log = structlog.wrap_logger(structlog.BytesLogger(lines), processors, structlog.BoundLogger)
        self._lines = lines
        self._events = events
        self._record(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def write(self, event: str, counters: Mapping[str, Any], figures: Mapping[str, float]) -> None:
        """Add an entry. TensorBoard gets the `figures`, against the number of positions played.

        Raises `AzasyncError` if a file cannot be written.
        """
        with writing_to(Path(self._lines.name)):
            self._log.msg(event, **counters, **{name: float(f"{value:.6g}") for name, value in figures.items()})
        scalars = [Summary.Value(tag=f"{event}/{name}", simple_value=value) for name, value in figures.items()]
        self._record(Event(wall_time=time.time(), step=counters["positions"], summary=Summary(value=scalars)))

    def write_settings(self, settings: Mapping[str, Any], positions: int) -> None:
        """Give TensorBoard the run's settings, as text."""
        lines = "\n".join(f"    {key} = {value!r}" for key, value in settings.items())
        text = TensorProto(dtype=DT_STRING, string_val=[lines.encode()])
        plugin = SummaryMetadata(plugin_data=SummaryMetadata.PluginData(plugin_name="text"))
        summary = Summary(value=[Summary.Value(tag="settings", tensor=text, metadata=plugin)])
        self._record(Event(wall_time=time.time(), step=positions, summary=summary))

    def _record(self, event: Event) -> None:
        with writing_to(Path(self._events.name)):
            RecordWriter(self._events).write(event.SerializeToString())


def _encode(_logger: object, _method: str, line: Any) -> bytes:
    return str(line).encode()


@contextmanager
def open_journal(folder: RunFolder) -> Iterator[Journal]:
    """Append to the run's log. Nothing is buffered, so a killed run loses none of it."""
    events = folder.path / f"events.out.tfevents.{time.time():.3f}"
    with folder.log.open("ab", buffering=0) as lines, events.open("wb", buffering=0) as records:
        yield Journal(lines, records)
