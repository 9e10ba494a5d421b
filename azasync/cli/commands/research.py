"""`experiment` and `export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from azasync.cli.commands.flags import Checkpoint, Game


def experiment(
    file: Annotated[Path, Argument(help="A TOML file with the game, the budget and the arms.")],
    folder: Annotated[
        Path | None, Option(help="For the runs and the results. Default: runs/ and the file's name.")
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="Runs at a time. Default: one for each core.")] = None,
) -> None:
    """Compare settings: several seeds of each, at an equal budget. The same command continues after a stop."""
    from azasync.cli.terminal.console import say
    from azasync.cli.terminal.display import Display
    from azasync.experiments.design import Design
    from azasync.experiments.results import CSV_FILE, PICTURE_FILE, table_lines, write_results
    from azasync.experiments.runner import run_experiment
    from azasync.support.machine import run, usable_cores

    design = Design.read(file)
    folder = folder or Path("runs", file.stem)
    say(f"{len(design.arms)} arms by {design.seeds} seeds, in {folder}")
    with Display() as display:
        display.show(0, "Training")
        points = run(
            run_experiment(design, folder, workers or usable_cores(), lambda share: display.show(share, "Measured"))
        )
    print(*table_lines(write_results(design, points, folder)), sep="\n")
    say(f"Wrote {folder / CSV_FILE} and {folder / PICTURE_FILE}")


def export(
    file: Annotated[Path, Argument(metavar="OUT.onnx", help="The file to write.")],
    checkpoint: Checkpoint = None,
    game: Game = None,
) -> None:
    """Write a net as an ONNX model, and say what its inputs are."""
    from azasync.cli.nets import choose_net
    from azasync.nets.onnx import export_onnx

    print(f"Wrote {file}", *export_onnx(choose_net(game, checkpoint, "cpu").net, file), sep="\n")
