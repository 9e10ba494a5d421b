"""The picture that `azasync report` draws."""

import io
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from azasync.batch import Array
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.reports.history import Round, curve
from azasync.reports.labels import LONGEST_TITLE, drawable
from azasync.reports.piece_values import PIECES, on_book_scale
from azasync.reports.ratings import RatedNet
from azasync.runs.store.own_files import is_own_picture
from azasync.support.ownership import PICTURE_SEALS, sealed
from azasync.support.storage import keep_aside, write_atomically

log = logging.getLogger(__name__)

Rounds = Sequence[Round]
PieceValues = Sequence[Mapping[str, float]]  # One for each stage, or none if the game is not chess.

MOST_POINTS = 80
SHOWN_MOVES = 7


def check_picture_file(path: Path) -> None:
    """Raise `ConfigError` if the picture could not be saved. Call it before the matches, which take long."""
    if path.suffix.lower() not in PICTURE_SEALS or not os.access(path.parent, os.W_OK):
        raise ConfigError(
            f"cannot write {path}: it must end in {', '.join(PICTURE_SEALS)}, in a folder that can be written"
        )


def draw_report(
    title: str, stages: Sequence[RatedNet], rounds: Rounds, pieces: PieceValues, game: Game, path: Path
) -> None:
    """Draw six panels against minutes of training, and a seventh for `pieces`. Raises `AzasyncError` on a full disk."""
    layout = [["strength", "losses", "speed"], ["length", "results", "openings"]]
    if pieces:
        layout = [[*row, "pieces"] for row in layout]
    figure = Figure(figsize=(4.6 * len(layout[0]), 8), layout="constrained")
    (title,), fonts = drawable([title], LONGEST_TITLE)
    figure.suptitle(title, parse_math=False, fontfamily=fonts)
    panels = figure.subplot_mosaic(layout, sharex=True)  # type: ignore[arg-type]
    _strength(panels["strength"], stages, "Mean score" if game.traits.is_solo else "Elo above the first net")
    _losses(panels["losses"], rounds)
    _curve(panels["speed"], rounds, "simulations_per_second", "Simulations a second, learning included")
    _curve(panels["length"], rounds, "game_length", "Plies a game")
    if game.traits.is_solo:
        panels["results"].plot(*series(rounds, "mean_score"), ".-", markersize=3)
        panels["results"].set_title("Mean score of self-play")
    else:
        _results(panels["results"], rounds, game.sides)
    _openings(panels["openings"], stages)
    if pieces:
        _pieces(panels["pieces"], stages, pieces)
    for name in layout[-1]:
        panels[name].set_xlabel("Minutes of training")
    panels["strength"].set_xlim(0, max(stages[-1].seconds / 60, 1e-3))
    save_figure(figure, path)


def save_figure(figure: Figure, path: Path) -> None:
    """Write the picture, in the format that its suffix names. Raises `AzasyncError` on a full disk."""
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:], dpi=90)
    if path.exists() and not is_own_picture(path):
        log.warning("%s may be yours, so it is kept as %s", path, keep_aside(path).name)
    write_atomically(path, sealed(picture.getvalue(), PICTURE_SEALS[path.suffix.lower()]))


def series(rounds: Rounds, name: str) -> tuple[Array, Array]:
    """The minutes and the values of one figure."""
    seconds, values = curve(rounds, name, MOST_POINTS).T
    return seconds / 60, values


def _strength(axes: Axes, stages: Sequence[RatedNet], title: str) -> None:
    minutes, elo, margin = np.array([(stage.seconds / 60, stage.elo, stage.margin) for stage in stages]).T
    axes.plot(minutes, elo, "o-", clip_on=False)
    axes.fill_between(minutes, elo - margin, elo + margin, alpha=0.2)
    axes.set_title(title)
    axes.grid(alpha=0.3)


def _losses(axes: Axes, rounds: Rounds) -> None:
    for each, name, colour in ((axes, "policy", "C0"), (axes.twinx(), "value", "C1")):
        each.plot(*series(rounds, f"{name}_loss"), ".-", color=colour, markersize=3)
        each.set_ylabel(name, color=colour)
    axes.set_title("Losses")


def _curve(axes: Axes, rounds: Rounds, name: str, title: str) -> None:
    minutes, values = series(rounds, name)
    axes.plot(minutes, values, ".-", markersize=3)
    axes.set(title=title, ylim=(0, 1.1 * values.max(initial=1)))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)


def _results(axes: Axes, rounds: Rounds, sides: tuple[str, str]) -> None:
    labels = {"first_player_wins": f"{sides[0]} wins", "draws": "draw", "second_player_wins": f"{sides[1]} wins"}
    labels["cut_off"] = "cut off"
    shares = {label: series(rounds, name)[1] for name, label in labels.items()}
    _stack(axes, series(rounds, "draws")[0], shares, "Results of self-play", ["#e8d8b0", "#a0a8b0", "#404858", "C3"])


def _openings(axes: Axes, stages: Sequence[RatedNet]) -> None:
    shares = {move: np.array([stage.first_moves[move] for stage in stages]) for move in stages[0].first_moves}
    favourites = sorted(shares, key=lambda move: -shares[move][-1] - shares[move].max())[:SHOWN_MOVES]
    shown = {move: shares[move] for move in favourites}
    if len(shares) > SHOWN_MOVES:
        shown["others"] = 1 - np.sum(list(shown.values()), axis=0)
    minutes = np.array([stage.seconds / 60 for stage in stages])
    colours = [f"C{i}" for i in range(SHOWN_MOVES)]
    _stack(axes, minutes, shown, "The net's choice of first move", [*colours, "#dddddd"])


def _pieces(axes: Axes, stages: Sequence[RatedNet], pieces: PieceValues) -> None:
    minutes = [stage.seconds / 60 for stage in stages]
    scaled = on_book_scale(pieces[-1])
    for name in reversed(PIECES):
        label = f"{name}: {scaled[name]:.1f}" if scaled else name
        axes.plot(minutes, [values[name] for values in pieces], "o-", label=label, markersize=4)
    axes.set(title="What each piece is worth to the net", ylabel="Log-odds of winning")
    axes.legend(title="At the end, with the queen as 9" if scaled else None, fontsize="small", loc="upper left")
    axes.set_ylim(top=1.3 * axes.get_ylim()[1])  # Room for the legend.
    axes.grid(alpha=0.3)


def _stack(axes: Axes, minutes: Array, shares: Mapping[str, Array], title: str, colours: list[str]) -> None:
    if len(minutes) == 1:  # One point has no width to show.
        minutes = np.r_[0, minutes]
        shares = {name: np.repeat(share, 2) for name, share in shares.items()}
    axes.stackplot(minutes, *shares.values(), labels=list(shares), colors=colours)
    axes.set(title=title, ylim=(0, 1))
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), reverse=True, fontsize="small", frameon=False)
