import numpy as np
import pytest

from azasync import AzasyncError, Position
from azasync.config import Config
from azasync.inference.central import CentralServer, EvalRequest
from azasync.selfplay.examples import Examples
from azasync.training.learner import Learner, learning_rate, weight_decay
from tests.helpers import CHESS, RESNET, SPARSE, same_weights

BOTH_NETS = pytest.mark.parametrize("architecture", [SPARSE, RESNET], ids=["sparse", "resnet"])


def one_batch():
    """Positions of both colours, each with an arbitrary best move and value."""
    rng = np.random.default_rng(0)
    positions = [Position.start(CHESS).play_randomly(20 + plies, rng) for plies in range(16)]
    actions = np.array([[rng.choice(position.legal_actions)] for position in positions], np.int16)
    states, values = np.array([position.state for position in positions]), rng.uniform(-0.8, 0.8, 16)
    return Examples(states, actions, np.ones((16, 1), np.uint16), values.astype(np.float32), np.full(16, 0.1, "f"))


def learn(learner, examples, steps):
    for _ in range(steps):
        learner.find_gradients(examples)
        learner.apply_gradients(0.0)


def new_learner(architecture, **settings):
    return Learner(CHESS, Config(**architecture.model_dump(), device="cpu", **settings))


@BOTH_NETS
@pytest.mark.parametrize("value_loss", ["squared", "cross_entropy"])
async def test_one_batch_is_overfitted_as_seen_through_the_central_path(architecture, value_loss):
    examples, learner = one_batch(), new_learner(architecture, learning_rate=5e-3, value_loss=value_loss)
    learn(learner, examples, 120)
    batch = CHESS.describe(examples.states)
    async with CentralServer(learner.published_net().evaluator(), 64) as server:
        values, logits, _ = await server.submit(EvalRequest(*batch[:3]), 16)
    best = [batch.legal_actions(i)[logits[batch.move_owners() == i].argmax()] for i in range(16)]
    assert best == examples.actions[:, 0].tolist()
    assert values == pytest.approx(examples.values, abs=0.15)


@BOTH_NETS
def test_a_restored_learner_goes_on_exactly_as_the_first_does(architecture):
    examples, first = one_batch(), new_learner(architecture, weight_averaging=0.9)
    learn(first, examples, 3)
    second = new_learner(architecture, weight_averaging=0.9, seed=7)
    second.restore(first.state(), first.steps)
    for learner in (first, second):
        learn(learner, examples, 3)
    assert same_weights(first.state(), second.state())


@pytest.mark.parametrize(("share", "steps_before", "kept"), [(0, 99, 0.75), (0.1, 9, 0.75), (0.1, 99, 0.9)])
def test_the_published_net_is_a_moving_average_that_may_grow_longer(share, steps_before, kept):
    learner = new_learner(SPARSE, weight_averaging=0.75, averaging_share=share)
    learner.steps = steps_before
    before = learner.published_net().weights["head_rows"]
    learn(learner, one_batch(), 1)
    latest = learner.state()["learning/head_rows"]
    assert not np.allclose(latest, before)
    expected = kept * before + (1 - kept) * latest
    assert learner.published_net().weights["head_rows"] == pytest.approx(expected, abs=1e-7)


def test_weights_that_have_diverged_are_not_handed_out():
    learner, examples = new_learner(SPARSE), one_batch()
    examples.values[0] = np.nan
    learn(learner, examples, 1)
    for way_out in (learner.published_net, learner.state):
        with pytest.raises(AzasyncError, match="diverged"):
            way_out()


def test_the_learning_rate_slows_down_with_the_steps_of_the_whole_run():
    config = Config(learning_rate=1, slowdown_steps=100)
    assert [learning_rate(config, step, 0) for step in (0, 300, 1500)] == [1, 0.5, 0.25]


def test_weight_decay_falls_with_the_learning_rate_down_to_its_floor():
    config = Config(weight_decay=0.5, strong_decay_steps=1500, slowdown_steps=100)
    assert [weight_decay(config, step) for step in (0, 300, 1500, 9000)] == [2, 1, 0.5, 0.5]
    assert weight_decay(Config(weight_decay=0.5, strong_decay_steps=1500), 0) == 0.5
    learner = new_learner(SPARSE, weight_decay=0.5, strong_decay_steps=15, slowdown_steps=1)
    learn(learner, one_batch(), 3)
    assert learner.optimizer.param_groups[0]["weight_decay"] == 1


def test_the_learning_rate_rises_holds_and_falls():
    config = Config(learning_rate=1, warmup_steps=10, decay_share=0.5)
    rates = [learning_rate(config, step, used) for step, used in [(1, 0), (10, 0.5), (99, 0.75), (99, 1)]]
    assert rates == pytest.approx([0.1, 1, 0.55, 0.05])
    assert learning_rate(Config(), 1, 1) == 1e-3
    assert [learning_rate(config, step, 0, taught_steps=100) for step in (101, 150, 300)] == [0.01, 0.5, 1]


@BOTH_NETS
async def test_a_draw_head_learns_the_chance_of_a_draw_beside_the_value(architecture):
    examples = one_batch()
    examples.draws[:] = (1 - np.abs(examples.values)) * (np.arange(16) % 2)
    learner = new_learner(
        architecture.model_copy(update={"draw_head": True}), learning_rate=5e-3, value_loss="cross_entropy"
    )
    learn(learner, examples, 150)
    batch = CHESS.describe(examples.states)
    await learner.published_net().evaluator().evaluate(batch)
    assert batch.rows["value"] == pytest.approx(examples.values, abs=0.15)
    assert batch.rows["draw"] == pytest.approx(examples.draws, abs=0.15)


@pytest.mark.parametrize("is_squared", [False, True])
def test_a_widened_net_gives_the_same_answers_and_learns_with_its_new_units(is_squared):
    examples, learner = one_batch(), new_learner(SPARSE.model_copy(update={"squared_units": is_squared}))
    learn(learner, examples, 5)
    before = learner.find_gradients(examples)
    learner.widen(learner.config.model_copy(update={"hidden_units": 64}))
    assert learner.find_gradients(examples) == pytest.approx(list(before), rel=1e-5)
    learn(learner, examples, 2)
    assert learner.published_net().weights["head_rows"][32:].any()
