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
from azasync.search.kernels.arrays import REPEATED, ROOT, TreeArrays
from azasync.search.kernels.choice import first_play_urgency, value_spread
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
    q: float  # The mean value of its simulations or, if it has none, the first play urgency.
    exploration: float  # c_puct * prior * sqrt(the position's visits) / (1 + visits), times any spread of the values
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
    leaf: Literal["new", "finished", "repeated", "proven"]  # The kind of position that it came to.
    gains: list[float]  # For each step of the path, what it added to the sum of that move's values.

    @property
    def value(self) -> float:
        """Of the position that it came to, for the player who moved into it, with any reward of that move."""
        return self.gains[-1]


class TracedSearch:
    """One tree that grows on request. Raises `NotationError` if no player has a move at `position`."""

    limit = MAX_SIMULATIONS

    def __init__(self, position: Position, evaluator: Evaluator, settings: SearchSettings | None = None) -> None:
        if position.result is not None or position.chances:
            raise NotationError("the game is over or chance moves, so there is nothing to search")
        self.position = position
        self.net_value = 0.0  # Of the root, for its mover.
        self.last: Simulation | None = None
        self._evaluator = evaluator
        self._has_root = False
        self.settings = (settings or SearchSettings()).for_game(position.game.traits)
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
        return _scored_moves(self._tree.arrays, node)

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
                before = _copy_of(tree.arrays)
                await self._search(queue.expand, simulations)
            finally:
                tree.abandon_wave()  # A search that was cancelled can go on later.
        self.last = self._trace(before)

    async def _search(self, expand: Expand, simulations: int) -> None:
        await puct_search(self._tree, expand, simulations)

    def _trace(self, before: TreeArrays) -> Simulation:
        """Follow the edges that have gained a visit."""
        path, choices, gains, nodes = [], [], [], self._tree.arrays.nodes
        node = ROOT
        while True:
            old, new = _edges_of(before, node), self._tree.edges(node)
            taken = int((new["visits"] - old["visits"]).argmax())
            choices.append(_scored_moves(before, node))
            path.append(choices[-1][taken])
            gains.append(float(new[taken]["value_sum"] - old[taken]["value_sum"]))
            child = path[-1].child
            if child is None or nodes[child].visits == before.nodes[child].visits:
                break
            node = child
        if new[taken]["child"] > ROOT:
            return Simulation(path, choices, "new" if child is None else "proven", gains)
        return Simulation(path, choices, "repeated" if new[taken]["child"] == REPEATED else "finished", gains)


def _copy_of(tree: TreeArrays) -> TreeArrays:
    header = tree.header[0]
    return tree._replace(nodes=tree.nodes[: header.node_count].copy(), edges=tree.edges[: header.edge_count].copy())


def _edges_of(tree: TreeArrays, node: int) -> Array:
    record = tree.nodes[node]
    return tree.edges[record.first_edge : record.first_edge + record.edge_count]


def _scored_moves(tree: TreeArrays, node: int) -> list[ScoredMove]:
    record, settings, unit = tree.nodes[node], tree.header[0], value_spread(tree, node)
    weight = unit * float(settings.c_puct) * math.sqrt(record.visits)
    untried = first_play_urgency(settings, record, unit)
    moves = []
    for value_sum, prior, visits, child, action, _, proof in _edges_of(tree, node).tolist():
        q = math.copysign(1, proof) if proof else value_sum / visits if visits else untried
        moves.append(
            ScoredMove(action, prior, visits, q, weight * prior / (1 + visits), child if child > ROOT else None)
        )
    return moves
