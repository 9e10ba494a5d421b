import json
import os
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell

import azasync
from tests.helpers import ROOT

SMALL = {
    "RUN": "My Drive/run",
    "TRAINING": "--games 4 --workers 1 --set max_plies=6",
    "MATCH": "--opponent random --games 2 --simulations 2",
    "REPORT": "--games 2 --simulations 2",
}


@pytest.mark.slow
@pytest.mark.parametrize("game", ["chess", "connect4"])
def test_a_notebook_runs_and_its_training_cell_continues_the_run(game, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("IPYTHONDIR", os.getcwd())
    shell, cells = InteractiveShell(), json.loads((ROOT / f"docs/notebooks/{game}.ipynb").read_text())["cells"]
    for cell in cells:
        source, tags = "".join(cell["source"]), cell["metadata"].get("tags", [])
        if cell["cell_type"] != "code" or "colab" in tags:  # That one mounts Drive and installs.
            continue
        for _ in range(2 if "azasync train" in source else 1):
            shell.run_cell(source).raise_error()
            assert not shell.user_ns.get("_exit_code"), source
        if "parameters" in tags:
            shell.user_ns.update(SMALL)
            shell.user_ns["TRAINING"] += " --set n_blocks=1 --set n_channels=8" * (game == "connect4")
    assert azasync.load_net(SMALL["RUN"]).provenance.games == 8
