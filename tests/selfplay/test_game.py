import numpy as np
import pytest

import azasync
from azasync import Position
from azasync.config import Config
from azasync.inference.queue import InferenceQueue
from azasync.nets.function import FunctionEvaluator
from azasync.search.kernels.arrays import EDGE
from azasync.selfplay.examples import Examples, augment, lambda_returns, spread_policies, store_policy
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.selfplay.plans import NUMBERS_PER_RANK, plan_game
from azasync.selfplay.targets import lambda_of, value_targets
from azasync.selfplay.trajectory import PLY
from azasync.training.replay import RingBuffer
from tests.helpers import CHESS, CONNECT4, TICTACTOE, random_net


async def play_one(game, number=0, previous=None, **settings):
    async with InferenceQueue(game, random_net(game).evaluator()) as queue:
        self_play = SelfPlay(game, Config(**{"num_simulations": 8, **settings}), queue.expand)
        return await self_play.play(number, new_tree(self_play.game, self_play.config), previous)


@pytest.mark.parametrize("search", ["puct", "gumbel"])
@pytest.mark.parametrize("game", [TICTACTOE, CONNECT4, CHESS], ids=lambda game: game.name)
async def test_a_record_is_a_legal_game_with_legal_targets(game, search):
    examples = (await play_one(game, search=search, max_plies=60, mate_proofs=True)).examples
    assert np.array_equal(examples.states[0], game.initial_state())
    for ply, state in enumerate(examples.states):
        legal = game.legal_actions(state)
        assert set(examples.actions[ply][examples.weights[ply] > 0]) <= set(legal) and examples.weights[ply].any()
        if ply + 1 < examples.size:
            assert any(np.array_equal(game.apply(state, action), examples.states[ply + 1]) for action in legal)


async def test_a_game_depends_on_its_number_and_the_seed():
    games = [await play_one(CONNECT4, number, seed=seed) for number, seed in [(1, 1), (1, 1), (2, 1), (1, 2)]]
    assert [np.array_equal(games[0].examples.states, each.examples.states) for each in games] == [1, 1, 0, 0]


async def test_a_game_that_is_cut_off_has_no_result():
    record = await play_one(CHESS, max_plies=5, random_plies=6)
    assert (record.examples.size, record.result) == (5, None)
    assert 0 < abs(record.examples.values[-1]) < 1


def test_value_targets_worked_by_hand():
    assert lambda_returns([0.3, -0.2, 0.6], 1, 1, -1) == [1, -1, 1]
    # 0.5 * 0.6 + 0.5 * 1 = 0.8;  0.5 * -0.2 + 0.5 * -0.72 = -0.46;  0.5 * 0.3 + 0.5 * 0.414 = 0.357
    assert lambda_returns([0.3, -0.2, 0.6], 1, 0.5, -0.9) == pytest.approx([0.357, -0.46, 0.8])


def test_a_policy_keeps_its_heaviest_moves_and_sums_to_one_again():
    examples, edges, targets = Examples.blank(1, 9, 3), np.zeros(5, EDGE), np.zeros((1, 9), np.float32)
    edges["action"] = 8, 0, 3, 5, 2
    store_policy(edges, np.array([1.0, 0.5, 4.0, 0.1, 3.0]), examples.actions[0], examples.weights[0])
    spread_policies(examples, TICTACTOE.describe(examples.states), targets)
    assert targets[0] == pytest.approx([0, 0, 3 / 8, 4 / 8, 0, 0, 0, 0, 1 / 8], abs=1e-4)


@pytest.mark.parametrize(("game", "moves", "winner", "views"), [(TICTACTOE, "1425", 2, 8), (CONNECT4, "121212", 0, 2)])
def test_augmenting_turns_the_policy_with_the_board(game, moves, winner, views):
    examples = Examples.blank(100, len(game.initial_state()), 1)
    examples.states[:], examples.actions[:] = game.parse_position(moves).state, winner
    augment(examples, game.symmetries(), np.arange(100) % views)
    assert len(np.unique(examples.states, axis=0)) == views
    for state, (action,) in zip(examples.states, examples.actions, strict=True):
        assert Position.start(game, state).play(action).result == -1


def test_replay_forgets_the_oldest_and_samples_its_window():
    replay, rng = RingBuffer(10, 1, 1), np.random.default_rng(0)
    for start, stop in [(0, 7), (7, 13), (13, 38)]:
        replay.add(Examples.blank(stop - start, 1, 1)._replace(values=np.arange(start, stop)))
        assert replay.newest(99).values.tolist() == list(range(max(stop - 10, 0), stop))
    assert set(replay.at(replay.draw(200, 4, rng)).values) == {34, 35, 36, 37}
    assert set(replay.at(replay.draw(200, 99, rng)).values) == set(range(28, 38))


async def test_simulations_grow_with_the_games_number_up_to_their_limit():
    config = Config(num_simulations=4, games_per_simulation=10, max_simulations=9, max_plies=1)
    used = []
    async with InferenceQueue(CONNECT4, random_net(CONNECT4).evaluator()) as queue:
        for number in (0, 9, 10, 35, 10_000, NUMBERS_PER_RANK + 10):
            self_play = SelfPlay(CONNECT4, config, queue.expand)
            await self_play.play(number, new_tree(self_play.game, self_play.config))
            used.append(self_play.simulations)
    assert used == [4, 4, 5, 7, 9, 5]


async def games_of_a_sure_net(first_players_value, second_players_value, **settings):
    """Forty games of Connect 4, by a net whose value depends only on whose turn it is."""

    def sure(state):
        is_second_players_turn = (int(state[0]) | int(state[1])).bit_count() % 2
        return [1] * 7, second_players_value if is_second_players_turn else first_players_value

    async with InferenceQueue(CONNECT4, FunctionEvaluator(CONNECT4, sure)) as queue:
        self_play = SelfPlay(CONNECT4, Config(num_simulations=1, decided_value=0.9, **settings), queue.expand)
        return [await self_play.play(number, new_tree(self_play.game, self_play.config)) for number in range(40)]


@pytest.mark.parametrize(("leader_only", "cut_off"), [(True, range(22, 38)), (False, [0])])
async def test_most_games_end_once_both_players_agree_on_the_winner(leader_only, cut_off):
    games = await games_of_a_sure_net(0.95, -0.95 if leader_only else 0.95, max_plies=6)
    short = [game for game in games if game.examples.size < 6]
    assert len(short) in cut_off
    for game in short:
        assert game.examples.values == pytest.approx([0.95, -0.95, 0.95, -0.95])


@pytest.mark.parametrize("winner", [1, -1], ids=["first player", "second player"])
async def test_a_resigned_game_is_a_win_for_the_agreed_winner(winner):
    games = await games_of_a_sure_net(0.95 * winner, -0.95 * winner, max_plies=5, random_plies=1)
    endings = {(game.examples.size, len(game.actions), game.result) for game in games}
    assert endings == {(4, 4, winner), (4, 5, winner), (5, 5, None), (5, 6, None)}


async def test_a_record_has_every_move_of_its_game():
    record = await play_one(CONNECT4, number=3, random_plies=6)
    end = CONNECT4.parse_position("".join(str(action + 1) for action in record.actions))
    assert len(record.actions) > record.examples.size and record.result == end.result * (-1) ** end.mover


def test_the_draw_that_ends_an_ending_reaches_its_start():
    plies = np.zeros(100, PLY)
    plies["value"] = 0.8 * (-1) ** np.arange(100)  # Every search sees a win.
    for starts, kept in (("", 0.92**100), ("ending 1", 0.99**100)):
        config = Config(td_lambda=0.92, ending_lambda=0.99, starts=starts)
        values, draws = value_targets(plies, 0, lambda_of(plan_game(CHESS, config, 0), config), discount=1)
        assert (values[0], draws[0]) == pytest.approx((0.8 * (1 - kept), kept), abs=1e-6)


async def test_a_branch_of_an_ending_is_an_ending_and_is_never_resigned():
    ending = await play_one(CHESS, max_plies=4, starts="ending 1")
    plans = [plan_game(CHESS, Config(starts="fork 1", decided_value=0.5), number, ending) for number in range(10)]
    assert all(plan.is_ending and not plan.may_resign for plan in plans)


@pytest.mark.parametrize(("first_game", "share"), [(0, 0), (50_000, 0.25), (900_000, 0.5), (NUMBERS_PER_RANK, 0)])
def test_other_starts_come_in_as_the_run_grows(first_game, share):
    config = Config(starts="ending 0.5", starts_ramp_games=100_000)
    endings = [plan_game(CHESS, config, first_game + number).is_ending for number in range(400)]
    assert np.mean(endings) == pytest.approx(share, abs=0.06)


@pytest.mark.parametrize("kind", ["fork", "surprise", "ending", "shuffled"])
async def test_a_game_from_another_start_is_a_legal_game_from_there(kind):
    first = await play_one(CHESS, max_plies=20)
    record = await play_one(CHESS, 1, first, max_plies=6, starts=f"{kind} 1")
    position, states = Position.start(CHESS, record.start), []
    for action in record.actions:
        states.append(position.state)
        position = position.play(action)
    assert np.array_equal(states[-record.examples.size :], record.examples.states)
    unsearched = record.actions[: -record.examples.size]
    if kind == "surprise":
        assert unsearched == first.actions[: first.surprise]
    elif kind == "fork":
        assert unsearched[:-1] == first.actions[: len(unsearched) - 1]
        assert unsearched[-1] != first.examples.actions[len(unsearched) - 1, 0]
    else:
        assert not unsearched and not np.array_equal(record.start, CHESS.initial_state())


@pytest.mark.parametrize(
    ("starts", "message"), [("ending 0.1", "it has fork, surprise"), ("fork 2", "at most 1"), ("fork", "as in")]
)
def test_starts_that_cannot_be_had_are_refused(starts, message):
    with pytest.raises(azasync.AzasyncError, match=message):
        azasync.train("connect4", games=1, settings={"starts": starts})
