"""With `NUMBA_DISABLE_JIT=1`, all of it is plain Python that a reader can step through."""

import os
import re
import subprocess
import sys

from azasync.search.puct import puct_search
from azasync.search.settings import SearchSettings
from tests.helpers import ROOT, TICTACTOE, rooted_tree
from tests.selfplay.test_game import play_one

PLAIN = {**os.environ, "NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(ROOT / "docs/examples")}
SCRIPT = """
import warnings
import azasync

warnings.simplefilter("error", RuntimeWarning)  # Such as an overflow, which a kernel's 64 bits would not have.
quick = {"num_workers": 1, "num_simulations": 4, "batch_size": 4, "max_plies": 6, "sample_reuse": 1, "hidden_units": 8}
resnet = {"num_workers": 1, "num_simulations": 4, "batch_size": 4, "max_plies": 4, "n_blocks": 1, "n_channels": 2}
resnet |= {"training_steps_per_iteration": 1, "min_buffer_size": 0}
rich = {"starts": "ending 1", "starts_ramp_games": 0}
runs = [(game, "fast", quick) for game in ("tictactoe", "connect4", "chess", "breakthrough:Breakthrough")]
runs += [("tictactoe", None, quick | {"net": "patterns"})]
runs += [(game, "classic", resnet) for game in ("tictactoe", "connect4", "chess")]
runs += [("chess", None, quick | rich), ("chess", "classic", resnet | {"encoding": "history"})]
runs += [("connect4", None, quick | {"self_play": "resident", "device": "cpu"})]
for number, (game, config, settings) in enumerate(runs):
    past = azasync.train(game, games=2, config=config, settings=settings, run=str(number)).provenance
    assert past.games == 2 and past.steps > 0
for game in ("tictactoe", "connect4", "chess"):
    net = azasync.load_net("bundled", game)
    assert azasync.search_position(azasync.Position.start(net.game), net, 30).simulations == 30
net = azasync.load_net("bundled", "connect4")
for opponent, limit in (("minimax", {"depth": 2}), ("mcts", {"nodes": 2})):
    assert azasync.play_match(net, opponent, games=1, simulations=2, **limit).games == 1
print("done")
"""


def test_every_game_net_and_search_runs():
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=PLAIN, capture_output=True, text=True)
    assert done.stdout == "done\n", done.stderr[-3000:]


def test_the_docs_recipe_stops_where_it_says():
    stops = re.findall(r"^\| `tbreak ([\w.]+)` \|.*`p ([^`]+)`", (ROOT / "docs/how-it-works.md").read_text(), re.M)
    typed = "".join(f"tbreak {function}\n" for function, _ in stops)
    typed += "".join(f"continue\np {shown}\n" for _, shown in stops) + "continue\n"
    script = str(ROOT / "docs/examples/step_through.py")
    done = subprocess.run([sys.executable, script], input=typed, env=PLAIN, capture_output=True, text=True)
    reached = re.findall(r"> \S+\(\d+\)(\w+)\(\)", done.stdout)
    assert len(stops) >= 6 and reached == [function.rpartition(".")[2] for function, _ in stops]
    assert done.returncode == 0 and "***" not in done.stdout and " at 0x" not in done.stdout


async def test_trees_batches_and_examples_print_readably():
    position = TICTACTOE.parse_position("1425")
    async with rooted_tree(position, SearchSettings()) as (tree, expand):
        await puct_search(tree, expand, 40)
    assert repr(tree).splitlines()[2].split() == ["2", "0.200", "36", "+1.000"]
    assert "0: value +0.000, actions [2, 5, 6, 7, 8]" in repr(TICTACTOE.describe(position.state[None]))
    assert re.search(r"0: value [-+]\d.\d+, policy \d: \d+%", repr((await play_one(TICTACTOE)).examples))
    assert repr(position) == "<Position of tictactoe: 1425>"
