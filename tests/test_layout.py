import ast
import graphlib
import re

import pytest

from tests.helpers import ROOT

PACKAGE = ROOT / "azasync"
GAME_FREE = ["support", "search", "nets", "inference", "engine", "arena", "selfplay", "training", "pretraining", "runs"]
#: Outside engines and PGN are for chess only, and so is the scale of pawns.
KNOW_CHESS = {"uci.py", "archive.py", "recorded_games.py", "pawn_scale.py"}
FOLDERS = sorted(path.parent for path in PACKAGE.rglob("*/__init__.py"))


@pytest.mark.parametrize("package", GAME_FREE)
def test_a_game_free_package_names_no_game(package):
    sources = [path for path in (PACKAGE / package).rglob("*.py") if not KNOW_CHESS & {path.name, path.parent.name}]
    naming = [path.name for path in sources if re.search(r"chess|connect ?4|tic-?tac", path.read_text(), re.I)]
    assert sources and not naming


def imported_by(node):
    """The names that a module imports when it runs, inside its functions too."""
    if isinstance(node, ast.ImportFrom):
        yield from (node.module, *(f"{node.module}.{each.name}" for each in node.names))
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_by(child)


def test_no_modules_import_each_other_in_a_circle():
    names = {path: ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in PACKAGE.rglob("*.py")}
    graph = {
        name.removesuffix(".__init__"): set(imported_by(ast.parse(path.read_text()))) for path, name in names.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > len(graph)


def test_each_folder_is_small_and_has_its_line_in_the_docs():
    page = (ROOT / "docs/architecture.md").read_text()
    assert not [folder for folder in FOLDERS if f"| `{folder.relative_to(PACKAGE)}/` |" not in page]
    assert not [folder for folder in [*FOLDERS, ROOT / "bin/bench"] if len(list(folder.glob("[!_]*.py"))) > 15]
