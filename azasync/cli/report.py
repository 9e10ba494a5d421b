"""`azasync report`."""

from pathlib import Path

from azasync.cli.display import Display
from azasync.cli.figure import check_picture_file, draw_report
from azasync.cli.nets import describe_net
from azasync.nets.devices import pick_device
from azasync.runs.folder import RunFolder
from azasync.runs.history import read_nets, read_rounds, survey
from azasync.support.machine import run
from azasync.support.text import duration


def report_command(path: Path, output: Path | None, games: int, simulations: int, device: str | None) -> None:
    """Play the run's saved nets against each other, and draw the picture."""
    folder, stages = RunFolder(path), []
    nets, output = read_nets(folder), output or path / "report.png"
    check_picture_file(output)

    async def play() -> None:
        with Display() as display:
            async for stage in survey(nets, games, simulations, pick_device(device or "auto", nets[0].architecture)):
                stages.append(stage)
                display.show((len(stages) - 1) / max(len(nets) - 1, 1), f"Rated {len(stages)} of {len(nets)} nets")

    run(play())
    draw_report(f"{path}: {describe_net(nets[-1])}", stages, read_rounds(folder), nets[-1].game.sides, output)
    for stage in stages:
        print(f"{duration(stage.seconds):>10} {stage.elo:+7.0f} Elo")
    print(f"Wrote {output}")
