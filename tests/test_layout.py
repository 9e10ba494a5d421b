import re

import pytest

from tests.helpers import ROOT

GAME_FREE = ["support", "search", "nets", "inference", "engine", "arena", "selfplay", "training", "runs"]
SPEAKS_UCI = "uci_player.py"  # Outside engines play chess only.


@pytest.mark.parametrize("package", GAME_FREE)
def test_a_game_free_package_names_no_game(package):
    sources = [path for path in (ROOT / "azasync" / package).rglob("*.py") if path.name != SPEAKS_UCI]
    naming = [path.name for path in sources if re.search(r"chess|connect ?4|tic-?tac", path.read_text(), re.I)]
    assert sources and not naming
