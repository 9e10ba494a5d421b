import asyncio
import os
from types import SimpleNamespace

import numpy as np
import pytest

from azasync import AzasyncError, Position, Score
from azasync.arena import match as match_module
from azasync.arena.match import Match
from azasync.arena.players.player import SimplePlayer, Turn
from azasync.arena.players.timed import TimedNetPlayer
from azasync.arena.setup import set_up_match
from azasync.engine.clock import TimeControl, TimeManager, seconds_for_move
from azasync.support.machine import usable_cores
from tests.helpers import CONNECT4, processes, random_net


def children():
    """This process's. It asks twice, which leaves out the `ps` that answers."""
    return {pid for pid, parent in set(processes("-A")) & set(processes("-A")) if parent == os.getpid()}


def seconds_taken(time_manager):
    return next(elapsed for elapsed in np.arange(0, 9, 0.001) if not time_manager.has_time(elapsed))


@pytest.mark.parametrize(
    ("text", "expected"), [("10+0.1", (10, 0.1)), ("60", (60, 0)), (" 1.5 s + .05 s", (1.5, 0.05)), ("3+0", (3, 0))]
)
def test_a_clock_is_read_as_people_write_it(text, expected):
    assert TimeControl.parse(text) == TimeControl(*expected)


@pytest.mark.parametrize("text", ["", "0+1", "-1", "nan", "1+", "1:00", "10+0,1", "9" * 400])
def test_a_bad_clock_is_refused(text):
    with pytest.raises(AzasyncError, match="SECONDS"):
        TimeControl.parse(text)


@pytest.mark.parametrize(
    ("time_manager", "seconds"),
    [
        (TimeManager(1, 60, lambda: 1.0), 0.35),
        (TimeManager(1, 60, lambda: 0.5), 1.15),
        (TimeManager(1, 60, lambda: 0.0), 2.3),
        (TimeManager(1, 1.5, lambda: 0.0), 1.5),
        (TimeManager.fixed(1), 1),
    ],
    ids=["obvious", "usual", "unsettled", "short of time", "fixed"],
)
def test_a_move_takes_longer_the_less_its_search_agrees(time_manager, seconds):
    assert seconds - 1e-9 <= seconds_taken(time_manager) < seconds + 0.13


def test_a_long_unsettled_ending_leaves_half_a_second_on_the_clock():
    clock, increment = 10.0, 0.1
    for _ in range(200):
        clock -= seconds_taken(TimeManager.on_clock(seconds_for_move(clock, increment), clock, lambda: 0.0))
        assert clock > 0.5
        clock += increment
    assert clock < 1


async def test_each_side_pays_for_its_own_moves_and_loses_when_it_cannot(monkeypatch):
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(match_module, "time", SimpleNamespace(monotonic=lambda: now.seconds))

    def taking(seconds):
        async def move(position, rng):
            now.seconds += seconds
            return position.legal_actions[0]

        return SimplePlayer("steady", move, max_concurrent_games=1)

    # The slow side has 10, 7.5, 5 and 2.5 s before its moves, and the fourth takes too long.
    match = Match(taking(3.5), taking(1), [Position.start(CONNECT4)], 2, clock=TimeControl(10, 1))
    assert await match.play() == Score(0, 0, 2)
    assert [(game.ended_on_time, len(game.end.history()) - 1) for game in match.finished] == [(True, 6), (True, 7)]


async def test_two_nets_play_on_a_clock_in_processes_that_then_end():
    match = set_up_match(random_net(CONNECT4), random_net(CONNECT4, seed=1), games=1, clock="3")
    assert match.first.max_concurrent_games == usable_cores()
    before, seen = children(), []
    await match.play(lambda game: seen.append(children()))
    (game,) = match.finished
    assert game.end.result is not None and not game.ended_on_time
    assert len(seen[0] - before) == 2 and children() == before


async def test_a_timed_net_finds_a_win_in_each_new_game_and_its_death_is_an_error():
    def turn(moves, number):
        return Turn(CONNECT4.parse_position(moves), np.random.default_rng(0), number, (30.0, 30.0))

    before = children()
    async with TimedNetPlayer(random_net(CONNECT4), TimeControl(30)) as player, player.open_mover() as move:
        assert (await move(turn("121212", 0)), await move(turn("767676", 1))) == (0, 6)
        (pid,) = children() - before
        os.kill(pid, 9)
        with pytest.raises(AzasyncError, match="died"):
            await asyncio.wait_for(move(turn("44", 2)), 20)
