"""`azasync train` and `azasync pretrain`."""

import asyncio
import shlex
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from azasync.cli.local_ranks import local_ranks
from azasync.cli.nets import advise_if_barely_trained, describe_net
from azasync.cli.terminal.console import on_stop_signal, say
from azasync.cli.terminal.display import Display
from azasync.cli.terminal.live_board import LiveBoard
from azasync.games.game import Game
from azasync.games.registry import name_with_arguments
from azasync.nets.net import Net
from azasync.presets import Recipe
from azasync.pretraining.requests import SourceRequest
from azasync.pretraining.session import pretrain_run
from azasync.runs.budget import Budget
from azasync.runs.lineage import Parent
from azasync.runs.progress import Progress
from azasync.runs.session import Request, train_run
from azasync.support.machine import run
from azasync.support.text import mark_stray_bytes

_Show = Callable[[Progress], None]


def train_command(
    game: Game, recipe: Recipe, budget: Budget, folder: Path | None, fresh: bool, parent: Parent | None, ranks: int
) -> bool:
    """Train with a live display, and close with what to type next. True if a signal stopped the run."""
    stop = asyncio.Event()
    with local_ranks(Request(game, recipe, budget, folder, fresh, _command_line(), parent=parent), ranks) as request:
        net = run(_with_display(request, stop, partial(train_run, request)))
    if request.ranks.rank == 0:
        _advise(net, request.folder.path)
    return stop.is_set()


def pretrain_command(
    game: Game,
    recipe: Recipe,
    budget: Budget,
    folder: Path | None,
    fresh: bool,
    parent: Parent | None,
    source_request: SourceRequest,
) -> None:
    """Pretrain with a live display, and close with what to type next."""
    recipe = replace(recipe, name=f"pretrained-{recipe.name}")  # So no command takes its net for the default.
    request = Request(game, recipe, budget, folder, fresh, _command_line(), parent=parent)
    net = run(_with_display(request, asyncio.Event(), partial(pretrain_run, request, source_request)))
    path = request.folder.path
    _advise(net, path, f"train {shlex.quote(name_with_arguments(game))} --run {shlex.quote(str(path))}")


def _command_line() -> str:
    return mark_stray_bytes(shlex.join(["azasync", *sys.argv[1:]]))


def _advise(net: Net, path: Path, *first_commands: str) -> None:
    print(f"Saved {path} ({describe_net(net)})", flush=True)
    advise_if_barely_trained(net, path)
    quoted = shlex.quote(str(path))
    which = "" if path == Path("runs/chess") else f" --checkpoint {quoted}"
    commands = [*first_commands, f"eval{which}", f"play{which}", f"ui {quoted}", f"report {quoted}"]
    say("Next: " + "\n  or: ".join(f"azasync {command}" for command in commands))


async def _with_display(
    request: Request, stop: asyncio.Event, learn: Callable[[asyncio.Event, _Show], Awaitable[Net]]
) -> Net:
    with on_stop_signal(stop.set), Display(is_silent=request.ranks.rank > 0) as display:
        board = LiveBoard(request.game, display.has_colour)

        def show(progress: Progress) -> None:
            picture = board.next_frame(progress.newest_game) if display.is_live else []
            display.show(progress.budget_used, *progress.lines(), picture=picture)

        return await learn(stop, show)
