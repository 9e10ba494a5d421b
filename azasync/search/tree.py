"""The search tree, as the searches see it. Its methods hand the work to the kernels."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from azasync.batch import Answer, Array, Wave
from azasync.search.kernels import backup, pruning, ranking, selection
from azasync.search.kernels.arrays import (
    EDGE,
    HEADER,
    KERNEL_SETTINGS,
    LEAF,
    NODE,
    ROOT,
    SCORE_LANES,
    STEP,
    TreeArrays,
    edge_value,
)
from azasync.search.kernels.transpositions import MERGED_PLIES
from azasync.search.settings import MAX_WAVE, SearchSettings
from azasync.support.jit import direct

TYPICAL_MOVES = 40  # A tree that may be pruned has room for this many edges a node.
SHOWN_MOVES = 10
HISTORY_SLOTS = 1 << 15
MAX_LINE = 64  # Plies.
_NO_KEYS = np.empty(0, np.int64)
_set_root = direct(backup.set_root)
_back_up = direct(backup.back_up)
_write_sort_keys = direct(ranking.write_sort_keys)
_write_move_stats = direct(ranking.write_move_stats)
_release_leaves = direct(backup.release_leaves)
_enter = direct(backup.enter)
_select_leaves = direct(selection.select_leaves)
_select_below = direct(selection.select_below)


class Tree:
    """A tree of fixed capacity. Without `edges`, it has room for `nodes` with the most moves each."""

    def __init__(self, settings: SearchSettings, state_width: int, max_moves: int, nodes: int, edges: int = 0) -> None:
        self.arrays = TreeArrays(
            header=np.zeros(1, HEADER),
            nodes=np.zeros(nodes, NODE),
            edges=np.empty(edges or nodes * max_moves, EDGE),
            states=np.empty((nodes, state_width), np.int64),
            history=np.zeros((2, HISTORY_SLOTS if settings.history_weight else 1), np.float32),
            transpositions=np.zeros((2, 1 << nodes.bit_length() if settings.transpositions else 1), np.int32),
            scores=np.empty(max_moves + -max_moves % SCORE_LANES, np.float32),
            paths=np.empty((MAX_WAVE, MERGED_PLIES if settings.transpositions else 1), STEP),
            leaves=np.empty(MAX_WAVE, LEAF),
            wave=np.empty((MAX_WAVE, 1 + state_width), np.int64),
        )
        self.use_settings(settings)
        self._max_moves = max_moves
        self.seen_twice = _NO_KEYS
        # Views of single fields, which Python reads far faster than it reads a record.
        self._visits = self.arrays.nodes["visits"].data
        self._proofs = self.arrays.nodes["proof"].data
        self._first_edges = self.arrays.nodes["first_edge"]
        self._edge_counts = self.arrays.nodes["edge_count"]
        self._nodes_used = self.arrays.header["node_count"].data
        self._edges_used = self.arrays.header["edge_count"].data

    def __repr__(self) -> str:
        if not self._nodes_used[0]:
            return "Tree with no root"
        edges = self.edges()[self.ranking()[:SHOWN_MOVES]]
        lines = [f"Tree of {self._nodes_used[0]} positions, after {self.visits} simulations"]
        lines.append("  action   prior  visits      Q")
        for edge in edges:
            q = f"{edge_value(edge):+z.3f}" if edge["visits"] else ""
            lines.append(f"  {edge['action']:6}  {edge['prior']:6.3f}  {edge['visits']:6} {q:>6}".rstrip())
        return "\n".join(lines + [f"  and {self.move_count - len(edges)} more"] * (self.move_count > len(edges)))

    @classmethod
    def within(
        cls, size: int, settings: SearchSettings, state_width: int, max_moves: int, moves_per_node: int = TYPICAL_MOVES
    ) -> "Tree":
        """A tree of `size` bytes, or the smallest that can be searched. It must be pruned when it is full."""
        nodes = max(size // node_bytes(state_width, max_moves, moves_per_node), 4 * MAX_WAVE)
        edges = max(nodes * min(max_moves, moves_per_node), 2 * MAX_WAVE * max_moves)
        return cls(settings, state_width, max_moves, nodes, edges)

    def use_settings(self, settings: SearchSettings) -> None:
        """Search with these from now on. History and transpositions have room only if its first settings used them."""
        self.settings = settings
        self._margin = ranking.NO_MARGIN if settings.value_margin is None else float(settings.value_margin)
        for name in KERNEL_SETTINGS:
            self.arrays.header[name] = getattr(settings, name)

    @property
    def visits(self) -> int:
        """How many simulations have gone through the root."""
        return self._visits[ROOT] - 1

    @property
    def proof(self) -> int:
        """Positive if the root is a proven win, negative if a proven loss, else 0. See `MATE`."""
        return self._proofs[ROOT]

    @property
    def move_count(self) -> int:
        """How many moves the root has."""
        return int(self._edge_counts[ROOT])

    @property
    def fill(self) -> float:
        """The share of the tree that is in use; 1 or more if another wave might not fit."""
        nodes_needed = self._nodes_used[0] + MAX_WAVE
        edges_needed = self._edges_used[0] + MAX_WAVE * self._max_moves
        return max(nodes_needed / len(self.arrays.nodes), edges_needed / len(self.arrays.edges))

    def most_before(self, waves: int) -> tuple[int, int]:
        """The most nodes and edges that may be in use, if so many more waves must fit."""
        leaves = waves * MAX_WAVE
        return len(self.arrays.nodes) - leaves, len(self.arrays.edges) - leaves * self._max_moves

    def has_room(self, waves: int) -> bool:
        """Whether so many more waves are sure to fit."""
        nodes, edges = self.most_before(waves)
        return self._nodes_used[0] <= nodes and self._edges_used[0] <= edges

    def edges(self, node: int = ROOT) -> Array:
        """A view of a node's edges: [moves] of EDGE."""
        first = self._first_edges[node]
        return self.arrays.edges[first : first + self._edge_counts[node]]

    def ranking(self, node: int = ROOT) -> Array:
        """A node's moves, best first, as indices [moves] into `edges(node)`."""
        sort_keys = np.empty((ranking.SORT_KEY_LENGTH, self._edge_counts[node]))
        _write_sort_keys(self.arrays, node, self._margin, sort_keys)
        return np.lexsort(sort_keys[::-1])[::-1]

    def move_stats(self, moves: Array, net_logits: Array) -> tuple[Array, Array]:
        """For some of the root's `moves` [n], their statistics (MOVE_STATS), and the best line from each."""
        stats, lines = np.zeros(len(moves), ranking.MOVE_STATS), np.empty((len(moves), MAX_LINE), np.int64)
        _write_move_stats(self.arrays, np.ascontiguousarray(moves, np.int64), self._margin, net_logits, stats, lines)
        return stats, lines

    def agreement(self) -> float:
        """The share of the root's visits that its best move has."""
        return int(self.edges()["visits"][self.ranking()[0]]) / max(self.visits, 1)

    def set_root(self, answer: Answer, keys: Sequence[int] = ()) -> None:
        """Start afresh from an evaluated position. `keys` are the game's so far, the root's last."""
        self.seen_twice = _seen_twice(keys)
        _set_root(self.arrays, *answer)

    def select_leaves(self, simulations: int) -> Wave:
        """Start up to `simulations` simulations, and return the wave [leaves, 1 + state width] that they need."""
        return self.arrays.wave[: _select_leaves(self.arrays, simulations, False)]

    def select_unproven_leaves(self, simulations: int) -> Wave:
        """Like `select_leaves`, but only through the root's unproven moves, of which there must be one."""
        return self.arrays.wave[: _select_leaves(self.arrays, simulations, True)]

    def select_below(self, node: int, moves: Array) -> Wave:
        """Start a simulation through each of a node's `moves`, which are indices [n] into `edges(node)`."""
        edge_indices = moves.astype(np.int64) + int(self._first_edges[node])
        return self.arrays.wave[: _select_below(self.arrays, node, edge_indices)]

    def enter(self, node: int, move: int) -> int:
        """The child after one of a node's moves, of which that node is now the parent. No wave may be in flight."""
        edge_index = int(self._first_edges[node]) + int(move)
        _enter(self.arrays, node, edge_index)
        return int(self.arrays.edges["child"][edge_index])

    def back_up(self, answer: Answer) -> None:
        """Finish the simulations that were started."""
        _back_up(self.arrays, answer[0], answer[1], self.seen_twice)

    def abandon_wave(self) -> None:
        """Forget the simulations that were started."""
        _release_leaves(self.arrays)

    def restrict(self, actions: Collection[int]) -> None:
        """Take all moves but these from a root that has just been set."""
        edges = self.edges()
        kept = edges[np.isin(edges["action"], list(actions))]
        priors = kept["prior"] + 1e-9  # They may all be zero.
        kept["prior"] = priors / priors.sum()
        self.arrays.edges[: len(kept)] = kept
        self._edge_counts[ROOT] = len(kept)

    def advance(self, actions: Sequence[int], keys: Sequence[int]) -> bool:
        """Make the position after `actions` the root. False if the tree does not hold it."""
        node = ROOT
        for action in actions:
            edges = self.edges(node)
            children = edges["child"][edges["action"] == action]
            if not len(children) or children[0] <= ROOT:
                return False
            node = int(children[0])
        self.seen_twice = _seen_twice(keys)
        if node != ROOT:
            pruning.keep_subtree(self.arrays, node, 0)
        return True

    def prune(self) -> None:
        """Make room: keep only the most visited tenth of the nodes."""
        visits = self.arrays.nodes["visits"][: self._nodes_used[0]]
        sample = visits[:: len(visits) // 10_000 + 1]
        pruning.keep_subtree(self.arrays, ROOT, int(np.quantile(sample, 0.9)) + 1)


def node_bytes(state_width: int, max_moves: int, moves_per_node: int = TYPICAL_MOVES) -> int:
    """The memory that a node takes, with its state and `moves_per_node` edges, or `max_moves` if that is less."""
    return NODE.itemsize + 8 * state_width + EDGE.itemsize * min(max_moves, moves_per_node)


def _seen_twice(keys: Sequence[int]) -> Array:
    """The keys [n] of the positions that one more repeat would make a draw.

    A key need not say whose move it is, so its low bit is flipped where the mover is not the root's.
    """
    if len(set(keys)) == len(keys):
        return _NO_KEYS
    counts = Counter(key ^ (plies_ago % 2) for plies_ago, key in enumerate(reversed(keys)))
    return np.array([key for key, count in counts.items() if count > 1], np.int64)


class Choice(NamedTuple):
    """The move to play, and what the net should learn from the search."""

    played: int  # An index into the root's edges.
    best: int  # Likewise: the move whose value is the position's.
    policy: Array  # [moves] A weight for each of the root's edges: the target for the net's priors.
