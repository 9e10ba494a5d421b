"""What the searches of one game found, noted move by move. `targets` makes examples of it when the game is over."""

from typing import NamedTuple

import numpy as np

from azasync.batch import Array, Row, State, copy_into
from azasync.config import SelfPlayConfig
from azasync.search.kernels.arrays import ROOT, TreeArrays, edge_draw, edge_value, edges_of, mean_outcome
from azasync.selfplay.chance import ChanceMove
from azasync.selfplay.examples import store_policy
from azasync.support.jit import kernel, record_type

DECIDED_PLIES = 4

HEADER = record_type(
    decided_value=np.float64,  # The two settings that the kernels read.
    tree_example_visits=np.int64,
    plies=np.int32,
    inner_nodes=np.int32,
    agreeing=np.int32,  # The searches in a row, of both players, that have put one of them past `decided_value`.
)
PLY = record_type(
    action=np.int32,
    clock=np.int32,  # Plies since the last move that cannot be undone.
    net_value=np.float32,
    value=np.float32,  # After the search.
    draw=np.float32,
    luck=np.float32,  # See `chance`.
    # As in `ROW`, but the first two are of the move that is played here.
    reward=np.float32,
    keeps_turn=np.bool_,
    is_chance=np.bool_,
)


class Trajectory(NamedTuple):
    """One game's positions, each with what its search found."""

    header: Array  # [1] of HEADER
    plies: Array  # [max plies] of PLY
    states: Array  # [max plies, state width]
    actions: Array  # [max plies, top k] The policy target, as in `Examples`.
    weights: Array  # [max plies, top k]
    inner_states: Array  # [room, state width] Well-visited positions from inside the searches.
    inner_values: Array  # [room, 2] Each one's value, and its chance of a draw.


def blank_trajectory(config: SelfPlayConfig, state_width: int) -> Trajectory:
    """Room for the longest game."""
    plies, least_visits = config.max_plies, config.tree_example_visits
    room = plies * (config.most_simulations // least_visits + 1) if least_visits else 1
    header = np.zeros(1, HEADER)
    header["decided_value"] = config.decided_value
    header["tree_example_visits"] = least_visits
    return Trajectory(
        header=header,
        plies=np.empty(plies, PLY),
        states=np.empty((plies, state_width), np.int64),
        actions=np.empty((plies, config.policy_top_k), np.int16),
        weights=np.empty((plies, config.policy_top_k), np.uint16),
        inner_states=np.empty((room, state_width), np.int64),
        inner_values=np.empty((room, 2), np.float32),
    )


@kernel
def record_search(
    trajectory: Trajectory, tree: TreeArrays, played: int, best: int, policy: Array, clock: int, net_value: float
) -> tuple[int, bool]:
    """Note the root of a search that has ended in a `Choice`. Returns the action, and whether the game is decided."""
    header = trajectory.header[0]
    number = int(header.plies)
    ply = trajectory.plies[number]
    ply.action = tree.edges[played].action
    ply.clock = clock
    ply.luck = ply.reward = ply.keeps_turn = ply.is_chance = False
    ply.net_value = net_value
    ply.value = edge_value(tree.edges[best])
    ply.draw = edge_draw(tree, tree.edges[best])
    copy_into(trajectory.states[number], tree.states[ROOT])
    store_policy(tree.edges, policy, trajectory.actions[number], trajectory.weights[number])
    if header.tree_example_visits:
        _record_inner_nodes(trajectory, tree)

    agrees = number > 0 and ply.value * trajectory.plies[number - 1].value < 0
    header.agreeing = (header.agreeing * agrees + 1) * (abs(ply.value) > header.decided_value)
    header.plies += 1
    return int(ply.action), bool(header.agreeing >= DECIDED_PLIES)


def record_chance(trajectory: Trajectory, state: State, row: Row, move: ChanceMove) -> None:
    """Note a position in which chance has moved. The average of its outcomes stands for a search."""
    number = int(trajectory.header["plies"][0])
    trajectory.plies[number] = move.outcome, row.clock, row.value, move.expected, row.draw, move.luck, 0.0, False, True
    trajectory.states[number] = state
    trajectory.actions[number] = trajectory.weights[number] = 0
    trajectory.header["plies"] = number + 1


@kernel
def _record_inner_nodes(trajectory: Trajectory, tree: TreeArrays) -> None:
    """Value examples from inside the tree, as in TreeStrap (Veness et al., 2009).

    A search learns something about every position that it looks into. Those are also the kind that the net will be
    asked about: many follow a move that no game would contain.
    """
    header = trajectory.header[0]
    for index in range(ROOT + 1, tree.header[0].node_count):
        if tree.nodes[index].visits >= header.tree_example_visits and header.inner_nodes < len(trajectory.inner_states):
            value, draw = _searched_value(tree, index)
            copy_into(trajectory.inner_states[header.inner_nodes], tree.states[index])
            trajectory.inner_values[header.inner_nodes, 0] = value
            trajectory.inner_values[header.inner_nodes, 1] = draw
            header.inner_nodes += 1


@kernel
def _searched_value(tree: TreeArrays, index: int) -> tuple[float, float]:
    """A node's proven result, or else that of its most visited move. Its own mean would count the bad moves too."""
    node = tree.nodes[index]
    if node.proof:
        return float(np.sign(node.proof)), 0.0
    if node.is_chance:
        return mean_outcome(node)
    edges = edges_of(tree, node)
    best = 0
    for move in range(len(edges)):
        # A move that is proven to lose is left out: the node is not proven, so it has another.
        if edges[best].proof < 0 or (edges[move].visits > edges[best].visits and edges[move].proof >= 0):
            best = move
    if not edges[best].visits:
        return mean_outcome(node)
    return edge_value(edges[best]), edge_draw(tree, edges[best])
