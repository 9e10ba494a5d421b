import io
import sys
from typing import NamedTuple

import pytest
import torch

from azasync.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(1)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the `azasync` program in this process."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["azasync", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run
