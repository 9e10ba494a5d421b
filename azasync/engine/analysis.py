"""What a search found, as plain data."""

from dataclasses import dataclass

import numpy as np

from azasync.batch import Array
from azasync.search.kernels.arrays import MATE, ROOT, edge_value
from azasync.search.tree import Tree

MAX_LINE = 64  # Plies.


@dataclass(frozen=True)
class MoveAnalysis:
    """One move. Its value and mate are for the player who makes it."""

    action: int
    prior: float  # What the net alone thinks of it.
    visits: int
    value: float | None  # From -1 to 1; None if the move was not tried.
    mate: int | None  # Moves to a proven win or, if negative, to a proven loss.
    line: list[int]  # This action, and the best play after it.


@dataclass(frozen=True)
class Analysis:
    """A searched position. When the game is over, it has no moves."""

    moves: list[MoveAnalysis]  # Best first.
    value: float  # For the mover, after the search.
    net_value: float  # Before it.
    simulations: int

    @property
    def best(self) -> MoveAnalysis | None:
        """The move to play."""
        return self.moves[0] if self.moves else None


def read_tree(tree: Tree, net_value: float, temperature: float, most_moves: int | None = None) -> Analysis:
    """Report on a tree whose priors were flattened by `temperature`."""
    edges, moves = tree.edges(), []
    priors = edges["prior"].astype(np.float64) ** temperature
    for index in _ranking(edges)[:most_moves]:
        edge = edges[index]
        value = edge_value(edge) if edge["visits"] else None
        prior, mate = float(priors[index] / priors.sum()), _moves_to_mate(int(edge["proof"]))
        moves.append(MoveAnalysis(int(edge["action"]), prior, int(edge["visits"]), value, mate, _line(tree, index)))
    return Analysis(moves, net_value if moves[0].value is None else moves[0].value, net_value, tree.visits)


def _ranking(edges: Array) -> Array:
    """The quickest proven win comes first and the quickest loss last. Visits order the rest."""
    return np.lexsort((edges["prior"], edges["value_sum"], edges["visits"], edges["proof"]))[::-1]


def _line(tree: Tree, index: int) -> list[int]:
    edges, line = tree.edges(), list[int]()
    while len(line) < MAX_LINE and (edges["visits"][index] or not line):
        line.append(int(edges["action"][index]))
        if (child := int(edges["child"][index])) <= ROOT:
            break
        edges = tree.edges(child)
        index = _ranking(edges)[0]
    return line


def _moves_to_mate(proof: int) -> int | None:
    return int(np.sign(proof)) * ((MATE - abs(proof) + 1) // 2) if proof else None
