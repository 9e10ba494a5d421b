"""The `azasync` program, and the list of its commands."""

import sys
from importlib.metadata import version as installed_version
from typing import Annotated

import typer
from typer import Option

from azasync.cli.commands import learning, matches, playing, pretraining, research, watching
from azasync.cli.terminal.console import report_errors

app = typer.Typer(
    help="AlphaZero that learns chess, Connect 4 and tic-tac-toe by self-play. Start with: azasync train chess",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"azasync {installed_version('azasync')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


app.command(epilog="Example: azasync train chess --minutes 5")(learning.train)
app.command(epilog="Example: azasync pretrain chess --pgn games.pgn.zst --min-elo 2000")(pretraining.pretrain)
app.command("eval", epilog="Example: azasync eval --opponent stockfish --elo 1500")(matches.evaluate)
app.command(epilog="Example: azasync play --as black --level beginner")(playing.play)
app.command(epilog='Example: azasync analyse "7k/8/6K1/8/8/8/8/R7 w"')(playing.analyse)
app.command(epilog="Example: azasync review games.pgn --game 3 --pgn reviewed.pgn")(playing.review)
app.command(epilog="Example: azasync uci --checkpoint runs/chess")(playing.uci)
app.command(epilog="Example: azasync ui runs/chess")(watching.ui)
app.command(epilog="Example: azasync report runs/chess")(watching.report)
app.command(epilog="Example: azasync experiment ablation.toml")(research.experiment)
app.command(epilog="Example: azasync export chess.onnx --checkpoint bundled")(research.export)
app.command(epilog="Example: azasync bench --workers 1")(learning.bench)


def main() -> None:
    """The `azasync` program."""
    with report_errors():
        try:
            sys.exit(app(prog_name="azasync", standalone_mode=False))
        except typer.Abort as abort:
            if isinstance(abort.__cause__, EOFError):  # From a game's own code; typer takes it for Ctrl-D.
                raise abort.__cause__ from None
            sys.exit(130)
        except typer.TyperException as error:
            print(error.format_message() if len(sys.argv) == 1 else f"error: {error.format_message()}", file=sys.stderr)
            sys.exit(2)
