"""A game's arguments in its name."""

from pathlib import Path

import pytest

from azasync import AzasyncError, load_game, load_net
from azasync.games.registry import arguments_of, name_with_arguments
from tests.helpers import random_net
from tests.runs.faulty import Misere

MISERE = "tests.runs.faulty:Misere"


@pytest.mark.parametrize(
    ("arguments", "game"),
    [
        ("()", Misere()),
        (" ( last_wins = false ) ", Misere(False)),
        (
            "(False, 'a (b', -2.5, note=[1, {'b': None}], size=3)",
            Misere(False, "a (b", -2.5, note=[1, {"b": None}], size=3),
        ),
        ("(note=word)", Misere(note="word")),
        ("(note=(1, 2))", Misere(note=(1, 2))),
    ],
)
def test_a_name_gives_arguments_and_comes_back(arguments, game):
    assert load_game(MISERE + arguments).given == game.given
    assert arguments_of(load_game(name_with_arguments(game))) == arguments_of(game)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hex:Hex(size=", "cannot read the arguments"),
        ("hex:Hex(size=3, size=4)", "cannot read the arguments"),
        ("hex:Hex(**{'size': 3})", "cannot read the arguments"),
        ("hex:Hex(3)(4)", "cannot read the arguments"),
        ("hex:Hex(open('made', 'w'))", "cannot read the arguments"),
        ("hex:Hex(side=3)", "unexpected keyword argument 'side'"),
        ("hex:Hex(size=99)", "the size is from 2 to 19"),
        ("connect4(8)", "too many positional arguments"),
        ("hex:Hex(" + "1" * 200_000, "at most 131,072 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_arguments_are_refused_and_nothing_is_run(name, message):
    with pytest.raises(AzasyncError, match=message):
        load_game(name)
    assert not Path("made").exists()


def test_a_name_with_arguments_must_fit_the_net_and_can_give_what_its_file_cannot_keep():
    random_net(Misere(note=(1, 2))).save("net.safetensors")
    assert load_net("net.safetensors", f"{MISERE}(note=(1, 2))").game.given[1] == (1, 2)
    with pytest.raises(AzasyncError, match=r"note=\(1, 2\), not note=3"):
        load_net("net.safetensors", f"{MISERE}(note=3)")
