"""`azasync train`."""

import asyncio
import shlex
import sys
from pathlib import Path

from azasync.cli.console import on_stop_signal, say
from azasync.cli.display import Display
from azasync.cli.nets import advise_if_barely_trained, describe_net
from azasync.games.game import Game
from azasync.games.registry import load_game
from azasync.nets.net import Net
from azasync.presets import Recipe, parse_assignments
from azasync.runs.budget import Budget
from azasync.runs.monitor import Progress
from azasync.runs.session import Request, train_run
from azasync.support.machine import run
from azasync.support.text import duration

_FIGURES = [
    {"simulations_per_second": "{:,.0f} simulations/s", "game_length": "{:.0f} plies a game", "draws": "{:.0%} drawn"},
    {"policy_loss": "policy loss {:.3f}", "value_loss": "value loss {:.3f}", "score": "evaluation {:.0%}"},
]


def read_recipe(name: str, config: str | None, changes: list[str] | None, **flags: object) -> tuple[Game, Recipe]:
    """The game and the settings. `flags` are config keys that have a flag of their own."""
    game, given = load_game(name), {key: value for key, value in flags.items() if value is not None}
    return game, Recipe.read(game.name, config, {**parse_assignments(changes or []), **given})


def train_command(game: Game, recipe: Recipe, budget: Budget, folder: Path | None, fresh: bool) -> None:
    """Train with a live display, and close with what to type next."""
    request = Request(game, recipe, budget, folder, fresh, shlex.join(["azasync", *sys.argv[1:]]))
    net, path = run(_train(request)), request.folder.path
    if request.ranks.rank > 0:
        return
    print(f"Saved {path} ({describe_net(net)})", flush=True)
    advise_if_barely_trained(net, path)
    which = "" if path == Path("runs/chess") else f" --checkpoint {shlex.quote(str(path))}"
    say(f"Next: azasync eval{which}\n  or: azasync play{which}\n  or: azasync report {shlex.quote(str(path))}")


async def _train(request: Request) -> Net:
    stop = asyncio.Event()
    with on_stop_signal(stop.set), Display(is_silent=request.ranks.rank > 0) as display:
        return await train_run(request, stop, lambda progress: display.show(progress.budget_used, *_lines(progress)))


def _lines(progress: Progress) -> list[str]:
    counts = f"{progress.games:,} games, {progress.positions:,} positions, {progress.steps:,} steps"
    lines = [f"{duration(progress.seconds)}, round {progress.rounds:,}: {counts}"]
    for row in _FIGURES:
        if known := [words.format(progress.figures[name]) for name, words in row.items() if name in progress.figures]:
            lines.append(", ".join(known))
    return lines
