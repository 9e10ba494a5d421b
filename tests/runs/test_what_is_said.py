"""What a run says of itself: to its user, to the page, and in a net that is shared."""

import asyncio
from pathlib import Path

import pytest

import azasync
from azasync.presets import Recipe
from azasync.runs.budget import Budget
from azasync.runs.session import Request, train_run
from azasync.runs.store.state import read_state
from azasync.support import machine
from azasync.support.text import without_folders
from tests.helpers import QUICK, TICTACTOE

ENDLESS = """
import numpy as np, azasync
class Shoe(azasync.Game):
    "Who cannot slide a man to the empty point loses. Good play goes on for ever."
    num_actions = 5
    NEXT = {0: (1, 2, 3), 1: (0, 2, 4), 2: (0, 1, 3, 4), 3: (0, 2), 4: (1, 2)}
    def __init__(self, name_of_board="a"): pass
    def initial_state(self): return np.array([1, 1, 0, -1, -1])
    def legal_actions(self, s): return [a for a in self.NEXT[int(np.flatnonzero(s == 0)[0])] if s[a] == 1]
    def apply(self, s, a):
        after = s + (s == 0)
        after[a] = 0
        return -after
    def terminal_value(self, s): return None if self.legal_actions(s) else -1
    def encode(self, s): return np.stack([s == 1, s == -1]).reshape(2, 1, 5)
"""


@pytest.mark.parametrize(
    ("budget", "words"),
    [
        (["--games", 4, "--set", "max_plies=20"], "4 of 4 games did not end"),
        (["--minutes", 0.005], "no game has ended"),
    ],
)
def test_games_that_never_end_are_explained_and_advice_keeps_their_arguments(cli, monkeypatch, budget, words):
    Path("shoe.py").write_text(ENDLESS)
    monkeypatch.syspath_prepend(".")
    game = "shoe:Shoe(name_of_board='b')"
    _, _, err = cli("train", game, "--workers", 1, "--set", "random_plies=0", *budget)
    assert words in err and "reversible_plies" in err and "max_plies" in err
    assert "name_of_board" in err.partition("To train it on")[2]
    assert "name_of_board" in cli("eval", "--game", game, "--checkpoint", "bundled").err


def test_a_shared_net_names_no_folder_of_its_owner(cli, tmp_path):
    flags = "--run", tmp_path / "private/x", f"--set=checkpoint_dir={tmp_path}/private/big/", "--workers", 1
    assert cli("train", "tictactoe", "--games", 2, *flags).status == 0
    assert not any(b"private" in path.read_bytes() for path in Path("private/x").rglob("*.safetensors"))
    assert "--run x --set=checkpoint_dir=big" in azasync.load_net("private/x").provenance.commands[0]
    assert len(azasync.load_replay("private/x").value) > 0
    assert without_folders(r"azasync pretrain --pgn 'C:\Users\Ann B\a.pgn'") == "azasync pretrain --pgn a.pgn"


async def test_a_run_says_whether_it_trains_and_how_it_ended():
    state, stop, seen = Path("x/.state"), asyncio.Event(), []

    def train(budget, **changes):
        request = Request(TICTACTOE, Recipe.read("tictactoe", None, QUICK | changes), budget, Path("x"))
        return train_run(request, stop, lambda _: (seen.append(read_state(state)), stop.set()))

    await train(Budget(minutes=9))
    assert (seen[0], read_state(state)) == ("training", "stopped")
    with pytest.raises(azasync.AzasyncError, match="cannot change"):
        await train(Budget(games=1), hidden_units=8)
    assert read_state(state) == "stopped"
    await asyncio.to_thread(azasync.train, "tictactoe", run="x", games=1, settings=QUICK)
    assert read_state(state) == "finished"


@pytest.mark.parametrize(
    ("groups", "file"), [("0::/a/b", "a/memory.max"), ("9:memory:/docker/1", "memory/memory.limit_in_bytes")]
)
def test_the_memory_guard_heeds_a_containers_limit(monkeypatch, groups, file):
    Path("own").write_text(f"{groups}\n")
    for name, limit in (file, 1 << 28), ("a/b/memory.max", "max"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{limit}\n")
    monkeypatch.setattr(machine, "OWN_GROUPS", Path("own"))
    monkeypatch.setattr(machine, "GROUPS", Path())
    with pytest.raises(azasync.AzasyncError, match=r"and there are 0\.2"):
        azasync.train("chess", games=1)
