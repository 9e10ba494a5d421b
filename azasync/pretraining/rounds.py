"""A source's games in rounds, which the loop takes in the place of self-play's."""

from collections.abc import Callable

from azasync.nets.net import Net
from azasync.pretraining.held_out import HeldOut, is_held_out
from azasync.pretraining.source import Source
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.workers.pool import Waiter

GAMES_AT_ONCE = 16  # Bounds by how much a round overshoots.


class SourceRounds:
    """Gives up to `most_games` of a source's games, and passes some others to `held_out`."""

    def __init__(
        self,
        source: Source,
        round_positions: int,
        most_games: float,
        wait_for: Waiter,
        on_first_game: Callable[[], None],
    ) -> None:
        self.source = source
        self.held_out = HeldOut()
        self.has_run_out = False
        self.games_handed_over = 0
        self._wait_for = wait_for
        self._on_first_game = on_first_game
        self.has_taught = False
        self._round_positions = round_positions
        self._games_left = most_games
        self._round: list[GameRecord] = []

    @property
    def simulations(self) -> int:
        """How many simulations the teacher has run."""
        return self.source.simulations

    @property
    def next_number(self) -> int:
        """A game number above all that were played."""
        return self.source.next_number

    async def play_round(self, net: Net) -> list[GameRecord]:
        """The next round's games. `net` has no say in them."""
        await self._wait_for(self._fill_round())
        games, self._round = self._round, []
        self.games_handed_over += len(games)
        return games

    def uncollected(self) -> list[GameRecord]:
        """The games of a round that is not complete."""
        return self._round

    def halt(self) -> None:
        """Nothing is left to end: the source's block has closed before a run is saved."""

    async def _fill_round(self) -> None:
        positions = 0
        while positions < self._round_positions and self._games_left > 0 and not self.has_run_out:
            games = await self.source.next_games(int(min(self._games_left, GAMES_AT_ONCE)))
            self.has_run_out = not games
            for game in games:
                if self.source.holds_out and is_held_out(game):
                    self.held_out.add(game)
                else:
                    if not self.has_taught:
                        self.has_taught = True
                        self._on_first_game()
                    self._round.append(game)
                    self._games_left -= 1
                    positions += game.examples.size
