"""The arguments of a game's constructor are kept with its nets and checkpoints."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import azasync
from azasync import AzasyncError, Position
from azasync.games.own.arguments import Arguments
from azasync.support.storage import read_arrays, write_arrays
from tests.helpers import QUICK, random_net
from tests.nim import Nim
from tests.runs.faulty import Misere

NET = Path("net.safetensors")


@pytest.mark.parametrize("name", [None, "tests.runs.faulty:Misere"])
def test_a_net_comes_back_with_the_same_game(name, cli):
    random_net(Misere(False, "a", 2.5, note=[np.int64(1), {"b": None}], size=3)).save(NET)
    game = azasync.load_net(NET, name).game
    assert (game.last_wins, game.given) == (False, (("a", 2.5), [1, {"b": None}], {"size": 3}))
    assert cli("analyse", "1", "--checkpoint", NET, *(["--game", name] if name else [])).status == 0


def test_the_same_class_with_other_arguments_is_refused_by_name():
    net = azasync.train(Misere(last_wins=False), run="run", games=2, settings=QUICK)
    attempts = [
        lambda: azasync.train(Misere(), run="run", games=2, settings=QUICK),
        lambda: azasync.load_net("run", Misere(True)),
        lambda: azasync.search_position(Position.start(Misere()), net),
        lambda: azasync.play_match(random_net(Misere()), net),
    ]
    for attempt in attempts:
        with pytest.raises(AzasyncError, match="Misere with last_wins=False, not last_wins=True"):
            attempt()
    assert azasync.train(Misere(False, note=None), run="run", games=2, settings=QUICK).provenance.games == 4


@pytest.mark.parametrize("note", [print, (1, 2), {1: 2}, float("nan"), np.zeros(2), "x" * 200_000], ids=type)
def test_an_argument_that_cannot_be_kept_needs_the_game_itself(note):
    random_net(game := Misere(note=note)).save(NET)
    with pytest.raises(AzasyncError, match=r"cannot keep the argument note .* give the game itself"):
        azasync.load_net(NET)
    assert azasync.load_net(NET, game).game is game
    with pytest.raises(AzasyncError, match="not note=None"):
        azasync.load_net(NET, Misere())


def test_a_file_that_names_no_arguments_opens_as_it_did_and_says_so(caplog):
    random_net(Misere(False)).save(NET)
    header, weights = read_arrays(NET, "net")
    del header["game_arguments"]
    write_arrays(NET, "net", header, weights)
    assert not azasync.load_net(NET, Misere(False)).game.last_wins and not caplog.text
    assert azasync.load_net(NET).game.last_wins and "gets its defaults" in caplog.text


def test_a_class_may_gain_or_lose_a_parameter():
    @dataclass
    class Later(Nim):
        kept: int = 1
        gained: int = 2

    stored = Arguments({"kept": 1, "lost": 5}, {})
    differences = [stored.difference(Arguments.of_call(Later, given, {}), Later) for given in [(), (1, 3)]]
    assert differences == [None, "gained=2, not gained=3"]


class Named(Nim):
    name = "sticks"

    def __init__(self, rule):
        self.value = rule if isinstance(rule, int) else rule()


def test_a_game_with_a_name_of_its_own_and_a_required_argument_comes_back():
    random_net(pickle.loads(pickle.dumps(Named(7)))).save(NET)
    assert azasync.load_net(NET).game.value == 7


def test_keeping_the_arguments_leaves_a_game_as_it_was():
    assert pickle.loads(pickle.dumps(Named(lambda: 3))).value == 3
    with pytest.raises(TypeError, match="takes no arguments"):
        Nim(3)
