"""The picture that `azasync report` draws."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from azasync.batch import Array
from azasync.errors import ConfigError
from azasync.runs.history import Stage
from azasync.support.storage import write_atomically

Rounds = Sequence[Mapping[str, float]]

FORMATS = (".png", ".svg", ".pdf")
MOST_POINTS = 80
SHOWN_MOVES = 7


def check_picture_file(path: Path) -> None:
    """Find out before the matches that the picture could not be saved."""
    if path.suffix.lower() not in FORMATS or not os.access(path.parent, os.W_OK):
        raise ConfigError(f"cannot write {path}: it must end in {', '.join(FORMATS)}, in a folder that can be written")


def draw_report(title: str, stages: Sequence[Stage], rounds: Rounds, sides: tuple[str, str], path: Path) -> None:
    """Six panels, all against minutes of training."""
    figure = Figure(figsize=(14, 8), layout="constrained")
    figure.suptitle(title, parse_math=False)
    strength, losses, speed, length, results, openings = figure.subplots(2, 3, sharex=True).flat
    _strength(strength, stages)
    _losses(losses, rounds)
    _curve(speed, rounds, "simulations_per_second", "Simulations a second, learning included")
    _curve(length, rounds, "game_length", "Plies a game")
    _results(results, rounds, sides)
    _openings(openings, stages)
    for axes in (length, results, openings):
        axes.set_xlabel("Minutes of training")
    strength.set_xlim(0, max(stages[-1].seconds / 60, 1e-3))
    figure.savefig(picture := io.BytesIO(), format=path.suffix[1:], dpi=90)
    write_atomically(path, picture.getvalue())


def _series(rounds: Rounds, name: str) -> tuple[Array, Array]:
    """Minutes and values, averaged in groups so that a long run stays readable."""
    points = np.array([(entry["seconds"] / 60, entry[name]) for entry in rounds if name in entry]).reshape(-1, 2)
    if len(points) > MOST_POINTS:
        points = np.array([group.mean(axis=0) for group in np.array_split(points, MOST_POINTS)])
    return points[:, 0], points[:, 1]


def _strength(axes: Axes, stages: Sequence[Stage]) -> None:
    minutes, elo, margin = np.array([(stage.seconds / 60, stage.elo, stage.margin) for stage in stages]).T
    axes.plot(minutes, elo, "o-", clip_on=False)
    axes.fill_between(minutes, elo - margin, elo + margin, alpha=0.2)
    axes.set_title("Elo above the first net")
    axes.grid(alpha=0.3)


def _losses(axes: Axes, rounds: Rounds) -> None:
    for each, name, colour in ((axes, "policy", "C0"), (axes.twinx(), "value", "C1")):
        each.plot(*_series(rounds, f"{name}_loss"), ".-", color=colour, markersize=3)
        each.set_ylabel(name, color=colour)
    axes.set_title("Losses")


def _curve(axes: Axes, rounds: Rounds, name: str, title: str) -> None:
    minutes, values = _series(rounds, name)
    axes.plot(minutes, values, ".-", markersize=3)
    axes.set(title=title, ylim=(0, 1.1 * values.max(initial=1)))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)


def _results(axes: Axes, rounds: Rounds, sides: tuple[str, str]) -> None:
    labels = {"first_player_wins": f"{sides[0]} wins", "draws": "draw", "second_player_wins": f"{sides[1]} wins"}
    labels["cut_off"] = "cut off"
    shares = {label: _series(rounds, name)[1] for name, label in labels.items()}
    _stack(axes, _series(rounds, "draws")[0], shares, "Results of self-play", ["#e8d8b0", "#a0a8b0", "#404858", "C3"])


def _openings(axes: Axes, stages: Sequence[Stage]) -> None:
    shares = {move: np.array([stage.first_moves[move] for stage in stages]) for move in stages[0].first_moves}
    favourites = sorted(shares, key=lambda move: -shares[move][-1] - shares[move].max())[:SHOWN_MOVES]
    shown = {move: shares[move] for move in favourites}
    if len(shares) > SHOWN_MOVES:
        shown["others"] = 1 - np.sum(list(shown.values()), axis=0)
    minutes, colours = np.array([stage.seconds / 60 for stage in stages]), [f"C{i}" for i in range(SHOWN_MOVES)]
    _stack(axes, minutes, shown, "The net's choice of first move", [*colours, "#dddddd"])


def _stack(axes: Axes, minutes: Array, shares: Mapping[str, Array], title: str, colours: list[str]) -> None:
    if len(minutes) == 1:  # One point has no width to show.
        minutes, shares = np.r_[0, minutes], {name: np.repeat(share, 2) for name, share in shares.items()}
    axes.stackplot(minutes, *shares.values(), labels=list(shares), colors=colours)
    axes.set(title=title, ylim=(0, 1))
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), reverse=True, fontsize="small", frameon=False)
