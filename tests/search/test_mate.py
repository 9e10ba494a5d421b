"""The distances of proofs, against a brute-force search that shares no code with the mate search."""

import itertools
from functools import partial

import numpy as np
import pytest
from othello import Othello

from azasync import Position
from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.players.player import NetPlayer, SimplePlayer
from azasync.baselines.chess_alpha_beta import alpha_beta_move
from azasync.baselines.moves import random_move
from azasync.batch import LOSS, NO_ACTION, ONGOING, WIN
from azasync.engine.searcher import TreeSearcher
from azasync.inference.queue import InferenceQueue
from azasync.search.lookahead import Lookahead, Rules
from azasync.search.settings import settings_for_play
from tests.helpers import CHESS, CONNECT4, Uniform, frozen_net

ALPHA_BETA = SimplePlayer("alpha-beta", partial(alpha_beta_move, 2))
RANDOM = SimplePlayer("random", random_move)


def children(game, state, actions):
    """The state, the outcome and the legal actions after each action."""
    wave = np.empty((len(actions), 1 + len(state)), np.int64)
    wave[:, 0], wave[:, 1:] = actions, state
    batch = game.step(wave)
    rows = batch.rows[["outcome", "first_move", "move_count"]].tolist()
    return [
        (batch.states[i], outcome, batch.moves[first : first + count]) for i, (outcome, first, count) in enumerate(rows)
    ]


def is_won(game, state, outcome, actions, moves):
    """Whether the mover wins within `moves` of its own."""
    if outcome != ONGOING:
        return outcome == WIN
    after = children(game, state, actions)
    if moves == 1:
        return any(outcome == LOSS for _, outcome, _ in after)
    return any(is_lost(game, *child, moves - 1) for child in sorted(after, key=lambda child: len(child[2])))


def is_lost(game, state, outcome, actions, moves):
    """Whether the mover loses within `moves` of the opponent's."""
    if outcome != ONGOING:
        return outcome == LOSS
    return all(is_won(game, *children(game, state, [action])[0], moves) for action in actions)


def distance(test, position):
    """The fewest moves, up to three, for which `test` holds."""
    (node,) = children(position.game, position.state, [NO_ACTION])
    return next((moves for moves in (1, 2, 3) if test(position.game, *node, moves)), None)


async def lost_positions(first, second, distances):
    """A position for each of the `distances` to mate, from the last moves of seeded games."""
    wanted, found = list(distances), []
    seeds = itertools.count()
    while wanted:
        seed, games = next(seeds), min(len(wanted), 16)
        match = Match(first, second, random_openings(CHESS, games, seed), games, seed)
        await match.play()
        for game in sorted(match.finished, key=lambda game: game.number):
            losers_turns = game.end.history()[-3:-8:-2] if game.result and wanted else []
            for turn in losers_turns:
                position = Position.start(CHESS, turn.state, turn.mover)  # Without a history, nothing repeats.
                if not (moves := distance(is_lost, position)):
                    break
                if moves in wanted:
                    wanted.remove(moves)
                    found.append((position, moves))
    return found


async def assert_longest_defences(positions, evaluator, settings):
    wrong = []
    async with InferenceQueue(CHESS, evaluator) as queue:
        searcher = TreeSearcher.sized_for(100_000, queue, settings)
        for position, moves in positions:
            best = (await searcher.analyse(position, 100_000)).best
            if best.mate != -moves or distance(is_won, position.play(best.action)) != moves:
                wrong.append((CHESS.position_name(position), moves, best.mate))
    assert not wrong
    print(f"{len(positions)} positions, with up to {max(len(each.legal_actions) for each, _ in positions)} defences")


async def test_a_lost_position_gets_its_longest_defence_even_without_a_net():
    positions = await lost_positions(ALPHA_BETA, RANDOM, [1, 2, 2, 3, 3])
    await assert_longest_defences(positions, Uniform(), settings_for_play({}))


@pytest.mark.slow
async def test_two_hundred_lost_positions_get_their_longest_defence():
    net = frozen_net(CHESS)
    distances = [1, 2, 2, 3, 3] * 20
    positions = await lost_positions(ALPHA_BETA, RANDOM, distances)
    positions += await lost_positions(NetPlayer(net, 100), NetPlayer(net, 30), distances)
    await assert_longest_defences(positions, net.evaluator(), net.play_settings)


async def test_a_lost_position_is_not_searched_further_once_the_time_is_up():
    net, position = frozen_net(CHESS), CHESS.parse_position("1K6/2B5/2q5/5k2/8/8/8/8 w")
    async with InferenceQueue(CHESS, net.evaluator()) as queue:
        searcher = TreeSearcher.sized_for(300_000, queue, net.play_settings)
        await searcher.set_position(position)
        await searcher.search(300_000, lambda: not searcher.tree.proof)
        proven = searcher.report()
        await searcher.think(lambda: False)
    assert proven.best.mate <= -4
    assert searcher.report() == proven


async def test_every_announced_mate_is_real_and_exact_in_each_line():
    rng = np.random.default_rng(0)
    seen = set()
    async with InferenceQueue(CONNECT4, Uniform()) as queue:
        searcher = TreeSearcher.sized_for(5_000, queue, settings_for_play({}))
        for _ in range(25):
            position = Position.start(CONNECT4).play_randomly(30, rng)
            await searcher.set_position(position)
            await searcher.search(5_000, lines=3)
            for move in searcher.report(3).moves:
                after = position.play(move.action)
                if searcher.tree.proof and move.mate and abs(move.mate) <= 3:
                    seen.add(move.mate)
                    if move.mate < 0:
                        assert distance(is_won, after) == -move.mate
                    else:
                        assert (0 if after.result else distance(is_lost, after)) == move.mate - 1
    assert {1, 2, -1} <= seen


@pytest.mark.parametrize(("game", "plies"), [(CONNECT4, 20), (Othello(), 30)], ids=["connect4", "othello"])
async def test_the_lookahead_equals_brute_force(game, plies):
    async def spend(simulations):
        pass

    rng = np.random.default_rng(0)
    lookahead = Lookahead(Rules(game.step, 1), spend)
    wins = 0
    for _ in range(20):
        position = Position.start(game).play_randomly(plies, rng)
        expected = [is_lost(game, *child, 1) for child in children(game, position.state, position.legal_actions)]
        assert (await lookahead.winning_moves(position.state, np.array(position.legal_actions), 3)).tolist() == expected
        wins += sum(expected)
    assert wins > 3
