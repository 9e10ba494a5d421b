"""`azasync play`."""

import sys
from pathlib import Path

import numpy as np
from rich.console import Console

from azasync.api import search_position
from azasync.cli.boards import draw
from azasync.cli.nets import ChosenNet
from azasync.engine.analysis import Analysis
from azasync.engine.levels import Level, level_named
from azasync.engine.searcher import check_simulations
from azasync.errors import ConfigError, NotationError
from azasync.games.chess.pgn import RESULTS, append_game, check_pgn_file
from azasync.games.position import Position
from azasync.support.text import printable

HELP = "Type a move, or one of: hint, undo, resign, quit."
DEFAULT_PGN = Path("games.pgn")


def play_command(
    chosen: ChosenNet, side: str | None, level: str | None, simulations: int | None, start: str, pgn: Path | None
) -> None:
    """Play one game, and save it if it is chess."""
    game, position = chosen.net.game, chosen.net.game.parse_position(start)
    if level and simulations is not None:
        raise ConfigError("give --level or --simulations, not both")
    strength = level_named(level or "best", chosen.net) if simulations is None else Level(simulations)
    check_simulations(strength.simulations)
    if pgn := pgn or (DEFAULT_PGN if game.name == "chess" else None):
        check_pgn_file(pgn, game)
    table = Table(chosen, strength, position, position.mover if side is None else _side_number(game.sides, side))
    try:
        table.play()
    finally:
        if pgn and (table.position is not position or table.result is not None):
            names = ["Human", f"azasync {chosen.name}"][:: -1 if table.human else 1]
            append_game(pgn, table.position, names[0], names[1], "azasync play", 1, RESULTS[table.result])
            print(f"The game is saved in {printable(str(pgn))}")


def _side_number(sides: tuple[str, str], name: str) -> int:
    for number, others in enumerate([("white", "w", "x", "first"), ("black", "b", "o", "second")]):
        if name.lower() == sides[number].lower() or (name.lower() in others and name.lower() not in sides):
            return number
    raise ConfigError(f"--as must be {sides[0]} or {sides[1]}, not {name!r}")


class Table:
    """A game between the person at the terminal and a net."""

    def __init__(self, chosen: ChosenNet, level: Level, start: Position, human: int) -> None:
        self.chosen, self.level, self.human = chosen, level, human
        self.game, self.start, self.position = start.game, start, start
        self.has_resigned = self.has_left = False
        self.console, self.rng = Console(highlight=False), np.random.default_rng()

    @property
    def result(self) -> int | None:
        """For the first side; None if the game is unfinished."""
        if self.has_resigned:
            return -((-1) ** self.human)
        return self.position.result and self.position.result * (-1) ** self.position.mover

    def play(self) -> None:
        """Take turns until the game ends or the person leaves."""
        print(f"You play {self.game.sides[self.human]}. {HELP}")
        while self.result is None and not self.has_left:
            if self.position.mover == self.human:
                self._show()
                while not self._obey(self._ask()):
                    pass
            else:
                self._reply()
        if self.result is not None:
            self._show()
            verdict = ("It is a draw", "You win", "You lose")[self.result * (-1) ** self.human]
            reason = "you resigned" if self.has_resigned else self.position.ending
            print(f"{verdict}." if reason in ("win", "draw") else f"{verdict}: {reason}.")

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
        command = text.lower()
        if command in ("quit", "exit", "q", "resign"):
            self.has_left, self.has_resigned = True, command == "resign"
            return True
        if command in ("undo", "back"):
            return self._undo()
        if command == "hint":
            best = self._search(level_named("best", self.chosen.net)).moves[0]
            print(f"Hint: {self.game.action_label(self.position.state, best.action)}")
        elif command in ("", "help", "?"):
            print(HELP)
        else:
            try:
                self.position = self.position.play(self.game.parse_action(self.position.state, text[:40]))
                return True
            except NotationError as error:
                legal = sorted(self.game.action_label(self.position.state, a) for a in self.position.legal_actions)
                print(f"{error}. The legal moves are: {' '.join(legal)}")
        return False

    def _undo(self) -> bool:
        history = self.position.history()[len(self.start.history()) - 1 :]
        if len(history) < 3:
            print("There is no move of yours to take back.")
            return False
        self.position = history[-3]
        return True

    def _reply(self) -> None:
        position = self.position
        if len(position.legal_actions) == 1:
            action = position.legal_actions[0]
        else:
            action = self.level.pick(position, self._search(self.level), self.rng)
        print(f"azasync plays {self.game.action_label(position.state, action)}")
        self.position = position.play(action)

    def _search(self, level: Level) -> Analysis:
        return search_position(self.position, self.chosen.net, level.simulations, device=self.chosen.device)

    def _show(self) -> None:
        has_colour = bool(self.console.color_system) and not self.console.no_color
        self.console.print("", draw(self.position, self.human, has_colour), "", sep="\n")
