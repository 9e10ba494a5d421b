"""Self-play's examples in games with rewards, chance and moving again."""

from functools import reduce

import numpy as np
import pytest
from kalah import Kalah

from azasync import Position
from azasync.config import Config
from azasync.inference.queue import InferenceQueue
from azasync.nets.function import FunctionEvaluator
from azasync.selfplay.examples import examples_of
from azasync.selfplay.game import SelfPlay, new_tree
from tests.helpers import Uniform
from tests.small_games import FastHarvest, Grab, Harvest, SmallPig


@pytest.mark.parametrize("search", ["puct", "gumbel"])
@pytest.mark.parametrize("kind", [SmallPig, Harvest, FastHarvest, Grab, Kalah])
async def test_each_target_is_what_its_mover_went_on_to_gain(kind, search):
    game, config = kind(), Config(search=search, num_simulations=6, random_plies=2)
    async with InferenceQueue(game, Uniform()) as queue:
        records = [await SelfPlay(game, config, queue.expand).play(n, new_tree(game, config)) for n in range(6)]
    for record in records:
        end = reduce(Position.play, record.actions, Position.start(game, record.start))
        total = end.first_players(end.result)
        assert record.score == (total if game.traits.has_scores else None)
        assert record.result == (0 if game.traits.is_solo else np.sign(total))
        for examples, is_chance in (record.examples, False), (record.tree_examples, True):
            if examples:
                positions = [each for each in end.history()[:-1] if bool(each.chances) == is_chance]
                positions = positions[len(positions) - examples.size :]
                gains = [game.traits.value_of(each.first_players(total) - each.rewards) for each in positions]
                assert kind is SmallPig or examples.values == pytest.approx(gains, abs=1e-5)  # Its luck is taken off.
                assert examples.states.tolist() == [each.state.tolist() for each in positions]
                assert (examples.has_policy != is_chance).all()


async def test_with_a_perfect_net_no_luck_of_the_dice_is_left_in_the_targets():
    game = type("PigToTwo", (SmallPig,), {"goal": 2})()  # Whoever first rolls no 1 wins: the mover, 6 times in 7.
    evaluator, config = FunctionEvaluator(game, lambda _: ([1, 1], 5 / 7)), Config(num_simulations=2)
    async with InferenceQueue(game, evaluator) as queue:
        records = [await SelfPlay(game, config, queue.expand).play(n, new_tree(game, config)) for n in range(40)]
    assert {record.result for record in records} == {1, -1}
    assert examples_of(records).values == pytest.approx(5 / 7, abs=1e-5)
