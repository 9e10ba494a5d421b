import re

import pytest

from tests.helpers import ROOT

GAME_FREE = ["support", "search", "nets", "inference", "engine", "arena", "selfplay", "training", "teaching", "runs"]
CHESS_ONLY = "uci_player.py", "archive.py", "recorded_games.py"  # Outside engines and PGN are for chess only.


@pytest.mark.parametrize("package", GAME_FREE)
def test_a_game_free_package_names_no_game(package):
    sources = [path for path in (ROOT / "azasync" / package).rglob("*.py") if path.name not in CHESS_ONLY]
    naming = [path.name for path in sources if re.search(r"chess|connect ?4|tic-?tac", path.read_text(), re.I)]
    assert sources and not naming
