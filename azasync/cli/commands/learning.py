"""The flags of `train` and `bench`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from azasync.cli.commands.flags import (
    GAMES,
    Changes,
    ConfigSource,
    Device,
    Fresh,
    Host,
    Json,
    Minutes,
    NoBrowser,
    Port,
    Rounds,
    Seed,
    Start,
    Workers,
)


def train(
    name: Annotated[str, Argument(metavar="GAME", help=f"{GAMES}.")],
    games: Annotated[int | None, Option("--games", "--num-games", help="Play exactly this many games.")] = None,
    minutes: Minutes = None,
    iterations: Rounds = None,
    config: ConfigSource = None,
    changes: Changes = None,
    run: Annotated[Path | None, Option(help="The run's folder. Default: runs/PRESET.")] = None,
    fresh: Fresh = False,
    start: Start = None,
    workers: Workers = None,
    ranks: Annotated[int, Option(min=1, max=64, help="Ranks on this machine, such as one for each GPU.")] = 1,
    device: Device = None,
    seed: Seed = None,
    watch: Annotated[bool, Option("--watch", help="Show the run in the browser, as `azasync ui` does.")] = False,
    port: Port = None,
    host: Host = None,
    no_browser: NoBrowser = False,
) -> None:
    """Learn a game by self-play, or continue a run. Ctrl-C saves and stops."""
    if not watch and (port is not None or host or no_browser):
        raise typer.BadParameter("--port, --host and --no-browser are for --watch")
    from azasync.cli.recipe import read_recipe
    from azasync.runs.budget import Budget
    from azasync.runs.lineage import starting_from

    budget = Budget.of(games=games, minutes=minutes, iterations=iterations)
    rules, recipe = read_recipe(name, config, changes, num_workers=workers, device=device, seed=seed)
    rules, recipe, parent = starting_from(start, rules, recipe)

    def train_now() -> bool:
        from azasync.cli.train import train_command

        return train_command(rules, recipe, budget, run, fresh, parent, ranks)

    if watch:
        from azasync.cli.watch import train_with_page

        train_with_page(train_now, rules, recipe, run, fresh, host, port, not no_browser)
    else:
        train_now()


def bench(
    game: Annotated[str, Option(help=f"{GAMES}.")] = "chess",
    config: ConfigSource = None,
    changes: Changes = None,
    checkpoint: Annotated[str | None, Option(help="The net to play with. Default: one with random weights.")] = None,
    workers: Workers = None,
    device: Device = None,
    seconds: Annotated[float, Option(min=1, help="How long to measure.")] = 10.0,
    signature: Annotated[
        bool, Option("--signature", help="Count the nodes of fixed games instead. A refactoring keeps the count.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Measure the speed of self-play."""
    from azasync.cli.bench import net_to_measure, print_signature, print_speed
    from azasync.cli.recipe import read_recipe

    net, settings = net_to_measure(*read_recipe(game, config, changes, num_workers=workers, device=device), checkpoint)
    if signature:
        print_signature(net, settings, as_json)
    else:
        print_speed(net, settings, seconds, as_json)
