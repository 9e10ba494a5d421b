"""Playing many games at once between two players."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from azasync.arena.players import Mover, Player
from azasync.arena.rating import Score
from azasync.errors import ConfigError
from azasync.games.position import Position
from azasync.support.machine import task_group

MAX_GAMES = 100_000
MAX_PLIES = 1_000  # A longer game is a draw.


@dataclass(frozen=True)
class MatchGame:
    """A finished game of a match, from the view of the match's first player."""

    number: int
    side: int  # An index into `game.sides`.
    end: Position

    @property
    def result(self) -> int:
        """1, 0 or -1."""
        return (self.end.result or 0) * (1 if self.end.mover == self.side else -1)


class Match:
    """Each opening is played twice, once with each side. `score` is right even if `play` is cut short."""

    def __init__(self, first: Player, second: Player, openings: Sequence[Position], games: int, seed: int = 0) -> None:
        self.first, self.second, self.openings, self.games, self.seed = first, second, openings, games, seed
        self.finished: list[MatchGame] = []

    @property
    def score(self) -> Score:
        """The first player's."""
        return Score.of([game.result for game in self.finished])

    @property
    def distinct_games(self) -> int:
        """How many of the finished games are not repeats of another."""
        return len({tuple(each.keys[-1] for each in game.end.history()) for game in self.finished})

    async def play(self, on_game: Callable[[MatchGame], None] = lambda _: None) -> Score:
        """Play all games. A player's failure ends the match, and its game is not counted."""
        numbers = iter(range(self.games))
        async with self.first, self.second, task_group() as tables:
            for _ in range(min(self.games, self.first.max_tables, self.second.max_tables)):
                tables.create_task(self._run_table(numbers, on_game))
        return self.score

    async def _run_table(self, numbers: Iterator[int], on_game: Callable[[MatchGame], None]) -> None:
        async with self.first.seat() as first, self.second.seat() as second:
            for number in numbers:
                opening, side = self.openings[number // 2 % len(self.openings)], number % 2
                movers = (second, first) if side else (first, second)
                end = await play_game(opening, movers, np.random.default_rng([self.seed, number]))
                self.finished.append(MatchGame(number, side, end))
                on_game(self.finished[-1])


def check_game_count(games: int) -> int:
    """The number, if a match can have that many games."""
    if not 0 < games <= MAX_GAMES:
        raise ConfigError(f"a match has from 1 to {MAX_GAMES:,} games, not {games}")
    return games


async def play_game(position: Position, movers: Sequence[Mover], rng: np.random.Generator) -> Position:
    """Play on to the end, with a mover for each side."""
    for _ in range(MAX_PLIES):
        if position.result is not None:
            break
        position = position.play(await movers[position.mover](position, rng))
    return position
