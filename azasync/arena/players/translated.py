"""A player whose own game is not the match's, but has the same rules."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from azasync.arena.players.player import Mover, Player, Turn
from azasync.games.game import Game
from azasync.games.own.translation import Translation


class TranslatedPlayer(Player):
    """Shows `player` each position in its own game, and brings its move back."""

    def __init__(self, player: Player, translation: Translation) -> None:
        self.player = player
        self.name = player.name
        self.budget = player.budget
        self.max_concurrent_games = player.max_concurrent_games
        self._translation = translation

    async def prepare(self, resources: AsyncExitStack) -> None:
        await resources.enter_async_context(self.player)

    @asynccontextmanager
    async def open_mover(self) -> AsyncIterator[Mover]:
        async with self.player.open_mover() as own_move:

            async def move(turn: Turn) -> int:
                own_position = self._translation.position(turn.position)
                action = await own_move(turn._replace(position=own_position))
                return self._translation.action_back(turn.position, action)

            yield move


def in_game(game: Game, player: Player, its_game: Game) -> Player:
    """`player`, who plays `its_game`, as a player of `game`. Raises `GameError` if their rules differ."""
    translation = Translation(game, its_game)
    return player if translation.is_needless else TranslatedPlayer(player, translation)
