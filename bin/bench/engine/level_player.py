"""A net that plays at one of the levels that people play against."""

from dataclasses import replace
from functools import partial

from azasync.arena.players.player import NetPlayer, Turn
from azasync.engine.analysis import Analysis
from azasync.engine.searcher import TreeSearcher
from azasync.levels.level import MOST_CANDIDATES, Level
from azasync.nets.net import Net


class LevelPlayer(NetPlayer):
    """Chooses its moves as `HumanGame.reply` does."""

    def __init__(self, net: Net, level: Level, name: str = "azasync") -> None:
        super().__init__(replace(net, own_settings=level.settings or net.play_settings), level.most_simulations, name)
        self.level = level

    async def search_move(self, searcher: TreeSearcher, turn: Turn) -> int:
        search = partial(searcher.analyse, turn.position, most_moves=MOST_CANDIDATES)
        return self.choose(turn, *await self.level.choose(turn.position, search, turn.rng))

    def choose(self, turn: Turn, action: int, analysis: Analysis) -> int:
        """The move to play, once the level has chosen `action`."""
        return action
