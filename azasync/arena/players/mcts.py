"""The opponent that every game has: a search with random playouts, and no net."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from random import Random

from azasync.arena.players.player import Mover, Player, Turn
from azasync.baselines.playouts import playout_for
from azasync.baselines.uct import Node, best_action, simulate
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.support.text import counted

MCTS = "mcts"
USUAL_PLAYOUTS = 1_000
MAX_PLAYOUTS = 1_000_000  # Each adds a node to the tree.
GAMES_AT_ONCE = 4  # It has one core for all its games, so with few at a time the first results come soon.
NODES_AT_ONCE = 200_000
SLICE_SECONDS = 0.02  # How long it may hold up the event loop.


class MctsPlayer(Player):
    """UCT with `playouts` a move, in a new tree each time. Raises `ConfigError` if that number is out of range."""

    name = MCTS

    def __init__(self, game: Game, playouts: int | None = None) -> None:
        if playouts is not None and not (playouts == int(playouts) and 1 <= playouts <= MAX_PLAYOUTS):
            raise ConfigError(f"{MCTS} takes a whole number of --nodes from 1 to {MAX_PLAYOUTS:,}, not {playouts}")
        self.game = game
        self.given_playouts = playouts
        self.playouts = int(playouts or USUAL_PLAYOUTS)
        self.budget = f"{counted(self.playouts, 'playout')} a move"
        self.max_concurrent_games = max(1, min(GAMES_AT_ONCE, NODES_AT_ONCE // self.playouts))

    async def prepare(self, resources: AsyncExitStack) -> None:
        self._playout = playout_for(self.game)

    @asynccontextmanager
    async def open_mover(self) -> AsyncIterator[Mover]:
        yield self._move

    async def _move(self, turn: Turn) -> int:
        await asyncio.sleep(0)
        if len(turn.position.legal_actions) == 1:
            return turn.position.legal_actions[0]
        rng = Random(int(turn.rng.integers(2**63)))  # For single numbers, far quicker than numpy's.
        root = Node(turn.position)
        pause_at = time.monotonic() + SLICE_SECONDS
        while root.visits < self.playouts and root.proof is None:
            simulate(root, self._playout, rng)
            if time.monotonic() > pause_at:
                await asyncio.sleep(0)
                pause_at = time.monotonic() + SLICE_SECONDS
        return best_action(root)
