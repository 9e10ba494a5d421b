from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from azasync import load_net, search_position
from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.players.player import Turn
from azasync.engine.analysis import Analysis, MoveAnalysis
from azasync.errors import ConfigError
from azasync.levels.human_game import HumanGame
from azasync.levels.level import Level, is_rated, level_named, rating_of
from azasync.levels.ratings import HIGHEST_ELO, LOWEST_ELO, RATINGS
from bin.bench.engine.level_player import LevelPlayer
from tests.helpers import CHESS, RESNET, TICTACTOE, random_net

NET = load_net("bundled", "chess")
MIDDLE_GAME = CHESS.parse_position("r3k3/pp3ppp/8/3N4/8/8/PP3PPP/6K1 w")


def test_the_ratings_were_measured_with_the_bundled_net():
    assert is_rated(NET), "run: python bin/rate_levels.py"
    assert not is_rated(random_net(CHESS))


def test_a_higher_rating_never_gets_a_weaker_search():
    levels = [level_named(str(elo), NET) for elo in range(LOWEST_ELO, HIGHEST_ELO + 1, 10)]
    assert all(
        low.simulations <= high.simulations and low.strictness <= high.strictness for low, high in pairwise(levels)
    )
    assert (levels[0].simulations, levels[-1]) == (1, Level(20_000, settings=RATINGS.search, is_rung=True))


@pytest.mark.parametrize(("number", "name"), list(enumerate(["beginner", "casual", "club", "strong", "best"], 1)))
def test_the_released_names_and_numbers_still_mean_levels(number, name):
    (rated,) = (level for level in RATINGS.levels if level.name == name)
    level = replace(Level.of_effort(rated.effort), settings=RATINGS.search)
    assert level_named(str(number), NET) == level_named(name.title(), NET) == level


@pytest.mark.parametrize(("asked", "nearest"), [("500", "beginner"), ("3000", "best")])
def test_a_rating_beyond_the_levels_gets_the_nearest(asked, nearest):
    assert rating_of(asked) == rating_of(nearest)
    assert level_named(asked, NET) == level_named(nearest, NET)


@pytest.mark.parametrize("name", ["0", "6", "499", "3001", "-5", "hard", "9" * 5000], ids=lambda name: name[:5])
def test_an_unknown_level_is_told_the_choices(name):
    with pytest.raises(ConfigError, match=r"use beginner, .* 500 to 3000"):
        level_named(name, NET)


def test_a_slow_net_searches_no_more_than_it_can_afford():
    net = random_net(TICTACTOE, RESNET)
    assert [level_named(name, net).simulations for name in ("beginner", "expert", "best")] == [1, 200, 200]


@pytest.mark.parametrize(
    ("priors", "played"),
    [([0.5, 0.3, 0.16, 0.04], {0, 1, 2}), ([0.95, 0.03, 0.02], {0}), ([0.125] * 8, {0, 1, 2, 3, 4})],
)
def test_a_weak_level_plays_only_moves_that_look_natural(priors, played):
    moves = [MoveAnalysis(action, prior, 0, None, None, [action]) for action, prior in enumerate(priors)]
    rng = np.random.default_rng(0)
    assert {Level(1, 0.1).pick(MIDDLE_GAME, Analysis(moves, 0, 0, 1), rng) for _ in range(100)} == played


async def test_even_a_novice_takes_a_free_queen():
    position = CHESS.parse_position("startpos moves e4 e5 Nf3 Qh4")
    for _ in range(10):
        human_game = HumanGame(NET, level_named("novice", NET), position, human=1)
        await human_game.reply()
        assert position.names([human_game.position.last_action]) == ["f3h4"]


async def test_a_level_beats_one_far_below_it():
    casual, beginner = (LevelPlayer(NET, level_named(name, NET)) for name in ("casual", "beginner"))
    score = await Match(casual, beginner, random_openings(CHESS, 6, 0), 12).play()
    assert score.score >= 0.75


async def test_a_rated_level_searches_as_it_did_when_it_was_rated(monkeypatch):
    older = NET.play_settings.model_copy(update={"c_puct": 3.0, "policy_temperature": 1.0})
    monkeypatch.setattr("azasync.levels.level.RATINGS", RATINGS.model_copy(update={"search": older}))
    position = CHESS.parse_position("r1bqkb1r/1ppp1ppp/p1n2n2/4p3/B3P3/5N2/PPPP1PPP/RNBQK2R w KQkq")
    level = level_named("strong", NET)
    as_rated = search_position(position, replace(NET, own_settings=older), simulations=level.simulations)
    assert as_rated != search_position(position, NET, simulations=level.simulations)
    assert await HumanGame(NET, level, position, human=1).reply() == as_rated
    assert LevelPlayer(NET, level).net.play_settings == older


def slow_unless_among(*quick):
    return [pytest.param(level.name, marks=() if level.name in quick else pytest.mark.slow) for level in RATINGS.levels]


@pytest.mark.parametrize("name", slow_unless_among("beginner", "casual", "club"))
async def test_a_level_against_itself_never_repeats_a_game(name):
    games, rng = set(), np.random.default_rng(0)
    async with LevelPlayer(NET, level_named(name, NET)) as player, player.open_mover() as move:
        for _ in range(20):
            position = CHESS.parse_position("")
            while len(position.history()) <= 20 and position.result is None:
                position = position.play(await move(Turn(position, rng)))
            games.add(tuple(each.last_action for each in position.history()[1:]))
    assert len(games) == 20 and len({game[0] for game in games}) >= 3


@pytest.mark.parametrize("fen", ["7k/5Q2/8/4K3/8/8/8/8 w", "8/8/8/3k4/8/8/8/R3K3 w", "8/8/8/3k4/8/8/8/Q3K3 w"])
async def test_from_1100_up_a_lone_king_is_mated(fen):
    human_game = HumanGame(NET, level_named("1100", NET), CHESS.parse_position(fen), human=1)
    while human_game.result is None:
        await human_game.reply() if human_game.is_nets_turn else human_game.play(
            (await human_game.analyse(200)).best.action
        )
    assert human_game.position.ending == "checkmate"


@pytest.mark.parametrize(("effort", "searches"), [(-3, [1]), (-2, [1, 4_000]), (1, [2, 4_000]), (12, [4_096])])
async def test_all_but_the_weakest_levels_search_long_against_a_lone_king(effort, searches):
    level, position = Level.of_effort(effort), CHESS.parse_position("8/8/8/3k4/8/8/8/R3K3 w")
    human_game, asked = HumanGame(NET, level, position, human=1), []

    async def search(simulations):
        asked.append(simulations)
        return await human_game.analyse(simulations)

    await level.choose(position, search, np.random.default_rng(0))
    assert asked == searches
