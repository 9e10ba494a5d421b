"""Finding the net that the user means."""

from pathlib import Path

from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.games.profiles import DEFAULT_GAME
from azasync.games.registry import folder_name, name_of, train_command
from azasync.nets.net import Net, read_net
from azasync.support.storage import user_path

BUNDLED = "bundled"
BUNDLED_FOLDER = Path(__file__).parent / "bundled"
NET_FILE = "net.safetensors"
RUNS = Path("runs")


def find_net(checkpoint: str | Path | None, wanted: Game | str) -> Path:
    """The file for a net's path, a run's folder or "bundled". For None: the game's run, else the bundled net.

    Raises `AzasyncError` if there is no such file.
    """
    game = name_of(wanted)
    bundled = BUNDLED_FOLDER / f"{game}.safetensors"
    if checkpoint is None:
        candidates = [*_nets_of_runs(game), bundled]
    elif checkpoint == BUNDLED:
        candidates = [bundled]
    else:
        candidates = [user_path(checkpoint), user_path(Path(checkpoint, NET_FILE))]
    for path in candidates:
        if path.is_file():
            return path
    if checkpoint in (None, BUNDLED):
        raise AzasyncError(f"there is no net for {game} yet: run `{train_command(wanted)}`, or give --checkpoint")
    raise AzasyncError(f"there is no net at {checkpoint}: give a net's file, a run's folder, or `bundled`")


def load_net(checkpoint: str | Path | None = None, game: Game | str | None = None) -> Net:
    """Find a net as `find_net` does, for `game` or the default game, and read it as `read_net` does."""
    return read_net(find_net(checkpoint, game or DEFAULT_GAME), game)


def run_nets() -> list[Path]:
    """The net of each run in `runs/` that has not been set aside."""
    return [path for path in RUNS.glob(f"*/{NET_FILE}") if not path.parent.suffix.startswith(".old")]


def _nets_of_runs(game: str) -> list[Path]:
    """The net of the game's default run, and then those of its other presets, newest first."""
    short = folder_name(game)
    others = [path for path in RUNS.glob(f"{short}-*/{NET_FILE}") if ".old" not in path.parent.suffix]
    return [RUNS / short / NET_FILE, *sorted(others, key=lambda path: path.stat().st_mtime, reverse=True)]
