"""The public functions refuse an argument of the wrong type by name, and take numpy's numbers and paths."""

import inspect
from pathlib import Path

import numpy as np
import pytest

import azasync
from azasync import AzasyncError, Position
from tests.helpers import QUICK, TICTACTOE, arbitrary, random_net
from tests.small_games import Harvest

NET, START = random_net(TICTACTOE), Position.start(TICTACTOE)
#: For each public function, a call that is right.
PUZZLE = random_net(Harvest())
CALLS = {
    "train": {"game": "tictactoe", "games": 1, "settings": QUICK},
    "load_net": {"checkpoint": "bundled", "game": "tictactoe"},
    "load_replay": {"run": "run"},
    "load_game": {"name": "tictactoe"},
    "check_game": {"game": TICTACTOE},
    "search_position": {"position": START, "net": NET},
    "textbook_search": {"game": TICTACTOE, "state": START.state, "eval_fn": arbitrary(TICTACTOE), "simulations": 2},
    "play_match": {"net": NET, "opponent": "random", "games": 2, "simulations": 2},
    "square_symmetries": {"side": 3, "num_actions": 9},
    "experiment": {"design": {"game": "tictactoe", "games": 1, "arms": {"a": {}}}},
    "onnx_inputs": {"net": NET, "positions": [START]},
    "evaluate_positions": {"net": NET, "positions": [START]},
    "search_positions": {"net": NET, "positions": [START]},
    "new_net": {"game": "tictactoe"},
    "self_play": {"net": NET, "games": 1},
    "solve": {"position": azasync.Position.start(PUZZLE.game), "net": PUZZLE},
}
#: The first two are for compiled rules, and the last passes its arguments on to `train`.
UNCHECKED = ("local_array", "uniform", "train_async")
FUNCTIONS = [name for name in azasync.__all__ if name.islower() and name not in UNCHECKED]


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("wrong", [object(), [1], b"x", type(TICTACTOE)], ids=["object", "list", "bytes", "class"])
def test_any_argument_of_a_type_that_makes_no_sense_is_refused(name, wrong):
    function = getattr(azasync, name)
    for parameter in inspect.signature(function).parameters:
        with pytest.raises(AzasyncError):
            function(**{**CALLS[name], parameter: wrong})
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("name", "parameter", "wrong"),
    [
        ("search_position", "position", "startpos"),
        ("search_position", "net", "bundled"),
        ("search_position", "simulations", 1e3),
        ("search_position", "simulations", "100"),
        ("textbook_search", "simulations", 1e3),
        ("textbook_search", "state", START),
        ("play_match", "net", "bundled"),
        ("play_match", "games", 2.0),
        ("play_match", "seed", -1),
        ("play_match", "depth", 2.5),
        ("train", "minutes", "5"),
        ("train", "fresh", "no"),
        ("train", "settings", "seed=1"),
        ("train", "settings", {1: 2}),
        ("train", "run", "a\0b"),
        ("check_game", "game", "chess"),
    ],
)
def test_a_likely_mistake_is_refused_by_its_name(name, parameter, wrong):
    with pytest.raises(AzasyncError, match=parameter):
        getattr(azasync, name)(**{**CALLS[name], parameter: wrong})


@pytest.mark.parametrize("answer", [None, ([1] * 9,), ([1] * 9, "good"), ("priors", 0), ([1] * 8, 0), ([1] * 9, 2)])
def test_a_function_that_returns_something_else_is_told_what_to_return(answer):
    with pytest.raises(AzasyncError, match="eval_fn must return 9 priors"):
        azasync.search_position(START, lambda _: answer)


def test_an_error_in_a_users_function_stays_what_it_is():
    with pytest.raises(ZeroDivisionError):
        azasync.search_position(START, lambda _: 1 / 0)


@pytest.mark.parametrize(
    "method", [NET.save, TICTACTOE.parse_position, lambda it: TICTACTOE.parse_action(START.state, it)]
)
def test_a_public_method_refuses_a_number_for_text(method):
    with pytest.raises(AzasyncError, match="must be text"):
        method(5)


def test_numpy_numbers_and_paths_are_taken():
    two = np.int64(2)
    Path("mine.toml").write_text('base = "fast"')
    settings = {**QUICK, "seed": two, "checkpoint_dir": Path("big")}
    for games in (two, 2.0):
        azasync.train("tictactoe", games=games, config=Path("mine.toml"), settings=settings, run=Path("run"))
    net = azasync.load_net(Path("run"))
    assert net.provenance.games == 4
    assert azasync.search_position(START, net, np.int32(5)).simulations == 5
    assert azasync.play_match(net, Path("run"), games=two, simulations=two, seed=two).games == 2
    assert len(azasync.square_symmetries(two, two * two)) == 7
