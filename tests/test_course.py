"""The commands of `docs/course.md`, and the figures that it gives in bold."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT

PAGE = (ROOT / "docs/course.md").read_text()
STEPS = re.findall(r"```sh\n(.*?)```.*?\*\*(more|less) than (\d+)%\*\*", PAGE, re.S)


def test_each_command_has_its_figure():
    assert len(STEPS) == PAGE.count("```sh") == 6


@pytest.mark.slow
@pytest.mark.parametrize("stage", [1, 2, 3])
def test_a_stage_and_its_breaking_give_what_the_course_says(stage):
    Path("docs").symlink_to(ROOT / "docs")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for commands, relation, bound in STEPS[2 * stage - 2 : 2 * stage]:
        done = subprocess.run(
            ["bash", "-ec", commands], env=os.environ | path, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        score = float(re.findall(r"score ([\d.]+)%", done.stdout)[-1])
        print(commands, score)
        assert score > int(bound) if relation == "more" else score < int(bound)
