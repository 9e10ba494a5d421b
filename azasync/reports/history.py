"""Looking back on a run: its log, and what its saved nets could do."""

import logging
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from azasync.batch import Array
from azasync.errors import AzasyncError, DamagedFileError
from azasync.nets.net import Net, read_net
from azasync.runs.store.folder import RunFolder

log = logging.getLogger(__name__)

Round = dict[str, float]  # The counters and figures of one entry of the log, by name.


def rounds_among(entries: Iterable[dict[str, Any]]) -> list[Round]:
    """The entries for rounds, without those whose work was lost to a crash."""
    rounds: list[Round] = []
    for entry in entries:
        while rounds and rounds[-1]["seconds"] > entry["seconds"]:
            rounds.pop()
        if entry["event"] == "round":
            rounds.append({name: value for name, value in entry.items() if _is_number(value)})
    return rounds


def read_rounds(folder: RunFolder) -> list[Round]:
    """The rounds in a run's log."""
    return rounds_among(folder.entries())


def curve(rounds: Sequence[Round], name: str, most_points: int) -> Array:
    """One figure against seconds, as [points, 2]. Rounds are averaged in groups so that a long run stays readable."""
    points = np.array([(entry["seconds"], entry[name]) for entry in rounds if name in entry]).reshape(-1, 2)
    if len(points) <= most_points:
        return points
    return np.array([group.mean(axis=0) for group in np.array_split(points, most_points)])


def read_latest_net(folder: RunFolder) -> Net:
    """The run's present net. Raises `AzasyncError` if there is no run, or the net is damaged."""
    if not folder.net.is_file():
        raise AzasyncError(f"there is no run in {folder.path}: give the folder that `azasync train` named")
    return read_net(folder.net)


def read_nets(folder: RunFolder) -> list[Net]:
    """The run's snapshots and its present net, oldest first, each further trained than the last.

    Raises as `read_latest_net` does. A damaged snapshot is left out, with a warning.
    """
    latest = read_latest_net(folder)
    by_steps: dict[int, Net] = {}
    for path in folder.snapshots():
        try:
            net = read_net(path, latest.game)
            by_steps.setdefault(net.provenance.steps, net)
        except DamagedFileError as error:
            log.warning("%s; it is left out", error)
    earlier = [by_steps[steps] for steps in sorted(by_steps) if steps < latest.provenance.steps]
    return [*earlier, latest]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
