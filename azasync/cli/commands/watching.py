"""The flags of `ui` and `report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from azasync.cli.commands.flags import GAMES, Device, Host, NoBrowser, Port


def ui(
    run: Annotated[
        Path | None, Argument(help="The run's folder. Default: the newest in runs/, or else only the bundled net.")
    ] = None,
    port: Port = None,
    host: Host = None,
    no_browser: NoBrowser = False,
    game: Annotated[str | None, Option(help=f"{GAMES}. Default: the run's own, or chess.")] = None,
    device: Device = None,
) -> None:
    """Watch a run learn, step through its search, and play it, in the browser."""
    from azasync.cli.ui import ui_command

    ui_command(run, game, host, port, not no_browser, device)


def report(
    run: Annotated[
        list[Path] | None, Argument(help="The run's folder, or several to draw on one scale. Default: runs/chess.")
    ] = None,
    output: Annotated[
        Path | None, Option(help="The picture's file. Default: report.png in the run; for several, comparison.png.")
    ] = None,
    games: Annotated[int, Option(min=2, help="Games in each match between two saved nets.")] = 60,
    simulations: Annotated[int, Option(min=1, help="Simulations a move in those games.")] = 64,
    device: Device = None,
) -> None:
    """Draw one picture of a run, or of several: strength, losses, speed, games, openings and piece values."""
    from azasync.cli.report import report_command

    report_command(run or [Path("runs/chess")], output, games, simulations, device or "auto")
