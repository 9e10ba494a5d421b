"""The flags of `eval`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from azasync.cli.commands.flags import OPTION_FORM, Checkpoint, Device, Game, Json, Simulations


def evaluate(
    opponent: Annotated[
        str | None,
        Option(help="stockfish, minimax, solver, mcts, random, a net, or a UCI engine. Default: by game."),
    ] = None,
    clock: Annotated[
        str | None,
        Option(metavar="SECONDS+INCREMENT", help="Play both sides on this clock, such as 10+0.1."),
    ] = None,
    options: Annotated[
        list[str] | None,
        Option("--option", metavar="NAME=VALUE", help="Set one of the engine's UCI options. Repeatable."),
    ] = None,
    elo: Annotated[
        int | None, Option(help="The engine's UCI_Elo, whose scale differs by version. Default for Stockfish: 1500.")
    ] = None,
    time_per_move: Annotated[float | None, Option(help="The engine's seconds a move. Default: 0.5.")] = None,
    nodes: Annotated[
        int | None, Option(help="Playouts a move for mcts (default: 1,000), or nodes for an engine at full strength.")
    ] = None,
    depth: Annotated[int | None, Option(help="Plies that minimax or an engine looks ahead.")] = None,
    ladder: Annotated[bool, Option("--ladder", help="Climb an engine's levels, or the budgets of mcts.")] = False,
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
    workers: Annotated[
        int | None, Option(min=1, help="Processes that play. Default: one for each core, unless moves are timed.")
    ] = None,
    game: Game = None,
    checkpoint: Checkpoint = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Measure a net in a match or, with one player, by its mean score. Ctrl-C prints the result so far."""
    if ladder and sprt is not None:
        raise typer.BadParameter("give --ladder or --sprt, not both")
    from azasync.arena.players.strength import Strength
    from azasync.arena.setup import set_up_match
    from azasync.cli.evaluate import SEQUENTIAL_GAMES, Evaluation
    from azasync.cli.evaluate_solo import evaluate_solo
    from azasync.cli.nets import choose_net
    from azasync.support.text import parse_assignments

    chosen = choose_net(game, checkpoint, device)
    is_solo = chosen.net.game.traits.is_solo
    if is_solo and (ladder or sprt is not None or pgn):
        raise typer.BadParameter("--ladder, --sprt and --pgn need a game for two players")
    match = set_up_match(
        chosen.net,
        None if is_solo else opponent,
        games=SEQUENTIAL_GAMES if games is None and sprt is not None else games,
        simulations=simulations,
        clock=clock,
        strength=Strength(
            elo, time_per_move, None if is_solo else nodes, depth, parse_assignments(options, OPTION_FORM)
        ),
        openings=openings,
        seed=seed,
        workers=workers,
        device=device or "auto",
        name=f"azasync {chosen.name}",
    )
    if is_solo:
        raise typer.Exit(evaluate_solo(match, opponent, nodes, as_json))
    evaluation = Evaluation(match, pgn, as_json, workers)
    if sprt is not None:
        raise typer.Exit(evaluation.run_sequential_test(sprt))
    raise typer.Exit(evaluation.run_ladder() if ladder else evaluation.run_match())
