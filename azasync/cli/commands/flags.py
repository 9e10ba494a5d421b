"""The flags that several commands share."""

from typing import Annotated

from typer import Option

GAMES = "chess, connect4, tictactoe, openspiel:NAME, or your own: module:Class or 'module:Class(size=9)'"
OPTION_FORM = "--option takes NAME=VALUE, such as Hash=64"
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
Port = Annotated[
    int | None, Option(min=0, max=65535, help="The page's port. Default: 8765, or any free one if that is in use.")
]
Host = Annotated[
    str | None, Option(help="The address that the page listens on. Default: 127.0.0.1. In a container, 0.0.0.0.")
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Print the page's address, and do not open it.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Minutes = Annotated[float | None, Option(help="Stop after this long.")]
Rounds = Annotated[int | None, Option(help="Stop after this many rounds.")]
Fresh = Annotated[bool, Option("--fresh", help="Set the old run aside and start a new one.")]
Start = Annotated[
    str | None,
    Option("--from", metavar="NET", help="Start from a net's file, a run's folder or 'bundled', not random weights."),
]
Seed = Annotated[int | None, Option(help="The source of all randomness. Default: 42.")]
