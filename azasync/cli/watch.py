"""`azasync train --watch`. This imports no torch, so the page can start while the trainer is still loading."""

import asyncio
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from azasync.cli.terminal.console import say
from azasync.games.game import Game
from azasync.games.registry import load_game, name_with_arguments
from azasync.presets import Recipe
from azasync.runs.store.folder import RunFolder
from azasync.support.children import child_process
from azasync.web.address import address_of, listen, open_browser


def train_with_page(
    train: Callable[[], bool],
    game: Game,
    recipe: Recipe,
    run: Path | None,
    fresh: bool,
    host: str | None,
    port: int | None,
    opens_browser: bool,
) -> None:
    """Call `train` with the run's page open. Unless it returns that it was stopped, the page stays until Ctrl-C."""
    if int(os.environ.get("RANK", 0)) > 0:  # In a job on many machines, only the first rank has a page.
        train()
        return
    folder = RunFolder(run or Path(recipe.places().log_dir, recipe.name))
    if not folder.path.exists():  # Wrong settings should open no browser. A stored run's are checked later.
        recipe.resolve()
    listener = listen(port, host)
    address = address_of(listener)
    with child_process(_serve_page, listener, name_with_arguments(game), folder, time.time(), fresh) as page:
        print(f"Watch it at {address}", flush=True)
        if opens_browser:
            open_browser(address)
        was_stopped = train()
        if not was_stopped:
            with suppress(KeyboardInterrupt):
                say(f"The page stays open at {address} until you press Ctrl-C.")
                page.wait()


async def _serve_page(listener: socket.socket, game_name: str, folder: RunFolder, since: float, fresh: bool) -> None:
    """The page has a process of its own, so that it cannot hold up the trainer's event loop."""
    from azasync.web.server import serve
    from azasync.web.source import Source, Trainer

    await serve(Source(load_game(game_name), folder, trainer=Trainer(since, fresh)), listener, asyncio.Event())
