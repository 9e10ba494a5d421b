"""`azasync report`."""

from collections.abc import Sequence
from pathlib import Path

from azasync.cli.nets import describe_net
from azasync.cli.terminal.display import Display
from azasync.games.chess import Chess
from azasync.nets.devices import pick_device
from azasync.nets.net import Net
from azasync.reports.comparison_figure import DrawnRun, draw_comparison
from azasync.reports.figure import check_picture_file, draw_report
from azasync.reports.history import read_nets, read_rounds
from azasync.reports.piece_values import on_book_scale, piece_values
from azasync.reports.ratings import RatedNet, rate_nets
from azasync.runs.store.folder import RunFolder
from azasync.support.machine import run
from azasync.support.text import duration, printable

COMPARISON_FILE = Path("comparison.png")


def report_command(paths: Sequence[Path], output: Path | None, games: int, simulations: int, device: str) -> None:
    """Play the runs' saved nets against each other, and draw the picture."""
    runs = [read_nets(RunFolder(path)) for path in paths]
    own_picture = RunFolder(paths[0]).path / "report.png"
    output = output or (own_picture if len(paths) == 1 else COMPARISON_FILE)
    check_picture_file(output)
    total = sum(map(len, runs))
    with Display() as display:

        def show(rated: int) -> None:
            display.show((rated - 1) / max(total - 1, 1), f"Rated {rated} of {total} nets")

        stages = run(rate_nets(runs, games, simulations, device, show))
    if len(paths) == 1:
        _report_one(paths[0], runs[0], stages[0], device, output)
    else:
        _report_several(paths, runs, stages, output)
    print(f"Wrote {output}")


def _report_one(path: Path, nets: list[Net], stages: list[RatedNet], device: str, output: Path) -> None:
    game = nets[-1].game
    evaluators = (net.evaluator(pick_device(device, net.architecture)) for net in nets)
    pieces = [run(piece_values(evaluator)) for evaluator in evaluators] if isinstance(game, Chess) else []
    draw_report(f"{path}: {describe_net(nets[-1])}", stages, read_rounds(RunFolder(path)), pieces, game, output)
    for number, stage in enumerate(stages):
        worth = f"   {_in_words(pieces[number])}" if pieces else ""
        print(f"{duration(stage.seconds):>10} {_strength(stage, nets[0])}{worth}")


def _report_several(paths: Sequence[Path], runs: list[list[Net]], stages: list[list[RatedNet]], output: Path) -> None:
    drawn = []
    for path, nets, its_stages in zip(paths, runs, stages, strict=True):
        name = printable(nets[-1].provenance.labelled(str(path)))
        drawn.append(DrawnRun(name, its_stages, read_rounds(RunFolder(path))))
        print(f"{name}: {describe_net(nets[-1])}")
        for stage in its_stages:
            margin = f"{stage.margin:.3g}" if nets[0].game.traits.is_solo else f"{stage.margin:.0f}"
            print(f"{duration(stage.seconds):>10} {_strength(stage, nets[0])} ±{margin}")
    draw_comparison(drawn, runs[0][0].game.traits.is_solo, output)
    print("These are single runs, and two seeds of one recipe differ too. `azasync experiment` compares settings.")


def _strength(stage: RatedNet, net: Net) -> str:
    return f"  mean score {stage.elo:,.6g}" if net.game.traits.is_solo else f"{stage.elo:+z7.0f} Elo"


def _in_words(values: dict[str, float]) -> str:
    scaled = on_book_scale(values)
    if scaled is None:
        return "it values no piece yet"
    return ", ".join(f"{name} {value:.1f}" for name, value in scaled.items())
