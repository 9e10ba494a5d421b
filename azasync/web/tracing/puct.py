"""The paper's search or Gumbel search, stopped after any simulation to show what that one did.

The work is done by the same tree and kernels as in self-play. What a simulation did is read off the tree, by
comparing it with a copy from just before.
"""

import math
from dataclasses import dataclass
from typing import Literal

from azasync.batch import Array, Evaluator, Expand, wave_of
from azasync.errors import ConfigError, NotationError
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.search.kernels.arrays import REPEATED, ROOT
from azasync.search.puct import puct_search
from azasync.search.settings import SearchSettings
from azasync.search.tree import Tree

MAX_SIMULATIONS = 20_000


@dataclass(frozen=True)
class ScoredMove:
    """A move as PUCT sees it. Its values are for the player who makes it."""

    action: int
    prior: float
    visits: int
    q: float  # The mean value of its simulations; 0 if it has none.
    exploration: float  # c_puct * prior * sqrt(the position's visits) / (1 + visits)
    child: int | None  # The node that it leads to, if the tree has one.

    @property
    def score(self) -> float:
        """The next simulation takes the move for which this is highest."""
        return self.q + self.exploration


@dataclass(frozen=True)
class Simulation:
    """What one simulation did."""

    path: list[ScoredMove]  # From the root down, each as it stood when it was chosen.
    choices: list[list[ScoredMove]]  # For each step of the path, all moves as they then stood.
    leaf: Literal["new", "finished", "repeated"]  # The kind of position that it came to.
    value: float  # Of that position, for the player who moved into it.


class TracedSearch:
    """One tree that grows on request. Raises `NotationError` if the game is over at `position`."""

    limit = MAX_SIMULATIONS

    def __init__(self, position: Position, evaluator: Evaluator, c_puct: float = 1.5, temperature: float = 1.0) -> None:
        if position.result is not None:
            raise NotationError("the game is over, so there is nothing to search")
        self.position = position
        self.net_value = 0.0  # Of the root, for its mover.
        self.last: Simulation | None = None
        self._evaluator = evaluator
        self._has_root = False
        self.settings = SearchSettings(c_puct=c_puct, policy_temperature=temperature)
        self._tree = Tree(self.settings, len(position.state), position.game.max_moves, nodes=MAX_SIMULATIONS + 1)

    @property
    def simulations(self) -> int:
        """How many have been run."""
        return self._tree.visits if self._has_root else 0

    @property
    def parents(self) -> list[int]:
        """The parent of each node, in the order in which they were added. The root is the first, and its own parent."""
        arrays = self._tree.arrays
        return arrays.nodes["parent"][: arrays.header[0].node_count].tolist()

    def moves(self, node: int = ROOT) -> list[ScoredMove]:
        """The moves of a node, as they stand now."""
        visits = int(self._tree.arrays.nodes[node].visits)
        return [self._score(edge, visits) for edge in self._tree.edges(node)]

    async def grow_to(self, simulations: int) -> None:
        """Search on until there are this many simulations, and trace the last. Raises `ConfigError` past the limit."""
        if not 0 <= simulations <= self.limit:
            raise ConfigError(f"this search has from 0 to {self.limit:,} simulations, not {simulations:,}")
        tree = self._tree
        async with InferenceQueue(self.position.game, self._evaluator) as queue:
            if not self._has_root:
                batch, index = await queue.expand(wave_of(self.position.state))
                self.net_value = float(batch.rows[index].value)
                tree.set_root((batch, index), self.position.keys)
                self._has_root = True
            if tree.visits >= simulations:
                return
            self.last = None
            try:
                await self._search(queue.expand, simulations - 1)
                edges_before = tree.arrays.edges[: tree.arrays.header[0].edge_count].copy()
                await self._search(queue.expand, simulations)
            finally:
                tree.abandon_wave()  # A search that was cancelled can go on later.
        self.last = self._trace(edges_before)

    async def _search(self, expand: Expand, simulations: int) -> None:
        await puct_search(self._tree, expand, simulations)

    def _trace(self, edges_before: Array) -> Simulation:
        """Follow the edges that have gained a visit."""
        path, choices = [], []
        node = ROOT
        while True:
            record = self._tree.arrays.nodes[node]
            after = self._tree.edges(node)
            before = edges_before[record.first_edge : record.first_edge + record.edge_count]
            taken = int((after["visits"] - before["visits"]).argmax())
            choices.append([self._score(edge, int(record.visits) - 1) for edge in before])
            path.append(choices[-1][taken])
            if path[-1].child is None:
                break
            node = path[-1].child
        value = float(after[taken]["value_sum"] - before[taken]["value_sum"])
        child = after[taken]["child"]
        if child > ROOT:
            return Simulation(path, choices, "new", value)
        return Simulation(path, choices, "repeated" if child == REPEATED else "finished", value)

    def _score(self, edge: Array, node_visits: int) -> ScoredMove:
        prior = float(edge["prior"])
        visits = int(edge["visits"])
        q = float(edge["value_sum"]) / visits if visits else 0.0
        exploration = self.settings.c_puct * prior * math.sqrt(node_visits) / (1 + visits)
        child = int(edge["child"]) if edge["child"] > ROOT else None
        return ScoredMove(int(edge["action"]), prior, visits, q, exploration, child)
