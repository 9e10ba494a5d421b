"""One move of self-play, as two kernels with a thread for each game. Their steps are the coroutines' own.

describe the root -> net -> search -> (describe a wave -> net -> search) for each wave -> choose
"""

from typing import NamedTuple

import numpy as np

from azasync.batch import DRAW, ONGOING, Array, Batch, copy_into
from azasync.search.kernels.arrays import ROOT, TreeArrays
from azasync.search.kernels.backup import back_up, set_root
from azasync.search.kernels.gumbel import draw_candidates, improve_policy, visit_best
from azasync.selfplay.notes import Notes, note_search
from azasync.selfplay.resident.leaves import UNUSED
from azasync.support.jit import inlined, record_type

FREE, PLAYING, FINISHED, RESIGNED, CUT_OFF = range(5)  # What a table is doing.

TABLE = record_type(
    seed=np.int64,
    visits=np.int64,  # Of all its searches.
    status=np.int32,
    first_ply=np.int32,  # The moves before the first search.
    simulations=np.int32,
    may_resign=np.int32,
    is_decided=np.int32,
    result=np.int32,  # For the mover at the end.
    clock=np.int32,
    seen_twice=np.int32,  # How many of the table's `seen_twice` are in use,
    candidates=np.int32,  # and of its `candidates`.
    net_value=np.float32,
)


class Tables(NamedTuple):
    """All games in flight. Each array has a row for each game."""

    records: Array  # Of TABLE.
    keys: Array  # Of the game's positions.
    seen_twice: Array  # See `back_up`.
    candidates: Array
    policy: Array
    trees: TreeArrays
    notes: Notes
    batches: Batch  # The answers to each tree's wave.


@inlined
def _tree_of(tables: Tables, game: int) -> TreeArrays:
    header, nodes, edges, states, history, table, paths, leaves, wave = tables.trees
    return TreeArrays(
        header[game],
        nodes[game],
        edges[game],
        states[game],
        history[game],
        table[game],
        paths[game],
        leaves[game],
        wave[game],
    )


@inlined
def _batch_of(tables: Tables, game: int) -> Batch:
    states, rows, moves, logits = tables.batches
    return Batch(states[game], rows[game], moves[game], logits[game])


@inlined
def _notes_of(tables: Tables, game: int) -> Notes:
    tally, plies, states, actions, weights, inner_states, inner_values = tables.notes
    return Notes(
        tally[game], plies[game], states[game], actions[game], weights[game], inner_states[game], inner_values[game]
    )


def search(game: int, wave: int, tables: Tables, schedules: Array, c_scale: float) -> None:
    """Take in the answers to the last wave, or before the first wave to the root, and ask for the next.

    `schedules` [simulations, waves] has the widths of the halving, and then zeros.
    """
    table, tree = tables.records[game], _tree_of(tables, game)
    if table.status == PLAYING and wave == 0:
        _begin(game, tables, int(schedules[table.simulations, 0]))
    elif table.status == PLAYING:
        back_up(tree, _batch_of(tables, game), 0, tables.seen_twice[game, : table.seen_twice])
    asked = 0
    if table.status == PLAYING and schedules[table.simulations, wave]:
        candidates = tables.candidates[game, : table.candidates]
        asked = visit_best(tree, candidates, int(schedules[table.simulations, wave]), c_scale)
    for row in range(asked, len(tree.wave)):
        tree.wave[row, 0] = UNUSED


def _begin(game: int, tables: Tables, most_candidates: int) -> None:
    """End the game if the position that it has reached says so. Otherwise make that the root."""
    table, tree, batch = tables.records[game], _tree_of(tables, game), _batch_of(tables, game)
    row, ply = batch.rows[0], int(tables.notes.tally[game, 0].plies)
    tables.keys[game, ply] = row.key
    keys = tables.keys[game, max(ply - row.clock, 0) : ply + 1]  # Those that could still recur.
    if row.outcome != ONGOING or _repeats(keys, len(keys) - 1) >= 2:
        table.status = FINISHED
        table.result = DRAW if row.outcome == ONGOING else row.outcome
    elif table.is_decided and table.may_resign:
        table.status = RESIGNED
    elif ply == tables.notes.plies.shape[1]:
        table.status = CUT_OFF
    else:
        table.seen_twice = 0
        for index in range(len(keys)):
            if _repeats(keys, index):
                tables.seen_twice[game, table.seen_twice] = keys[index] ^ ((len(keys) - 1 - index) % 2)
                table.seen_twice += 1
        table.clock = row.clock
        table.net_value = row.value
        table.candidates = min(most_candidates, row.move_count)
        set_root(tree, batch, 0)
        odds = tables.policy[game, : row.move_count]
        draw_candidates(tree, table.seed, table.first_ply + ply, odds, tables.candidates[game, : table.candidates])


def _repeats(keys: Array, index: int) -> int:
    """How often a position has occurred before, with the same mover."""
    count = 0
    for earlier in range(index % 2, index, 2):
        count += int(keys[earlier] == keys[index])
    return count


def choose(game: int, tables: Tables, c_scale: float) -> None:
    """Note what the search has found, and ask for the position after its move."""
    table, tree = tables.records[game], _tree_of(tables, game)
    if table.status == PLAYING:
        policy = tables.policy[game, : tree.nodes[ROOT].edge_count]
        winner = improve_policy(tree, tables.candidates[game, : table.candidates], c_scale, policy)
        action, is_decided = note_search(
            _notes_of(tables, game), tree, winner, winner, policy, table.clock, table.net_value
        )
        table.is_decided = is_decided
        table.visits += tree.nodes[ROOT].visits - 1
        tree.wave[0, 0] = action
        copy_into(tree.wave[0, 1:], tree.states[ROOT])
