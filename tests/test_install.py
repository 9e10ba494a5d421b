import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.slow


def python(*arguments, stdin=""):
    environment = {**os.environ, "PYTHONPATH": str(Path("site").resolve())}
    done = subprocess.run([sys.executable, *arguments], input=stdin, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_trains_and_plays_its_bundled_nets(source):
    if source == "wheel":
        python("-m", "pip", "wheel", "--no-deps", str(ROOT))
    wanted = next(Path().glob("azasync-*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    python("-m", "pip", "install", "--no-deps", "--target", "site", str(wanted))
    assert Path(python("-c", "import azasync; print(azasync.__file__)")).is_relative_to(Path("site").resolve())
    assert Path("site/azasync/py.typed").exists()

    for game in ("chess", "connect4", "tictactoe"):
        assert "Net: bundled" in python("site/bin/azasync", "play", "--game", game, "--as", "o", stdin="quit\n")
    assert "readyok" in python("site/bin/azasync-uci", stdin="isready\n")
    assert "on 10 games" in python("site/bin/azasync", "train", "chess", "--games", "10")
