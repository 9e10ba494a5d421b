"""The flags of `play`, `analyse`, `review` and `uci`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from azasync.cli.commands.flags import Checkpoint, Device, Game, Json, Simulations


def play(
    side: Annotated[
        str | None, Option("--as", help="A side's name, first or second. Default: the side that starts.")
    ] = None,
    level: Annotated[
        str | None,
        Option(help="beginner, novice, casual, improver, club, advanced, strong, expert or best; or a rating."),
    ] = None,
    simulations: Annotated[
        int | None, Option(help="Simulations a move, in place of a level. The default level, best, has up to 20,000.")
    ] = None,
    position: Annotated[str, Option(help="Start here: a FEN, or the moves played.")] = "",
    pgn: Annotated[Path | None, Option(help="Add a chess game to this file. Default: games.pgn.")] = None,
    game: Game = None,
    checkpoint: Checkpoint = None,
    device: Device = None,
) -> None:
    """Play against a net in the terminal."""
    from azasync.cli.nets import choose_net
    from azasync.cli.play import play_command

    play_command(choose_net(game, checkpoint, device), side, level, simulations, position, pgn)


def analyse(
    position: Annotated[
        list[str] | None, Argument(metavar="POSITION|FILE", help="A FEN, moves as digits, or a file: FEN, EPD, PGN.")
    ] = None,
    simulations: Simulations = None,
    top: Annotated[int, Option(min=1, help="How many moves to show.")] = 5,
    threads: Annotated[int, Option(min=1, help="Threads on the search. With one, it always gives the same.")] = 1,
    game: Game = None,
    checkpoint: Checkpoint = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Show what the net thinks of a position, and what search adds."""
    from azasync.cli.analyse import analyse_command
    from azasync.cli.nets import choose_net

    chosen = choose_net(game, checkpoint, device)
    raise typer.Exit(analyse_command(chosen, " ".join(position or []), simulations, threads, top, as_json))


def review(
    file: Annotated[Path, Argument(help="A PGN file, which may be packed.")],
    number: Annotated[
        int | None, Option("--game", min=1, metavar="N", help="Review only the file's Nth game. Default: all.")
    ] = None,
    pgn: Annotated[Path | None, Option(help="Add the games to this file, with the review in them.")] = None,
    simulations: Annotated[
        int | None, Option(help="Simulations a move. Default: 4,000 for the sparse net, else as in training.")
    ] = None,
    threads: Annotated[int | None, Option(min=1, help="Moves to review at once. Default: one for each core.")] = None,
    encoding: Annotated[str | None, Option(help="The file's, such as cp1251. The review is then in UTF-8.")] = None,
    checkpoint: Annotated[str, Option(help="A net's file, a run's folder, or 'bundled'.")] = "bundled",
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Find the inaccuracies, mistakes and blunders in chess games."""
    from azasync.cli.nets import choose_net
    from azasync.cli.review import review_command

    chosen = choose_net("chess", checkpoint, device)
    raise typer.Exit(review_command(chosen, file, number, simulations, threads, pgn, encoding, as_json))


def uci(checkpoint: Annotated[str, Option(help="A net's file, a run's folder, or 'bundled'.")] = "bundled") -> None:
    """Be a chess engine for a GUI. `azasync-uci` does the same, with no arguments."""
    from azasync.cli.uci.main import serve

    serve(checkpoint)
