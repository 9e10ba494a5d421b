"""The commands and their flags."""

import sys
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from azasync.cli.console import report_errors

app = typer.Typer(
    help="AlphaZero that learns chess, Connect 4 and tic-tac-toe by self-play. Start with: azasync train chess",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

GAMES = "chess, connect4, tictactoe, or module:Class for your own"
Game = Annotated[str | None, Option(help=f"{GAMES}. Default: the net's own, or chess.")]
Checkpoint = Annotated[
    str | None, Option(help="A net's file, a run's folder, or 'bundled'. Default: the game's run in runs/, or bundled.")
]
Simulations = Annotated[
    int | None, Option(help="Our simulations a move. Default: 10,000 for the sparse chess net, else as in training.")
]
ConfigSource = Annotated[str | None, Option(help="A preset or a TOML file. Default: the game's fast preset.")]
Changes = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeatable.")]
Workers = Annotated[int | None, Option(min=1, help="Self-play processes. Default: one for each core.")]
Device = Annotated[str | None, Option(help="auto, cpu, cuda or mps. Default: auto.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"azasync {installed_version('azasync')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command(epilog="Example: azasync train chess --minutes 5")
def train(
    name: Annotated[str | None, Argument(metavar="GAME", help=f"{GAMES}.")] = None,
    games: Annotated[int | None, Option("--games", "--num-games", help="Play exactly this many games.")] = None,
    minutes: Annotated[float | None, Option(help="Stop after this long.")] = None,
    iterations: Annotated[int | None, Option(help="Stop after this many rounds.")] = None,
    config: ConfigSource = None,
    changes: Changes = None,
    run: Annotated[Path | None, Option(help="The run's folder. Default: runs/PRESET.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Set the old run aside and start from random weights.")] = False,
    workers: Workers = None,
    device: Device = None,
    seed: Annotated[int | None, Option(help="The source of all randomness. Default: 42.")] = None,
    game: Annotated[str | None, Option(help="Another way to give GAME.")] = None,
) -> None:
    """Learn a game by self-play, or continue a run. Ctrl-C saves and stops."""
    if not (name or game) or (name and game and name != game):
        raise typer.BadParameter(f"name one game: {GAMES}")
    from azasync.cli.train import read_recipe, train_command
    from azasync.training.budget import Budget

    budget = Budget.of(games=games, minutes=minutes, iterations=iterations)
    recipe = read_recipe(str(name or game), config, changes, num_workers=workers, device=device, seed=seed)
    train_command(*recipe, budget, run, fresh)


@app.command("eval", epilog="Example: azasync eval --opponent stockfish --elo 1500")
def evaluate(
    opponent: Annotated[
        str | None, Option(help="stockfish, minimax, solver, random, a net, or a UCI engine's path. Default: by game.")
    ] = None,
    elo: Annotated[int | None, Option(help="The engine's UCI_Elo. Default for Stockfish: 1500.")] = None,
    time_per_move: Annotated[float | None, Option(help="The engine's seconds a move. Default: 0.5.")] = None,
    nodes: Annotated[int | None, Option(help="Play the engine at full strength, with this many nodes a move.")] = None,
    depth: Annotated[int | None, Option(help="Plies that minimax or an engine looks ahead.")] = None,
    ladder: Annotated[bool, Option("--ladder", help="Climb the engine's levels, and give one rating.")] = False,
    sprt: Annotated[
        float | None,
        Option(metavar="ELO", help="Play until it is clear whether we are this much stronger, or not at all."),
    ] = None,
    games: Annotated[
        int | None,
        Option("--games", "--num-games", help="Default: 100; 200 against the solver; up to 4,000 in a SPRT."),
    ] = None,
    simulations: Simulations = None,
    openings: Annotated[Path | None, Option(help="A file of positions or a PGN. Default: a few random moves.")] = None,
    pgn: Annotated[Path | None, Option(help="Add the games to this file.")] = None,
    seed: Annotated[int, Option(min=0, help="For the openings and the opponent's random choices.")] = 0,
    game: Game = None,
    checkpoint: Checkpoint = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Measure a net in a match. Ctrl-C prints the result so far."""
    if ladder and sprt is not None:
        raise typer.BadParameter("give --ladder or --sprt, not both")
    from azasync.arena.opponents import Strength
    from azasync.cli.evaluate import SEQUENTIAL_GAMES, Evaluation
    from azasync.cli.nets import choose_net

    chosen, strength = choose_net(game, checkpoint, device), Strength(elo, time_per_move, nodes, depth)
    games = SEQUENTIAL_GAMES if games is None and sprt is not None else games
    evaluation = Evaluation(chosen, simulations, opponent, strength, games, openings, seed, pgn, as_json)
    if sprt is not None:
        raise typer.Exit(evaluation.run_sequential_test(sprt))
    raise typer.Exit(evaluation.run_ladder() if ladder else evaluation.run_match())


@app.command(epilog="Example: azasync play --as black --level beginner")
def play(
    side: Annotated[str | None, Option("--as", help="white, black, x or o. Default: the side that starts.")] = None,
    level: Annotated[str | None, Option(help="beginner, casual, club, strong or best; or 1 to 5.")] = None,
    simulations: Simulations = None,
    position: Annotated[str, Option("--position", "--fen", help="Start here: a FEN, or moves as digits.")] = "",
    pgn: Annotated[Path | None, Option(help="Add a chess game to this file. Default: games.pgn.")] = None,
    game: Game = None,
    checkpoint: Checkpoint = None,
    device: Device = None,
) -> None:
    """Play against a net in the terminal."""
    from azasync.cli.nets import choose_net
    from azasync.cli.play import play_command

    play_command(choose_net(game, checkpoint, device), side, level, simulations, position, pgn)


@app.command("analyze", hidden=True)
@app.command(epilog='Example: azasync analyse "7k/8/6K1/8/8/8/8/R7 w"')
def analyse(
    position: Annotated[
        list[str] | None, Argument(metavar="POSITION|FILE", help="A FEN, moves as digits, or a file: FEN, EPD, PGN.")
    ] = None,
    simulations: Simulations = None,
    top: Annotated[int, Option(min=1, help="How many moves to show.")] = 5,
    game: Game = None,
    checkpoint: Checkpoint = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Show what the net thinks of a position, and what search adds."""
    from azasync.cli.analyse import analyse_command
    from azasync.cli.nets import choose_net

    chosen = choose_net(game, checkpoint, device)
    raise typer.Exit(analyse_command(chosen, " ".join(position or []), simulations, top, as_json))


@app.command(epilog="Example: azasync uci --checkpoint runs/chess")
def uci(checkpoint: Annotated[str, Option(help="A net's file, a run's folder, or 'bundled'.")] = "bundled") -> None:
    """Be a chess engine for a GUI. `azasync-uci` does the same, with no arguments."""
    from azasync.cli.uci.main import serve

    serve(checkpoint)


@app.command(epilog="Example: azasync report runs/chess")
def report(
    run: Annotated[Path, Argument(help="The run's folder.")] = Path("runs/chess"),
    output: Annotated[Path | None, Option(help="The picture's file. Default: report.png in the run.")] = None,
    games: Annotated[int, Option(min=2, help="Games between each pair of saved nets.")] = 60,
    simulations: Annotated[int, Option(min=1, help="Simulations a move in those games.")] = 64,
    device: Device = None,
) -> None:
    """Draw one picture of a run: strength, losses, speed, games and openings."""
    from azasync.cli.report import report_command

    report_command(run, output, games, simulations, device)


@app.command(epilog="Example: azasync bench --workers 1")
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
    from azasync.cli.train import read_recipe

    net, settings = net_to_measure(*read_recipe(game, config, changes, num_workers=workers, device=device), checkpoint)
    if signature:
        print_signature(net, settings, as_json)
    else:
        print_speed(net, settings, seconds, as_json)


def main() -> None:
    """The `azasync` program."""
    with report_errors():
        try:
            sys.exit(app(prog_name="azasync", standalone_mode=False))
        except typer.Abort:
            sys.exit(130)
        except typer.TyperException as error:
            print(error.format_message() if len(sys.argv) == 1 else f"error: {error.format_message()}", file=sys.stderr)
            sys.exit(2)
