"""Playing many games at once between two players. In a game for one, the second never moves."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from numbers import Integral

import numpy as np

from azasync.arena.players.player import Mover, Player, Turn
from azasync.arena.score import Score
from azasync.engine.clock import TimeControl
from azasync.errors import AzasyncError, ConfigError
from azasync.games.position import Position
from azasync.support.children import linked_child
from azasync.support.link import Link, LinkClosedError
from azasync.support.machine import task_group

MAX_GAMES = 100_000
MAX_PLIES = 1_000  # Of the players. A longer game is a draw.
MAX_SOLO_PLIES = 100_000  # A game for one then ends with the rewards that it has.


@dataclass(frozen=True)
class MatchGame:
    """A finished game of a match, from the view of the match's first player."""

    number: int  # Games 2n and 2n + 1 start from the same opening.
    side: int  # An index into `game.sides`.
    end: Position
    ended_on_time: bool = False  # Whether the mover of `end` lost because its clock ran out.

    @property
    def result(self) -> int:
        """1 for a win, 0 for a draw and -1 for a loss."""
        return int(np.sign(self.score))

    @property
    def score(self) -> float:
        """In a game with scores, its own. Otherwise the result."""
        movers_score = -1 if self.ended_on_time else self.end.rewards if self.end.result is None else self.end.result
        return movers_score if self.end.mover == self.side else -movers_score

    @cached_property
    def course(self) -> tuple[int, ...]:
        """The keys of all its positions: equal for a game that repeats another."""
        return tuple(position.key for position in self.end.history())


@dataclass(eq=False)
class Match:
    """Games between two players, who play each opening twice, once with each side."""

    first: Player
    second: Player
    openings: Sequence[Position]
    games: int
    seed: int = 0
    clock: TimeControl | None = None
    workers: int = 1  # Processes to play in. Who plays a game makes no difference to its moves.
    finished: list[MatchGame] = field(default_factory=list, init=False)

    @property
    def score(self) -> Score:
        """The first player's score in the games that are finished, even if `play` was cut short."""
        return pooled_score([self])

    @property
    def distinct_games(self) -> int:
        """How many of the finished games are not repeats of another."""
        return len({game.course for game in self.finished})

    async def play(self, on_game: Callable[[MatchGame], None] = lambda _: None) -> Score:
        """Play all games. Raises `AzasyncError` if a player fails, and then its game is not counted."""
        shares = [range(worker, self.games, self.workers) for worker in range(min(self.workers, self.games))]
        async with task_group() as workers:
            for numbers in shares[1:]:
                workers.create_task(self._play_elsewhere(numbers, on_game))
            await self._play_here(shares[0], on_game)
        return self.score

    async def _play_here(self, numbers: range, on_game: Callable[[MatchGame], None]) -> None:
        most_at_once = math.ceil(min(self.first.max_concurrent_games, self.second.max_concurrent_games) / self.workers)
        waiting = iter(numbers)
        async with self.first, self.second, task_group() as games:
            for _ in range(min(len(numbers), most_at_once)):
                games.create_task(self._play_in_turn(waiting, on_game))

    async def _play_elsewhere(self, numbers: range, on_game: Callable[[MatchGame], None]) -> None:
        async with linked_child(_play_share) as (link, _):
            link.send((replace(self), numbers))
            for _ in numbers:
                try:
                    answer = await link.receive()
                except LinkClosedError:
                    answer = AzasyncError("a process of the match has died (was it killed for lack of memory?)")
                if isinstance(answer, AzasyncError):
                    raise answer
                number, actions = answer
                end = reduce(Position.play, actions, self._opening_of(number))
                self.finished.append(MatchGame(number, number % self._sides, end))
                on_game(self.finished[-1])

    @property
    def _sides(self) -> int:
        return self.openings[0].game.num_players

    def _opening_of(self, number: int) -> Position:
        return self.openings[number // self._sides % len(self.openings)]

    async def _play_in_turn(self, numbers: Iterator[int], on_game: Callable[[MatchGame], None]) -> None:
        async with self.first.open_mover() as first, self.second.open_mover() as second:
            for number in numbers:
                game = await self._play_game(number, first, second)
                self.finished.append(game)
                on_game(game)

    async def _play_game(self, number: int, first: Mover, second: Mover) -> MatchGame:
        side, position = number % self._sides, self._opening_of(number)
        movers = (second, first) if side else (first, second)
        rng = np.random.default_rng([self.seed, number])
        dice = np.random.default_rng([self.seed, number // self._sides, 1])  # The same for all games of an opening.
        position = position.past_chance(dice)
        clocks = [self.clock.seconds] * 2 if self.clock else []
        increment = self.clock.increment if self.clock else 0.0
        for _ in range(MAX_PLIES if self._sides == 2 else MAX_SOLO_PLIES):
            if position.result is not None:
                break
            started = time.monotonic()
            action = await movers[position.mover](Turn(position, rng, number, tuple(clocks), increment))
            if self.clock:
                seconds_left = clocks[position.mover] - (time.monotonic() - started)
                if seconds_left < 0:
                    return MatchGame(number, side, position, ended_on_time=True)
                clocks[position.mover] = seconds_left + increment
            position = position.play(action).past_chance(dice)
        return MatchGame(number, side, position)


async def _play_share(link: Link) -> None:
    """In a child process: play some games of a match, and send back the moves of each."""
    match, numbers = await link.receive()

    def send(game: MatchGame) -> None:
        played = game.end.history()[len(match._opening_of(game.number).history()) :]
        link.send((game.number, [position.last_action for position in played]))

    try:
        await match._play_here(numbers, send)
    except AzasyncError as error:
        link.send(error)
    await link.receive()  # The parent ends this process, once it has read all.


def check_game_count(games: int) -> int:
    """Return `games`. Raises `ConfigError` if a match cannot have that many."""
    if not isinstance(games, Integral) or not 0 < games <= MAX_GAMES:
        raise ConfigError(f"a match has from 1 to {MAX_GAMES:,} games, not {games!r}")
    return games


def pooled_score(matches: Iterable[Match]) -> Score:
    """The first player's score in all these matches, with the samples that its interval needs.

    The games of one opening are one sample. A game that repeats another, with the same sides, is in no sample.
    """
    results = []
    samples: dict[tuple[Match, int], list[int]] = {}
    seen = set()
    for match in matches:
        for game in sorted(match.finished, key=lambda game: game.number):
            results.append(game.result)
            if (game.side, game.course) not in seen:
                seen.add((game.side, game.course))
                samples.setdefault((match, game.number // 2), []).append(game.result)
    return Score.of(results, samples.values())
