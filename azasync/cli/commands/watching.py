"""The flags of `report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from azasync.cli.commands.flags import (
    Device,
)


def report(
    run: Annotated[Path, Argument(help="The run's folder.")] = Path("runs/chess"),
    output: Annotated[Path | None, Option(help="The picture's file. Default: report.png in the run.")] = None,
    games: Annotated[int, Option(min=2, help="Games between each pair of saved nets.")] = 60,
    simulations: Annotated[int, Option(min=1, help="Simulations a move in those games.")] = 64,
    device: Device = None,
) -> None:
    """Draw one picture of a run: strength, losses, speed, games and openings."""
    from azasync.cli.report import report_command

    report_command(run, output, games, simulations, device)
