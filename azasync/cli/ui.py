"""`azasync ui`."""

import asyncio
from pathlib import Path

from azasync.cli.nets import describe_net
from azasync.cli.terminal.console import on_stop_signal, say
from azasync.errors import AzasyncError
from azasync.games.profiles import DEFAULT_GAME
from azasync.nets.devices import pick_device
from azasync.nets.finding import BUNDLED_FOLDER, NET_FILE, find_net, run_nets
from azasync.nets.net import read_net
from azasync.runs.store.folder import RunFolder
from azasync.support.machine import run
from azasync.support.text import printable
from azasync.web.address import address_of, listen, open_browser
from azasync.web.server import serve
from azasync.web.source import Source


def ui_command(
    path: Path | None, game: str | None, host: str | None, port: int | None, opens_browser: bool, device: str | None
) -> None:
    """Serve the page until Ctrl-C."""
    net_file = _net_file(path, game)
    net = read_net(net_file, game)
    if device:
        pick_device(device, net.architecture)
    folder = None if net_file.parent == BUNDLED_FOLDER else RunFolder(net_file.parent)
    source = Source(net.game, folder, device or "auto")

    async def serve_until_stopped() -> None:
        stop = asyncio.Event()
        with listen(port, host) as listener, on_stop_signal(stop.set):
            name = f"Run: {printable(str(folder.path))}" if folder else "There is no run yet. Net: bundled"
            say(f"{name} ({describe_net(net)})")
            print(f"The page is at {address_of(listener)} until you press Ctrl-C.", flush=True)
            if opens_browser:
                open_browser(address_of(listener))
            await serve(source, listener, stop)

    run(serve_until_stopped())


def _net_file(path: Path | None, game: str | None) -> Path:
    """The present net of the run that the user means, or else the bundled net."""
    if path is not None:
        file = RunFolder(path.parent if path.name == NET_FILE else path).net
        if not file.is_file():
            raise AzasyncError(f"there is no run in {path}: give the folder that `azasync train` named")
        return file
    runs = run_nets()
    if runs and game is None:
        return max(runs, key=lambda file: file.stat().st_mtime)
    return find_net(None, game or DEFAULT_GAME)
