import inspect
import re
import runpy
import textwrap

import pytest

from azasync.training.loop import train
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example_runs(code):
    exec(code, {"__name__": "__main__"})


def test_the_table_of_config_keys_is_up_to_date():
    script = runpy.run_path(str(ROOT / "bin/config_reference.py"))
    assert script["PAGE"].read_text() == script["updated_page"]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        assert not heading or f"# {heading}\n" in re.sub(r"(?<!#) ", "-", path.read_text().lower()), heading


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_source_files_that_are_named_exist(page):
    for name in re.findall(r"`(?:python )?((?:\w+/)+\w+\.py)\b", page.read_text()):
        assert any((folder / name).exists() for folder in (ROOT, ROOT / "azasync", page.parent)), name


def test_the_loop_in_the_docs_is_the_one_in_the_code():
    (shown,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/how-it-works.md").read_text(), re.S)
    assert textwrap.indent(shown, "    ") in inspect.getsource(train)
