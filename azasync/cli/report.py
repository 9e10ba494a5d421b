"""`azasync report`."""

from pathlib import Path

from azasync.cli.display import Display
from azasync.cli.figure import check_picture_file, draw_report
from azasync.cli.nets import describe_net
from azasync.games.chess import Chess
from azasync.games.chess.piece_values import on_book_scale, piece_values
from azasync.nets.devices import pick_device
from azasync.runs.folder import RunFolder
from azasync.runs.history import Stage, read_nets, read_rounds, survey
from azasync.support.machine import run
from azasync.support.text import duration


def report_command(path: Path, output: Path | None, games: int, simulations: int, device: str | None) -> None:
    """Play the run's saved nets against each other, and draw the picture."""
    folder = RunFolder(path)
    nets = read_nets(folder)
    game = nets[-1].game
    output = output or folder.path / "report.png"
    check_picture_file(output)
    chosen_device = pick_device(device or "auto", nets[0].architecture)
    stages: list[Stage] = []
    pieces: list[dict[str, float]] = []

    async def measure() -> None:
        with Display() as display:
            async for stage in survey(nets, games, simulations, chosen_device):
                stages.append(stage)
                display.show((len(stages) - 1) / max(len(nets) - 1, 1), f"Rated {len(stages)} of {len(nets)} nets")
        if isinstance(game, Chess):
            pieces.extend([await piece_values(net.evaluator(chosen_device)) for net in nets])

    run(measure())
    draw_report(f"{path}: {describe_net(nets[-1])}", stages, read_rounds(folder), pieces, game.sides, output)
    for number, stage in enumerate(stages):
        worth = f"   {_in_words(pieces[number])}" if pieces else ""
        print(f"{duration(stage.seconds):>10} {stage.elo:+7.0f} Elo{worth}")
    print(f"Wrote {output}")


def _in_words(values: dict[str, float]) -> str:
    scaled = on_book_scale(values)
    if scaled is None:
        return "it values no piece yet"
    return ", ".join(f"{name} {value:.1f}" for name, value in scaled.items())
