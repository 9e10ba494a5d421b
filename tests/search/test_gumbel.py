import numpy as np
import pytest

from azasync import Position
from azasync.search.gumbel import GumbelSelfPlay, halving_schedule
from azasync.search.kernels.gumbel import exponential
from azasync.search.settings import SearchSettings
from azasync.search.textbook_gumbel import gumbel_search
from tests.helpers import CHESS, CONNECT4, TICTACTOE, arbitrary, rooted_tree


def test_schedules_spend_the_budget_exactly():
    assert halving_schedule(32, 16) == [16, 8, 4, 4]
    for simulations in range(1, 120):
        for candidates in (1, 2, 7, 16):
            waves = halving_schedule(simulations, candidates)
            assert sum(waves) == simulations and waves == sorted(waves, reverse=True) and waves[0] <= candidates


async def test_visits_halve_and_the_target_follows_the_formula():
    async with rooted_tree(Position.start(CHESS), SearchSettings(), arbitrary(CHESS)) as (tree, expand):
        choice = await GumbelSelfPlay(32, 16, 0.1, seed=0).choose(tree, expand, 0)
    priors, visits = tree.edges()["prior"], tree.edges()["visits"]
    assert sorted(visits, reverse=True) == [4] * 4 + [2] * 4 + [1] * 8 + [0] * 4
    values, tried = tree.edges()["value_sum"] / np.maximum(visits, 1), visits > 0
    values[~tried] = np.average(values[tried], weights=priors[tried])
    expected = priors * np.exp((50 + 4) * 0.1 * values)
    assert choice.policy / choice.policy.sum() == pytest.approx(expected / expected.sum(), rel=1e-4)
    assert visits[choice.played] == 4 and choice.best == choice.played


async def test_with_equal_values_moves_are_drawn_from_the_prior():
    priors, counts = np.array([0.6, 0.3, 0.1, 0, 0, 0, 0, 0, 0]), np.zeros(9)
    for seed in range(400):
        async with rooted_tree(Position.start(TICTACTOE), SearchSettings(), lambda _: (priors, 0), 8) as (tree, expand):
            counts[(await GumbelSelfPlay(2, 2, 0.75, seed).choose(tree, expand, 0)).played] += 1
    assert counts / 400 == pytest.approx(priors, abs=0.07)


async def test_a_win_takes_the_whole_target():
    async with rooted_tree(TICTACTOE.parse_position("1425"), SearchSettings(mate_proofs=True)) as (tree, expand):
        choice = await GumbelSelfPlay(16, 9, 0.75, seed=0).choose(tree, expand, 4)
    assert tree.edges()[choice.played].action == 2
    assert choice.policy[0] / choice.policy.sum() > 0.999


@pytest.mark.parametrize(("simulations", "m"), [(32, 16), (50, 6), (7, 4), (80, 16)])
@pytest.mark.parametrize(
    ("game", "moves"),
    [(TICTACTOE, "15"), (CONNECT4, "44556"), (CHESS, "startpos moves e4 e5 Qh5")],
    ids=["tictactoe", "connect4", "chess"],
)
async def test_with_the_same_noise_the_kernels_give_the_textbooks_visits_and_target(game, moves, simulations, m):
    position, eval_fn = game.parse_position(moves), arbitrary(game)
    for seed in range(3):
        async with rooted_tree(position, SearchSettings(), eval_fn) as (tree, expand):
            choice = await GumbelSelfPlay(simulations, m, 0.1, seed).choose(tree, expand, ply=5)
        g = {action: -np.log(exponential(seed, 5, move)) for move, action in enumerate(position.legal_actions)}
        root, action, policy = gumbel_search(game, position.state, eval_fn, g, simulations, m, 0.1)
        assert tree.edges()["visits"].tolist() == [move.visits for move in root.children.values()]
        assert choice.policy / choice.policy.sum() == pytest.approx(list(policy.values()), rel=1e-3, abs=1e-9)
        assert position.legal_actions[choice.played] == action


def test_the_noise_is_gumbels():
    noise = np.array([-np.log(exponential(seed, ply, move)) for seed, ply, move in np.ndindex(20, 20, 20)])
    assert (noise.mean(), noise.var()) == (
        pytest.approx(np.euler_gamma, abs=0.04),
        pytest.approx(np.pi**2 / 6, abs=0.1),
    )
