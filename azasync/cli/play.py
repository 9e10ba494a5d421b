"""`azasync play`."""

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.console import Console

from azasync.cli.analyse import table_lines
from azasync.cli.nets import ChosenNet
from azasync.cli.terminal.boards import draw, has_colour
from azasync.cli.terminal.console import say
from azasync.cli.terminal.endings import at_any_end
from azasync.engine.analysis import Analysis
from azasync.engine.pawn_scale import pawn_scale
from azasync.engine.searcher import check_simulations
from azasync.errors import ConfigError, NotationError
from azasync.games.chess.files.pgn import RESULTS, append_game, check_pgn_file
from azasync.games.position import Position, moves_made
from azasync.levels.human_game import HumanGame
from azasync.levels.level import NUMBERED_LEVELS, Level, is_rated, level_named, rating_of
from azasync.support.machine import run
from azasync.support.text import printable

HELP = "Type a move, or one of: hint, why (the net's last move), why me (yours), undo, resign, quit."
DEFAULT_PGN = Path("games.pgn")
EXPLAINED_MOVES = 5
LONGEST_MOVE = 40  # Characters.
SIDE_NAMES = (("white", "w", "x", "first"), ("black", "b", "o", "second"))


def play_command(
    chosen: ChosenNet, side: str | None, level: str | None, simulations: int | None, start: str, pgn: Path | None
) -> None:
    """Play one game, and save it if it is chess, however it ends."""
    game = chosen.net.game
    position = game.parse_position(start) if start else Position.new_game(game, np.random.default_rng())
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
        self._last_search: tuple[Position, Analysis | None] | None = None  # That of the net's last move.

    def play(self) -> None:
        """Take turns until the game ends or the person leaves."""
        human_game = self._human_game
        if not self._game.traits.is_solo:
            print(f"You play {self._game.sides[human_game.human]}. {HELP}")
        elif not human_game.human:
            print(HELP)
        self._tell_of_chance(human_game.start)
        while human_game.result is None and not self._has_left:
            if human_game.is_nets_turn:
                before = human_game.position
                self._last_search = before, run(human_game.reply())
                action = human_game.position.history()[len(before.history())].last_action
                print(f"azasync plays {before.name_of(action, for_people=True)}")
                self._tell_of_chance(before)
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
                self._last_search = None
            case "undo":
                print("There is no move of yours to take back.")
                return False
            case "hint":
                print(f"Hint: {self._game.action_label(human_game.position.state, run(human_game.hint()))}")
                return False
            case "why" | "why me":
                print(self._explain(own_move=text.lower() == "why me"))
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
        self._tell_of_chance(position)
        if self._human_game.result is None and not (self._human_game.is_nets_turn or self._game.traits.is_solo):
            print("You move again.")
        return True

    def _tell_of_chance(self, since: Position) -> None:
        for before, outcome in moves_made(self._human_game.position)[len(since.history()) - 1 :]:
            if before.chances:
                print(f"Chance: {printable(before.name_of(outcome))}")

    def _explain(self, own_move: bool) -> str:
        """The search behind the net's last move or, in its place, a new one of the person's last."""
        human_game = self._human_game
        moves = moves_made(human_game.position)[len(human_game.start.history()) - 1 :]
        side = human_game.human if own_move or self._game.traits.is_solo else 1 - human_game.human
        made = [(before, action) for before, action in moves if before.mover == side and not before.chances]
        if not made:
            return "There is no such move yet. For the net's view of this position, type hint."
        before, action = made[-1]
        searched, analysis = self._last_search or (None, None)
        if searched is not before or analysis is None:
            analysis = run(human_game.analyse(level_named("best", human_game.net).simulations, position=before))
        shown = [move for place, move in enumerate(analysis.moves) if place < EXPLAINED_MOVES or move.action == action]
        scale = run(pawn_scale(human_game.net, human_game.device))
        title = f"Before {before.name_of(action, for_people=True)}:"
        return "\n".join([title, *table_lines(before, replace(analysis, moves=shown), scale)])

    def _show(self) -> None:
        rows = draw(self._human_game.position, self._human_game.human, has_colour(self._console))
        self._console.print("", *rows, "", sep="\n", soft_wrap=True)
