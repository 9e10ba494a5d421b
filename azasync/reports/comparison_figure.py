"""The picture that `azasync report` draws of several runs, with a colour for each."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from azasync.reports.figure import Rounds, save_figure, series
from azasync.reports.labels import LONGEST_TITLE, drawable
from azasync.reports.ratings import RatedNet

CURVES = {
    "policy_loss": "Policy loss, on each run's own games",
    "value_loss": "Value loss, by each run's own measure",
    "simulations_per_second": "Simulations a second, learning included",
    "game_length": "Plies a game",
}
ELO = "Elo above the first run's last net, in direct matches"
MINUTES = "Minutes of training"


class DrawnRun(NamedTuple):
    """What is drawn of one run."""

    name: str
    stages: Sequence[RatedNet]
    rounds: Rounds


def draw_comparison(runs: Sequence[DrawnRun], is_solo: bool, path: Path) -> None:
    """Draw strength against time and against games, above the runs' curves. Raises `AzasyncError` on a full disk."""
    figure = Figure(figsize=(15, 9), layout="constrained")
    layout = [["minutes", "minutes", "games", "games"], list(CURVES)]
    panels = figure.subplot_mosaic(layout, height_ratios=[3, 2])  # type: ignore[arg-type]
    keys = []
    for number, run in enumerate(runs):
        colour = f"C{number}"
        keys.append(_strength(panels["minutes"], [stage.seconds / 60 for stage in run.stages], run.stages, colour))
        _strength(panels["games"], [stage.games for stage in run.stages], run.stages, colour)
        for name in CURVES:
            panels[name].plot(*series(run.rounds, name), ".-", color=colour, markersize=3)
    for name, label in (("minutes", MINUTES), ("games", "Games of self-play")):
        panels[name].set(title="Mean score, on the same starts" if is_solo else ELO, xlabel=label)
    for name, title in CURVES.items():
        panels[name].set(title=title, xlabel=MINUTES)
    for axes in panels.values():
        axes.set_xlim(left=0)
        axes.grid(alpha=0.3)
    # The names go in afterwards, since older versions of matplotlib drop a label that starts with an underscore.
    legend = panels["minutes"].legend(keys, ["run"] * len(runs), loc="lower right")
    labels, fonts = drawable([run.name for run in runs], LONGEST_TITLE)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False, fontfamily=fonts)
    save_figure(figure, path)


def _strength(axes: Axes, places: Sequence[float], stages: Sequence[RatedNet], colour: str) -> Line2D:
    elo, margin = np.array([(stage.elo, stage.margin) for stage in stages]).T
    axes.fill_between(places, elo - margin, elo + margin, color=colour, alpha=0.15, linewidth=0)
    return axes.plot(places, elo, "o-", color=colour, clip_on=False)[0]
