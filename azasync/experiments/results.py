"""What an experiment has found: each arm's strength, with an interval across its seeds."""

import csv
import io
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, variance
from typing import Any

from matplotlib.figure import Figure

from azasync.arena.score import Rating, Score, students_t
from azasync.arena.solo import MeanScore
from azasync.experiments.design import Design
from azasync.experiments.runner import Point
from azasync.reports.figure import save_figure
from azasync.reports.labels import drawable
from azasync.support.storage import keep_aside, write_atomically
from azasync.support.text import printable

log = logging.getLogger(__name__)

CSV_FILE, PICTURE_FILE = "results.csv", "results.png"


@dataclass(frozen=True)
class ArmResult:
    """One arm, at one point of its runs. Elo is above the opponents, and each margin is half of a 95% interval."""

    name: str
    settings: dict[str, Any]  # Those that differ from the first arm's.
    minutes: float  # Of training: the mean over its seeds.
    elos: tuple[float, ...]  # One for each seed.
    margin: float
    difference: float  # From the first arm.
    difference_margin: float
    is_solo: bool = False  # Whether the game is for one player. The figures are then mean scores, and not Elo.

    @property
    def elo(self) -> float:
        """The mean over its seeds."""
        return fmean(self.elos)

    @property
    def verdict(self) -> str:
        """How it compares with the first arm: "stronger", "weaker" or "within the noise"."""
        if abs(self.difference) <= self.difference_margin:
            return "within the noise"
        return "stronger" if self.difference > 0 else "weaker"


def compare_arms(points: Sequence[Point], differences: dict[str, dict[str, Any]], halvings: int = 0) -> list[ArmResult]:
    """The arms at one point of their runs: by default the end.

    A few seeds say little about how much seeds differ, so that is estimated from all arms together. It is never taken
    to be less than the matches' own noise.
    """
    by_arm = {arm: [each for each in points if (each.arm, each.halvings) == (arm, halvings)] for arm in differences}
    ratings = {arm: [_rating(each) for each in own] for arm, own in by_arm.items()}
    elos = {arm: tuple(rating.elo for rating in own) for arm, own in ratings.items()}
    seeds = len(next(iter(elos.values())))
    of_seeds = students_t(len(elos) * (seeds - 1)) * math.sqrt(fmean(map(variance, elos.values())) / seeds)
    of_matches = {
        arm: math.hypot(*((each.high - each.low) / 2 for each in own)) / seeds for arm, own in ratings.items()
    }
    margins = {arm: max(of_seeds, noise) for arm, noise in of_matches.items()}
    first = next(iter(elos))
    return [
        ArmResult(
            name=arm,
            settings=differences[arm],
            minutes=fmean(each.seconds for each in by_arm[arm]) / 60,
            elos=elos[arm],
            margin=margins[arm],
            difference=fmean(elos[arm]) - fmean(elos[first]),
            difference_margin=math.hypot(margins[arm], margins[first]),
            is_solo=bool(points[0].scores),
        )
        for arm in elos
    ]


def _rating(point: Point) -> Rating:
    if not point.scores:
        return Score(point.wins, point.draws, point.losses).rating
    score = MeanScore(tuple(point.scores))
    return Rating(score.mean, score.mean - score.margin, score.mean + score.margin)


def write_results(design: Design, points: Sequence[Point], folder: Path) -> list[ArmResult]:
    """Write the CSV file and the picture, and return the arms at the end of their runs."""
    differences = design.differences()
    stages = [compare_arms(points, differences, halvings) for halvings in reversed(range(design.matches.points))]
    _write_csv(folder / CSV_FILE, _as_csv(points).encode())
    _draw(stages, design.seeds, folder / PICTURE_FILE)
    return stages[-1]


def table_lines(results: Sequence[ArmResult]) -> list[str]:
    """The arms as a Markdown table."""
    unit, own, other, margin = (
        ("Mean score", ",.6g", "+z,.2f", ",.2f") if results[0].is_solo else ("Elo", "+z.0f", "+z.0f", ".0f")
    )
    lines = [
        f"| Arm | Settings that differ | {unit} | Each seed | Against {_cell(results[0].name)} |",
        "|---" * 5 + "|",
    ]
    for arm in results:
        settings = ", ".join(f"{key}={value}" for key, value in arm.settings.items())
        seeds = ", ".join(f"{elo:{own}}" for elo in arm.elos)
        against = f"{arm.difference:{other}} ± {arm.difference_margin:{margin}}: {arm.verdict}" * (
            arm is not results[0]
        )
        cells = _cell(arm.name), _cell(settings), f"{arm.elo:{own}} ± {arm.margin:{margin}}", seeds, against
        lines.append(f"| {' | '.join(cells)} |")
    return lines


def _cell(text: str) -> str:
    return printable(text).replace("|", "\\|")


def _write_csv(path: Path, content: bytes) -> None:
    """People open this file and add to it. So it is replaced only while it equals the hidden copy of the last one."""
    copy = path.with_name(f".{path.name}")
    if path.exists() and path.read_bytes() not in (content, copy.exists() and copy.read_bytes()):
        log.warning("%s may be yours, so it is kept as %s", path, keep_aside(path).name)
    write_atomically(path, content)
    write_atomically(copy, content)


def _as_csv(points: Sequence[Point]) -> str:
    text = io.StringIO()
    table = csv.writer(text)
    figures = ["games", "mean_score"] if points[0].scores else ["wins", "draws", "losses", "elo"]
    table.writerow(["arm", "seed", "is_last", "seconds", "self_play_games", *figures])
    for point in points:
        name, mean = printable(point.arm).strip(), _rating(point).elo
        name = f"'{name}" if name.startswith(("=", "+", "-", "@")) else name  # A spreadsheet would run it.
        own = [len(point.scores), mean] if point.scores else [point.wins, point.draws, point.losses, round(mean, 1)]
        table.writerow([name, point.seed, int(not point.halvings), round(point.seconds, 1), point.games, *own])
    return text.getvalue()


def _draw(stages: list[list[ArmResult]], seeds: int, path: Path) -> None:
    figure = Figure(figsize=(12, 5), layout="constrained")
    unit = "Mean score" if stages[0][0].is_solo else "Elo above the opponents"
    curves, ends = figure.subplots(1, 2)
    for number, arm in enumerate(zip(*stages, strict=True)):
        minutes, elos, margins = ([getattr(stage, name) for stage in arm] for name in ("minutes", "elo", "margin"))
        curves.errorbar(minutes, elos, margins, fmt="o-", color=f"C{number}", capsize=3)
        ends.errorbar(elos[-1], number, xerr=margins[-1], fmt="o", color=f"C{number}", capsize=3)
        ends.plot(arm[-1].elos, [number] * seeds, "|", color="black")
    curves.set(
        title=f"The mean of {seeds} seeds, with its 95% interval",
        xlabel="Minutes of training",
        ylabel=unit,
    )
    curves.set_xlim(left=0)
    ends.set(
        title="At the end, with a tick for each seed",
        xlabel=unit,
        ylim=(len(stages[0]) - 0.5, -0.5),
    )
    labels, fonts = drawable([arm.name for arm in stages[0]])
    ends.set_yticks(range(len(labels)), labels, parse_math=False, fontfamily=fonts)
    for axes in (curves, ends):
        axes.grid(alpha=0.3)
    save_figure(figure, path)
