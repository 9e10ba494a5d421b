"""From the games in a chunk of PGN to examples: each position, the move played in it, and the game's result."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

import chess

from azasync.config import Config
from azasync.errors import ConfigError, NotationError
from azasync.games.chess.files.pgn import RESULTS
from azasync.games.chess.files.pgn_chunks import Chunk
from azasync.games.chess.files.pgn_game import PgnGame
from azasync.games.chess.notation import to_position
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.pretraining.source import examples_of_moves
from azasync.selfplay.examples import GameRecord

# Why a game is skipped.
BAD, UNFINISHED, FILTERED = "bad", "without a result or moves", "outside the ratings"
OFF_THE_BOARD, CONTRADICTED = "decided on time or by forfeit", "with a result that the board contradicts"
#: What sites and the standard write in the Termination tag of a game whose result says nothing of its position.
_OFF_THE_BOARD = re.compile(
    r"\b(on time|timeout|forfeit|abandoned|infraction|illegal|stalled|death|emergency|unterminated)\b", re.IGNORECASE
)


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
    """What a chunk held."""

    games: list[GameRecord] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # By reason.
    problems: list[str] = field(default_factory=list)  # Of the bad games, each with its line.


def read_chunk(chunk: Chunk, game: Game, config: Config, ratings: Ratings) -> Reading:
    """The games of a chunk that can be learnt from, and a count of the others."""
    reading = Reading()
    for recorded in chunk.games():
        try:
            board = recorded.board() if ratings.admit(recorded) else None
            if board is None:
                reading.skipped[FILTERED] += 1
            elif reason := _fault_of_result(recorded, board):
                reading.skipped[reason] += 1
            elif record := _record_of(to_position(game, board), recorded.result or 0, config):
                reading.games.append(record)
            else:
                reading.skipped[UNFINISHED] += 1
        except NotationError as error:
            reading.skipped[BAD] += 1
            reading.problems.append(f"line {recorded.line}: {error}")
    return reading


def _fault_of_result(recorded: PgnGame, board: chess.Board) -> str | None:
    """Why a game's result would teach what is false, if it would."""
    if recorded.result is None:
        return UNFINISHED
    if board.is_checkmate() or board.is_stalemate() or board.is_insufficient_material():
        return None if board.result() == RESULTS[recorded.result] else CONTRADICTED
    return OFF_THE_BOARD if _OFF_THE_BOARD.search(recorded.tag("Termination")) else None


def _record_of(end: Position, whites_result: int, config: Config) -> GameRecord | None:
    history = end.history()
    moves, values = [], []
    for ply, (position, child) in enumerate(pairwise(history)):
        if position.result is None:  # People play on after a draw that nobody has claimed.
            result = -whites_result if position.mover else whites_result
            plies_left = len(history) - 2 - ply
            moves.append((position, child.last_action))
            values.append(result * config.discount**plies_left)
    if not moves:
        return None
    return GameRecord(0, examples_of_moves(moves, values, whites_result == 0, config), whites_result)
