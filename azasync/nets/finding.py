"""Finding the net that the user means."""

from pathlib import Path

from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.games.profiles import DEFAULT_GAME
from azasync.nets.net import Net, read_net
from azasync.support.storage import user_path

BUNDLED = "bundled"
BUNDLED_FOLDER = Path(__file__).parent / "bundled"
NET_FILE = "net.safetensors"
RUNS = Path("runs")


def find_net(checkpoint: str | Path | None, game: str) -> Path:
    """The file for a net's path, a run's folder or "bundled". For None: the game's run, else the bundled net."""
    short = game.rpartition(":")[2].lower()
    bundled = BUNDLED_FOLDER / f"{game}.safetensors"
    if checkpoint is None:
        newest_first = sorted(RUNS.glob(f"{short}-*/{NET_FILE}"), key=lambda path: -path.stat().st_mtime)
        others = [path for path in newest_first if ".old" not in path.parent.suffix]
        candidates = [RUNS / short / NET_FILE, *others, bundled]
    else:
        candidates = (
            [bundled] if checkpoint == BUNDLED else [user_path(checkpoint), user_path(Path(checkpoint, NET_FILE))]
        )
    for path in candidates:
        if path.is_file():
            return path
    if checkpoint in (None, BUNDLED):
        raise AzasyncError(f"there is no net for {game} yet: run `azasync train {game}`, or give --checkpoint")
    raise AzasyncError(f"there is no net at {checkpoint}: give a net's file, a run's folder, or `bundled`")


def load_net(checkpoint: str | Path | None = None, game: Game | None = None) -> Net:
    """Find a net as `find_net` does, and read it. Without `game`, it is the net's own, or the default game."""
    return read_net(find_net(checkpoint, game.name if game else DEFAULT_GAME), game)
