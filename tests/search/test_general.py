"""The search for one player, rewards, chance and moving again."""

import functools
import math

import numpy as np
import pytest
from kalah import Kalah

import azasync
from azasync import Position
from azasync.games.own.one_by_one import keeps_turn
from azasync.games.traits import SEARCHED_SEEDS
from azasync.search.gumbel import GumbelSelfPlay
from azasync.search.kernels.gumbel import exponential
from azasync.search.settings import SearchSettings
from azasync.search.textbook_general import general_search
from azasync.search.textbook_gumbel import gumbel_search
from tests.helpers import CONNECT4, arbitrary, random_net, rooted_tree
from tests.small_games import FastHarvest, FiveInARow, Grab, Harvest, SmallPig

CASES = [(SmallPig(), "roll 3"), (Harvest(), ""), (FastHarvest(), ""), (Grab(), ""), (Kalah(), "")]
cases = pytest.mark.parametrize(("game", "moves"), CASES, ids=[type(game).__name__ for game, _ in CASES])


def knows_nothing(game):
    return lambda state: ([1] * game.num_actions, 0.0)


@cases
def test_the_kernels_equal_the_textbook(game, moves):
    position = game.parse_position(moves)
    root = azasync.textbook_search(game, position.state, arbitrary(game), 300)
    for move in azasync.search_position(position, arbitrary(game), 300).moves:
        assert move.visits == root.children[move.action].visits
        assert move.value == pytest.approx(root.children[move.action].value, abs=1e-5)


@cases
async def test_gumbel_search_equals_its_textbook(game, moves):
    position, eval_fn = game.parse_position(moves), arbitrary(game)
    noise = {action: -math.log(exponential(5, 0, i)) for i, action in enumerate(position.legal_actions)}
    expected = gumbel_search(game, position.state, eval_fn, noise, 120, 4, 0.05)
    async with rooted_tree(position, SearchSettings().for_game(game.traits), eval_fn) as (tree, expand):
        choice = await GumbelSelfPlay(120, 4, 0.05, seed=5).choose(tree, expand, 0)
    assert position.legal_actions[choice.played] == expected.action
    assert choice.policy / choice.policy.sum() == pytest.approx(list(expected.policy.values()), abs=1e-4)


def test_in_a_classic_game_both_textbooks_are_one_search():
    state, eval_fn = CONNECT4.parse_position("4455").state, arbitrary(CONNECT4)
    roots = azasync.textbook_search(CONNECT4, state, eval_fn, 200), general_search(CONNECT4, state, eval_fn, 200)
    first, second = ([child.visits for child in root.children.values()] for root in roots)
    assert first == second


def test_chance_is_averaged_and_never_proven():
    position = Position.start(SmallPig(), np.array([7, 9, 2, 0, 0]))  # Only a 1 fails to win.
    found = azasync.search_position(position, random_net(SmallPig()), 3_000)
    exact = (5 / 6 - 5 / 36) / (1 - 1 / 36)  # After a 1, the opponent needs any other face too.
    assert found.best.action == 0 and found.best.mate is None and found.best.line == [0]
    assert found.value == pytest.approx(5 / 6 - 1 / 6 * exact, abs=0.03)


def test_the_dice_of_a_real_game_are_none_that_a_search_has_seen():
    position, rng = Position.start(Harvest()).play("sure"), np.random.default_rng(0)
    assert position.legal_actions == list(range(SEARCHED_SEEDS))
    assert min(position.past_chance(rng).last_action for _ in range(50)) >= SEARCHED_SEEDS
    with pytest.raises(azasync.AzasyncError, match="chance moves next"):
        azasync.search_position(position, knows_nothing(Harvest()), 10)


def test_the_size_of_the_scores_and_of_their_range_changes_no_visit():
    visits = []
    for scale, highest in (1, 25), (1000, 25_000), (1, 250):
        game = type("Scaled", (Harvest,), {"scale": scale, "value_range": (0, highest)})()
        eval_fn = lambda state, game=game: ([1, 1], game.traits.value_of(game.scale * 5 * (3 - state[0])))  # noqa: E731
        found = azasync.search_position(game.parse_position("[0,5,0]"), eval_fn, 200)
        visits.append([(move.action, move.visits) for move in found.moves])
        assert 5 * scale < found.score < 25 * scale
    assert visits[0] == visits[1] == visits[2] and visits[0][0][0] == 0


def test_two_players_rewards_count_against_each_other():
    game = Grab()

    @functools.cache
    def gain(numbers, action):
        state = np.array(numbers)
        child = game.apply(state, action)
        later = 0 if game.terminal_value(child) == 0 else max(gain(tuple(child), each) for each in (0, 1))
        return game.move_reward(state, action) + (later if keeps_turn(game, state, child) else -later)

    found = azasync.search_position(Position.start(game), random_net(game), 5_000)
    exact = [gain(tuple(game.initial_state()), action) for action in (0, 1)]
    assert found.best.action == np.argmax(exact) and found.score == pytest.approx(max(exact), abs=2)


def test_a_win_is_proven_through_moving_again():
    game = Kalah()
    position = Position.start(game, np.array([0, 0, 0, 0, 2, 1, 22, 5, 0, 0, 0, 0, 0, 18, 0]))
    best = azasync.search_position(position, random_net(game), 500).best
    assert best.mate > 0 and best.value == 1


def blind_net(game, liked):
    """All its priors are on the cells that it likes, and it calls every position a draw."""
    net = random_net(game)
    weights = {name: np.zeros_like(array) for name, array in net.weights.items()}
    weights["move_biases"][liked] = 100
    return azasync.Net(game, net.architecture, weights)


def test_a_net_that_is_blind_misses_no_win_or_loss_within_four_plies():
    game = FiveInARow()
    net = blind_net(game, liked=list(range(24, 36)))
    three = game.parse_position("8 36 9 31 10")  # One more, on cell 11, makes a four with both ends open.
    assert azasync.search_position(three, net, 12_000).best.action + 1 in (7, 11, 12)
    assert azasync.search_position(three.play("29"), net, 12_000).best.mate == 2
