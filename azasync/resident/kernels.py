"""One move of self-play, as two kernels with a thread for each game. Their steps are the coroutines' own.

describe the root -> net -> search -> (describe a wave -> net -> search) for each wave -> choose
"""

from typing import NamedTuple

import numpy as np

from azasync.batch import DRAW, ONGOING, Array, Batch, copy_into
from azasync.resident.leaves import UNUSED
from azasync.search.kernels.arrays import ROOT, TreeArrays
from azasync.search.kernels.backup import back_up, set_root
from azasync.search.kernels.gumbel import draw_candidates, improve_policy, visit_best
from azasync.selfplay.trajectory import Trajectory, record_search
from azasync.support.jit import inlined, record_type

FREE, PLAYING, FINISHED, RESIGNED, CUT_OFF = range(5)  # What the game in a slot is doing.

SLOT = record_type(
    seed=np.int64,
    visits=np.int64,  # Of all its searches.
    status=np.int32,
    wave=np.int32,  # How many waves of this move's search have been asked for.
    first_ply=np.int32,  # The moves before the first search.
    simulations=np.int32,
    may_resign=np.int32,
    is_decided=np.int32,
    result=np.int32,  # For the mover at the end.
    clock=np.int32,
    seen_twice=np.int32,  # How many of the slot's `seen_twice` are in use,
    candidates=np.int32,  # and of its `candidates`.
    net_value=np.float32,
)


class Slots(NamedTuple):
    """All games in flight. Each has a slot: one row of every array."""

    records: Array  # Of SLOT.
    keys: Array  # Of the game's positions.
    seen_twice: Array  # See `back_up`.
    candidates: Array
    policy: Array
    trees: TreeArrays
    trajectory: Trajectory


@inlined
def _tree_of(slots: Slots, game: int) -> TreeArrays:
    header, nodes, edges, states, history, transpositions, scores, paths, leaves, wave = slots.trees
    return TreeArrays(
        header[game],
        nodes[game],
        edges[game],
        states[game],
        history[game],
        transpositions[game],
        scores[game],
        paths[game],
        leaves[game],
        wave[game],
    )


@inlined
def _trajectory_of(slots: Slots, game: int) -> Trajectory:
    header, plies, states, actions, weights, inner_states, inner_values = slots.trajectory
    return Trajectory(
        header[game], plies[game], states[game], actions[game], weights[game], inner_states[game], inner_values[game]
    )


def search(game: int, slots: Slots, answers: Batch, width: int, schedules: Array, c_scale: float) -> None:
    """Take in the answers to the last wave, of which each game has `width`, and ask for the next wave.

    `schedules` [simulations, waves] has the widths of the sequential halving, and then zeros.
    """
    slot, tree = slots.records[game], _tree_of(slots, game)
    if slot.status == PLAYING and slot.wave == 0:
        _begin(game, slots, answers, int(schedules[slot.simulations, 0]))
    elif slot.status == PLAYING:
        back_up(tree, answers, game * width, slots.seen_twice[game, : slot.seen_twice])
    asked = 0
    if slot.status == PLAYING and schedules[slot.simulations, slot.wave]:
        candidates = slots.candidates[game, : slot.candidates]
        asked = visit_best(tree, candidates, int(schedules[slot.simulations, slot.wave]), c_scale)
        slot.wave += 1
    for row in range(asked, len(tree.wave)):
        tree.wave[row, 0] = UNUSED


def _begin(game: int, slots: Slots, answers: Batch, most_candidates: int) -> None:
    """End the game if the position that it has reached says so. Otherwise make that the root."""
    slot, tree = slots.records[game], _tree_of(slots, game)
    row, ply = answers.rows[game], int(slots.trajectory.header[game, 0].plies)
    slots.keys[game, ply] = row.key
    keys = slots.keys[game, max(ply - row.clock, 0) : ply + 1]  # Those that could still recur.
    if row.outcome != ONGOING or _repeats(keys, len(keys) - 1) >= 2:
        slot.status = FINISHED
        slot.result = DRAW if row.outcome == ONGOING else row.outcome
    elif slot.is_decided and slot.may_resign:
        slot.status = RESIGNED
    elif ply == slots.trajectory.plies.shape[1]:
        slot.status = CUT_OFF
    else:
        slot.seen_twice = 0
        for index in range(len(keys)):
            if _repeats(keys, index):
                slots.seen_twice[game, slot.seen_twice] = keys[index] ^ ((len(keys) - 1 - index) % 2)
                slot.seen_twice += 1
        slot.clock = row.clock
        slot.net_value = row.value
        slot.candidates = min(most_candidates, row.move_count)
        set_root(tree, answers, game)
        odds = slots.policy[game, : row.move_count]
        draw_candidates(tree, slot.seed, slot.first_ply + ply, odds, slots.candidates[game, : slot.candidates])


def _repeats(keys: Array, index: int) -> int:
    """How often a position has occurred before, with the same mover."""
    count = 0
    for earlier in range(index % 2, index, 2):
        count += int(keys[earlier] == keys[index])
    return count


def choose(game: int, slots: Slots, c_scale: float) -> None:
    """Note what the search has found, and ask for the position after its move."""
    slot, tree = slots.records[game], _tree_of(slots, game)
    if slot.status == PLAYING:
        policy = slots.policy[game, : tree.nodes[ROOT].edge_count]
        winner = improve_policy(tree, slots.candidates[game, : slot.candidates], c_scale, policy)
        action, is_decided = record_search(
            _trajectory_of(slots, game), tree, winner, winner, policy, slot.clock, slot.net_value
        )
        slot.is_decided = is_decided
        slot.wave = 0
        slot.visits += tree.nodes[ROOT].visits - 1
        tree.wave[0, 0] = action
        copy_into(tree.wave[0, 1:], tree.states[ROOT])
