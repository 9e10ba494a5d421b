import numpy as np
import pytest
import torch

import azasync
from azasync import Position, textbook_search
from azasync.config import Config
from azasync.search.puct import puct_search
from azasync.search.settings import SearchSettings
from azasync.selfplay.trajectory import blank_trajectory, record_search
from azasync.training.learner import Learner
from azasync.training.losses import TrainingBatch, value_loss
from azasync.training.replay import Replay
from tests.helpers import CONNECT4, QUICK, SPARSE, TICTACTOE, arbitrary, open_run, rooted_tree
from tests.selfplay.test_game import play_one


def searched_positions(tree, least_visits):
    trajectory = blank_trajectory(Config(tree_example_visits=least_visits), tree.arrays.states.shape[1])
    record_search(trajectory, tree.arrays, 0, 0, np.ones(tree.move_count), 0, 0.0)
    return trajectory.inner_states[: trajectory.header[0].inner_nodes], trajectory.inner_values[
        : trajectory.header[0].inner_nodes, 0
    ]


def batch_of(values, from_games):
    return TrainingBatch(
        [], torch.ones(from_games), torch.ones(from_games, 1), torch.tensor(values), torch.zeros(len(values))
    )


def textbook_examples(game, state, node, least_visits):
    """Each position below `node` with enough visits, and the Q of its most visited move."""
    for action, child in node.children.items():
        if child.visits >= least_visits and child.children:
            position = game.apply(state, action)
            yield position.tolist(), max(child.children.values(), key=lambda move: move.visits).value
            yield from textbook_examples(game, position, child, least_visits)


async def test_an_inner_nodes_value_is_the_q_of_its_most_visited_move_in_the_textbook_search():
    start, eval_fn = Position.start(CONNECT4), arbitrary(CONNECT4)
    async with rooted_tree(start, SearchSettings(), eval_fn) as (tree, expand):
        await puct_search(tree, expand, 200)
    states, values = searched_positions(tree, least_visits=5)
    found = sorted(zip(states.tolist(), values.tolist(), strict=True))
    root = textbook_search(CONNECT4, start.state, eval_fn, 200)
    expected = sorted(textbook_examples(CONNECT4, start.state, root, 5))
    assert len(found) > 10 and [state for state, _ in found] == [state for state, _ in expected]
    assert [value for _, value in found] == pytest.approx([value for _, value in expected], abs=1e-6)


async def test_a_proven_node_has_its_result_for_its_own_mover():
    async with rooted_tree(TICTACTOE.parse_position("142"), SearchSettings(mate_proofs=True)) as (tree, expand):
        await puct_search(tree, expand, 60)
    states, values = searched_positions(tree, least_visits=2)
    unblocked = (states == TICTACTOE.parse_position("1429").state).all(axis=1)  # X wins with cell 3.
    assert values[unblocked].tolist() == [1]


async def test_a_batch_has_its_size_in_game_positions_and_their_share_of_tree_examples():
    games = [await play_one(CONNECT4, number, num_simulations=32, tree_example_visits=3) for number in range(6)]
    positions, inner = (sum(getattr(game, part).size for game in games) for part in ("examples", "tree_examples"))
    assert inner > 2 * positions and not any(game.tree_examples.has_policy.any() for game in games)
    replay = Replay(CONNECT4, Config(batch_size=1000))
    replay.add(games)
    batch = replay.sample(0)
    assert np.count_nonzero(~batch.has_policy) == 2 * 1000
    assert batch.has_policy.sum() == pytest.approx(1000, rel=0.1)


async def test_the_window_counts_game_positions_and_covers_what_they_brought():
    old = await play_one(CONNECT4, 0, num_simulations=32, tree_example_visits=2)
    new = await play_one(CONNECT4, 1, num_simulations=32, tree_example_visits=4)
    replay = Replay(CONNECT4, Config())
    for game in (old, new):
        replay.add([game])
    assert replay.ring.span(new.examples.size) == (new.examples.size, new.examples.size + new.tree_examples.size)
    assert replay.ring.span(10**6) == (old.examples.size + new.examples.size, len(replay))


async def test_tree_examples_teach_the_value_and_leave_a_policy_tower_alone():
    game = await play_one(CONNECT4, num_simulations=32, tree_example_visits=3)
    learner = Learner(CONNECT4, Config(**{**SPARSE.model_dump(), "policy_hidden_units": 8}, device="cpu"))

    def moved_by(examples):
        learner.find_gradients(examples)
        return {name for name, weight in learner.module.named_parameters() if weight.grad.any()}

    value_weights = {"feature_rows", "hidden_bias", "head_rows", "head_bias", "value_weights", "value_skip"}
    assert moved_by(game.tree_examples) == value_weights
    assert moved_by(game.examples) == set(learner.module.state_dict())


@pytest.mark.parametrize("net", [{"policy_hidden_units": 8}, {"net": "resnet", "n_blocks": 1, "n_channels": 4}])
def test_tree_examples_are_stored_with_a_run_and_are_not_counted_as_positions(net):
    settings = {**QUICK, **net, "num_simulations": 32, "tree_example_visits": 2, "max_plies": 5}
    trained = azasync.train("connect4", games=3, settings=settings, run="run")
    assert trained.provenance.positions <= 15
    stored = open_run("run").replay.ring.newest(10**6)
    assert stored.has_policy.sum() == trained.provenance.positions and stored.size > 2 * trained.provenance.positions
    assert np.abs(stored.values).max() <= 1


def test_tree_examples_have_their_share_of_the_value_loss_however_many_they_are():
    examples = batch_of([1.0] + [0.5] * 9, from_games=1)
    loss = value_loss(torch.zeros(10), examples, Config(tree_example_share=0.25))
    assert loss.item() == pytest.approx(0.75 * 1.0**2 + 0.25 * 0.5**2)


def test_a_rare_tree_example_counts_no_more_than_a_position_of_a_game():
    examples = batch_of([0.0] * 9 + [1.0], from_games=9)
    assert value_loss(torch.zeros(10), examples, Config(tree_example_share=0.5)).item() == pytest.approx(0.1)
