"""`azasync play`."""

import sys
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from azasync.cli.nets import ChosenNet
from azasync.cli.terminal.boards import draw, has_colour
from azasync.cli.terminal.console import say
from azasync.cli.terminal.endings import at_any_end
from azasync.engine.searcher import check_simulations
from azasync.errors import ConfigError, NotationError
from azasync.games.chess.files.pgn import RESULTS, append_game, check_pgn_file
from azasync.levels.human_game import HumanGame
from azasync.levels.level import NUMBERED_LEVELS, Level, is_rated, level_named, rating_of
from azasync.support.machine import run
from azasync.support.text import printable

HELP = "Type a move, or one of: hint, undo, resign, quit."
DEFAULT_PGN = Path("games.pgn")
LONGEST_MOVE = 40  # Characters.
SIDE_NAMES = (("white", "w", "x", "first"), ("black", "b", "o", "second"))


def play_command(
    chosen: ChosenNet, side: str | None, level: str | None, simulations: int | None, start: str, pgn: Path | None
) -> None:
    """Play one game, and save it if it is chess, however it ends."""
    game = chosen.net.game
    position = game.parse_position(start)
    if level and simulations is not None:
        raise ConfigError("give --level or --simulations, not both")
    strength = level_named(level or "best", chosen.net) if simulations is None else Level(simulations)
    check_simulations(strength.simulations)
    if pgn is None and game.name == "chess":
        pgn = DEFAULT_PGN
    if pgn:
        check_pgn_file(pgn, game)
    human = position.mover if side is None else _side_number(game.sides, side)
    if simulations is None and is_rated(chosen.net):
        say(
            f"This level is rated about {rating_of(level or 'best')} on the CCRL list of engines, not by FIDE or a site"
        )
    elif level and level.isdecimal() and level not in NUMBERED_LEVELS:
        say("The ratings are those of the bundled chess net. With this net, the level's own is not known")
    human_game = HumanGame(chosen.net, strength, position, human, chosen.device)

    def save() -> None:
        if pgn and (human_game.played or human_game.result is not None):
            white, black = human_game.players(chosen.name)
            append_game(pgn, human_game.position, white, black, "azasync play", 1, RESULTS[human_game.result])
            with suppress(OSError):  # The terminal may be gone.
                print(f"The game is saved in {printable(str(pgn))}", flush=True)

    with at_any_end(save):
        Dialogue(human_game).play()


def _side_number(sides: tuple[str, str], name: str) -> int:
    """The game's own names for its sides come before the usual ones."""
    for names in ([(side.lower(),) for side in sides], SIDE_NAMES):
        for number, spellings in enumerate(names):
            if name.lower() in spellings:
                return number
    raise ConfigError(f"--as must be {sides[0]} or {sides[1]}, not {name!r}")


class Dialogue:
    """Shows a `HumanGame` in the terminal, and carries out what the person types."""

    def __init__(self, human_game: HumanGame) -> None:
        self._human_game = human_game
        self._game = human_game.net.game
        self._console = Console(highlight=False)
        self._has_left = False

    def play(self) -> None:
        """Take turns until the game ends or the person leaves."""
        human_game = self._human_game
        print(f"You play {self._game.sides[human_game.human]}. {HELP}")
        while human_game.result is None and not self._has_left:
            if human_game.is_nets_turn:
                state = human_game.position.state
                run(human_game.reply())
                print(f"azasync plays {self._game.action_label(state, human_game.played[-1].last_action)}")
            else:
                self._show()
                while not self._obey(self._ask()):
                    pass
        if human_game.verdict:
            self._show()
            print(human_game.verdict)

    def _ask(self) -> str:
        try:
            text = input("Your move: ")
        except EOFError:
            text = "quit"
        if not sys.stdin.isatty():
            print(printable(text))
        return text.lstrip("\ufeff").strip()

    def _obey(self, text: str) -> bool:
        """Carry out what was typed. False if it is still the same turn."""
        human_game = self._human_game
        match text.lower():
            case "quit":
                self._has_left = True
            case "resign":
                human_game.has_resigned = True
            case "undo" if human_game.can_undo:
                human_game.undo()
            case "undo":
                print("There is no move of yours to take back.")
                return False
            case "hint":
                print(f"Hint: {self._game.action_label(human_game.position.state, run(human_game.hint()))}")
                return False
            case "" | "help" | "?":
                print(HELP)
                return False
            case _:
                return self._move(text)
        return True

    def _move(self, text: str) -> bool:
        position = self._human_game.position
        try:
            self._human_game.play(self._game.parse_action(position.state, text[:LONGEST_MOVE]))
        except NotationError as error:
            legal = sorted(self._game.action_label(position.state, action) for action in position.legal_actions)
            print(f"{error}. The legal moves are: {' '.join(legal)}")
            return False
        if self._human_game.result is None and not self._human_game.is_nets_turn:
            print("You move again.")
        return True

    def _show(self) -> None:
        rows = draw(self._human_game.position, self._human_game.human, has_colour(self._console))
        self._console.print("", *rows, "", sep="\n", soft_wrap=True)
