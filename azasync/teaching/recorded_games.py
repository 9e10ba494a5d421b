"""From the games in a piece of PGN to examples: each position, the move played in it, and the game's result."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from azasync.config import Config
from azasync.errors import ConfigError, NotationError
from azasync.games.chess.files.pgn_game import PgnGame
from azasync.games.chess.files.pgn_pieces import Piece
from azasync.games.chess.notation import to_position
from azasync.games.game import Game
from azasync.selfplay.examples import GameRecord
from azasync.teaching.source import examples_of_moves

# Why a game is skipped.
BAD, UNFINISHED, FILTERED = "bad", "without a result or moves", "outside the ratings"


@dataclass(frozen=True)
class Ratings:
    """The ratings that both players must have. Raises `ConfigError` if no rating can."""

    least: int | None = None
    most: int | None = None

    def __post_init__(self) -> None:
        if self.most is not None and (self.least or 0) > self.most:
            raise ConfigError(f"--min-elo {self.least or 0} is above --max-elo {self.most}")

    def admit(self, recorded: PgnGame) -> bool:
        """Whether the game passes. With a limit, one whose player has no rating does not."""
        ratings = [recorded.tag("WhiteElo"), recorded.tag("BlackElo")]
        least = self.least or 0
        most = math.inf if self.most is None else self.most
        return self == Ratings() or all(each.isdecimal() and least <= float(each) <= most for each in ratings)


@dataclass
class Reading:
    """What a piece held."""

    games: list[GameRecord] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # By reason.
    problems: list[str] = field(default_factory=list)  # Of the bad games, each with its line.


def read_piece(piece: Piece, game: Game, config: Config, ratings: Ratings) -> Reading:
    """The games of a piece that can be learnt from, and a count of the others."""
    reading = Reading()
    for recorded in piece.games():
        try:
            if not ratings.admit(recorded):
                reading.skipped[FILTERED] += 1
            elif record := _record_of(recorded, game, config):
                reading.games.append(record)
            else:
                reading.skipped[UNFINISHED] += 1
        except NotationError as error:
            reading.skipped[BAD] += 1
            reading.problems.append(f"line {recorded.line}: {error}")
    return reading


def _record_of(recorded: PgnGame, game: Game, config: Config) -> GameRecord | None:
    history = to_position(game, recorded.board()).history()
    if recorded.result is None:
        return None
    moves, values = [], []
    for ply, (position, child) in enumerate(pairwise(history)):
        if position.result is None:  # People play on after a draw that nobody has claimed.
            result = -recorded.result if position.mover else recorded.result
            plies_left = len(history) - 2 - ply
            moves.append((position, child.last_action))
            values.append(result * config.discount**plies_left)
    return (
        GameRecord(0, examples_of_moves(moves, values, recorded.result == 0, config), recorded.result)
        if moves
        else None
    )
