import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import azasync
from azasync import AzasyncError, Position, check_game
from azasync.games.features import plain_features
from tests.helpers import QUICK, TICTACTOE
from tests.plain_tictactoe import TicTacToe as PlainTicTacToe
from tests.small_games import FastHarvest

NIM = """
import numpy as np
from azasync import ONGOING, FastGame

MOST = 3

def most_to_take(sticks):
    return min(sticks, MOST)

class Nim(FastGame):
    num_actions = 3
    plane_shape = (1, 1, 11)

    def initial_state(self):
        return np.array([10])

    @staticmethod
    def list_actions(state, actions):
        for action in range(most_to_take(state[0])):
            actions[action] = action
        return most_to_take(state[0])

    @staticmethod
    def play(state, action):
        state[0] -= action + 1

    @staticmethod
    def outcome(state):
        return ONGOING if state[0] else -1

    @staticmethod
    def mark_planes(state, planes):
        planes[0, 0, state[0]] = 1
"""


def nim_with(old="", new=""):
    Path("fast_nim.py").write_text(NIM.replace(old, new))
    spec = importlib.util.spec_from_file_location("fast_nim", "fast_nim.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.Nim()


def test_compiled_tictactoe_is_the_plain_one():
    plain, rng = PlainTicTacToe(), np.random.default_rng(0)
    for _ in range(50):
        for position in Position.start(TICTACTOE).play_randomly(9, rng).history():
            assert position.legal_actions == plain.legal_actions(position.state)
            assert np.array_equal(TICTACTOE.encode(position.state), plain.encode(position.state))
            for action in position.legal_actions:
                assert position.play(action).result == plain.terminal_value(plain.apply(position.state, action))


def test_its_features_are_those_of_its_planes():
    history = Position.start(TICTACTOE).play_randomly(6, np.random.default_rng(0)).history()
    batch = TICTACTOE.describe(np.array([position.state for position in history]))
    starts, active, moves = TICTACTOE.feature_sets["planes"].extract(batch)
    expected = plain_features(TICTACTOE.planes(batch.states), batch.moves, 9)
    assert all(map(np.array_equal, (starts, active[: starts[-1]], moves), expected))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("planes[0, 0, state[0]]", "planes[0, 0, 12 - state[0]]", r"IndexError.*fast_nim.py, line 33"),
        ("min(sticks, MOST)", "min(sticks, MOST.bit_length())", r"cannot be compiled \(.*fast_nim.py, line 8\)"),
        ("state[0] -= action + 1", "state[0] -= np.zeros(2).size", r"line 25\): it makes an array"),
        ("else -1", "else -3", "outcome must return"),
        ("actions[action] = action", "actions[action] = action + 1", "from 0 to num_actions"),
        ("@staticmethod\n    def play(", "def play(self, ", "play must be a @staticmethod"),
        ("    plane_shape = (1, 1, 11)\n", "", "plane_shape must be"),
        ("else -1", "else -0.5", "outcome must return ONGOING, -1, 0 or 1, not -0.5"),
        ("        return most_to_take(state[0])\n", "", "list_actions returns nothing"),
        (
            "state[0] -= action + 1",
            "while state[0] > 0:\n            state[0] += action // 3",
            "Nim.play has not returned",
        ),
        ("state[0] -= action + 1", "state[0] -= 1 + action // (state[0] - 5) * 0", "Nim.play raised.*divide by zero"),
    ],
    ids=[
        "index",
        "not compilable",
        "allocates",
        "outcome",
        "action",
        "method",
        "no shape",
        "fraction",
        "no return",
        "endless",
        "zero",
    ],
)
def test_a_mistake_is_one_line_and_no_crash(old, new, message):
    with pytest.raises(AzasyncError, match=message) as error:
        check_game(nim_with(old, new))
    assert "\n" not in str(error.value)


def test_an_edit_to_a_constant_is_seen_by_the_next_process():
    script = "import azasync; print(len(azasync.Position.start(azasync.load_game('fast_nim:Nim')).legal_actions))"
    for most in "32":
        nim_with("MOST = 3", f"MOST = {most}")
        assert subprocess.check_output([sys.executable, "-B", "-c", script], text=True).strip() == most


def test_a_state_from_outside_cannot_crash_the_rules():
    with pytest.raises(AzasyncError, match="cannot take this state"):
        Position.start(nim_with(), np.array([10**9]))


def test_breakthrough_trains_on_several_workers_and_plays(cli):
    net = azasync.train("breakthrough:Breakthrough", games=4, settings={**QUICK, "num_workers": 2})
    assert net.provenance.games == 4
    assert (
        "azasync plays"
        in cli("play", "--checkpoint", "runs/breakthrough", "--simulations", 2, stdin="a2a3\nquit\n").out
    )


def test_go_agrees_with_openspiel():
    pyspiel = pytest.importorskip("pyspiel")
    ours, theirs, rng = azasync.load_game("go:Go"), pyspiel.load_game("go(board_size=9)"), np.random.default_rng(0)
    results = []
    for _ in range(300):
        position, twin = Position.start(ours), theirs.new_initial_state()
        while not twin.is_terminal():
            assert position.legal_actions == twin.legal_actions()
            action = position.legal_actions[int(rng.random() * len(position.legal_actions))]
            position = position.play(action)
            twin.apply_action(action)
        result = twin.returns()[position.mover]
        assert result in (position.result, 0)  # OpenSpiel's draw, when a board recurs.
        results.append(result)
    assert results.count(0) < 10 and min(results.count(1), results.count(-1)) > 60


RARE = """
import numpy as np
from azasync import ONGOING, FastGame

class Rare(FastGame):
    num_actions = 3
    plane_shape = (2, 4, 4)

    def initial_state(self):
        return np.array([12, 0])

    @staticmethod
    def list_actions(state, actions):
        for action in range(3):
            actions[action] = action
        return 3

    @staticmethod
    def play(state, action):
        state[0] -= 1
        state[1] = state[1] + 1 if action == 0 else 0

    @staticmethod
    def outcome(state):
        return -1 if state[0] == 0 else ONGOING

    @staticmethod
    def mark_planes(state, planes):
        planes[1 + state[1] // 7, 0, 0] = 1
"""


@pytest.mark.parametrize("path", ["coroutines", "resident"])
def test_an_index_that_is_wrong_only_in_rare_positions_is_named_in_training(path, monkeypatch, tmp_path):
    Path("rare_index.py").write_text(RARE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("azasync.games.own.conformance.CHECKED_GAMES", 1)
    game = azasync.load_game("rare_index:Rare")
    settings = {"num_workers": 1, "num_simulations": 8, "self_play": path, "device": "cpu"}
    with pytest.raises(AzasyncError, match=r"Rare.mark_planes raised IndexError.*rare_index.py, line 29"):
        azasync.train(game, games=5000, settings=settings)


@pytest.mark.parametrize(
    "versions",
    [
        [
            f"from collections import namedtuple\nR = namedtuple('R', '{fields}')(3, 2)"
            for fields in ("most b", "b most")
        ],
        [f"import enum\nR = enum.IntEnum('R', {{'most': {most}}})" for most in (3, 2)],
    ],
    ids=["named tuple", "enum"],
)
def test_an_edit_to_named_constants_is_seen_by_the_next_process(versions):
    script = "import azasync; print(len(azasync.Position.start(azasync.load_game('fast_nim:Nim')).legal_actions))"
    for most, constants in zip("32", versions, strict=True):
        Path("fast_nim.py").write_text(NIM.replace("MOST = 3", constants).replace("sticks, MOST", "sticks, R.most + 0"))
        assert subprocess.check_output([sys.executable, "-B", "-c", script], text=True).strip() == most


def test_a_new_batch_has_no_logits_but_those_of_chance_whatever_its_memory_held(monkeypatch):
    game = FastHarvest()
    start = game.initial_state()
    states = np.array([start, game.apply(start, 0)])
    game.describe(states)  # The compiler must see numpy as it is.
    monkeypatch.setattr(np, "empty", lambda shape, dtype: np.full(shape, 77, dtype))
    batch = game.describe(states)
    assert batch.logits[:2].tolist() == [0, 0]
    assert np.exp(batch.logits[2:]).sum() == pytest.approx(1)
