"""The flags of `pretrain`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from azasync.cli.commands.flags import (
    GAMES,
    OPTION_FORM,
    Changes,
    ConfigSource,
    Device,
    Fresh,
    Minutes,
    Rounds,
    Seed,
    Start,
)


def pretrain(
    name: Annotated[str, Argument(metavar="GAME", help=f"{GAMES}.")],
    more_files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="More files for --pgn.")] = None,
    pgn: Annotated[
        list[Path] | None, Option(metavar="FILE...", help="Learn from these games: plain, gzip or zstd.")
    ] = None,
    min_elo: Annotated[int | None, Option(help="Only games whose players both have at least this rating.")] = None,
    max_elo: Annotated[int | None, Option(help="Only games whose players both have at most this rating.")] = None,
    passes: Annotated[
        int | None, Option(min=1, help="Go through the files this often. Default: while that gains.")
    ] = None,
    teacher: Annotated[
        str | None, Option(help="Learn from a net's file, a run's folder, 'bundled', or a UCI engine's name or path.")
    ] = None,
    nodes: Annotated[
        int | None, Option(help="The teacher's search for a move. Default: 1,000 nodes, or a net's num_simulations.")
    ] = None,
    options: Annotated[
        list[str] | None, Option("--option", metavar="NAME=VALUE", help="Set an option of the engine. Repeatable.")
    ] = None,
    games: Annotated[int | None, Option(help="Learn from at most this many games.")] = None,
    minutes: Minutes = None,
    iterations: Rounds = None,
    config: ConfigSource = None,
    changes: Changes = None,
    run: Annotated[Path | None, Option(help="The run's folder. Default: runs/pretrained-PRESET.")] = None,
    fresh: Fresh = False,
    start: Start = None,
    workers: Annotated[int | None, Option(min=1, help="Processes that read or teach. Default: one a core.")] = None,
    device: Device = None,
    seed: Seed = None,
) -> None:
    """Learn from recorded games or from a teacher. `train` continues the run by self-play."""
    if bool(pgn) == bool(teacher) or (more_files and not pgn):
        raise typer.BadParameter("give either --pgn FILE... or --teacher")
    if teacher and (min_elo, max_elo, passes) != (None, None, None):
        raise typer.BadParameter("--min-elo, --max-elo and --passes are for --pgn")
    if pgn and (nodes is not None or options):
        raise typer.BadParameter("--nodes and --option are for --teacher")
    from azasync.arena.players.strength import Strength
    from azasync.cli.recipe import read_recipe
    from azasync.cli.train import pretrain_command
    from azasync.pretraining.recorded_games import Ratings
    from azasync.pretraining.requests import FromFiles, teacher_named
    from azasync.runs.budget import Budget
    from azasync.runs.lineage import starting_from
    from azasync.support.storage import user_path
    from azasync.support.text import parse_assignments

    budget = Budget.of(games=games, minutes=minutes, iterations=iterations)
    game, recipe = read_recipe(name, config, changes, num_workers=workers, device=device, seed=seed)
    game, recipe, parent = starting_from(start, game, recipe)
    if teacher:
        source_request = teacher_named(
            teacher, game, Strength(nodes=nodes, options=parse_assignments(options, OPTION_FORM))
        )
    else:
        paths = [user_path(path) for path in [*(pgn or []), *(more_files or [])]]
        source_request = FromFiles(paths, Ratings(min_elo, max_elo), passes)
    pretrain_command(game, recipe, budget, run, fresh, parent, source_request)
