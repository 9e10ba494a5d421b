"""What differs on Windows, simulated."""

import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from azasync import AzasyncError
from azasync.cli.terminal.console import report_errors
from azasync.presets import Recipe
from azasync.runs.settings import settings_for
from azasync.support import storage
from tests.helpers import CHESS, ROOT

# On Windows that import would wait for the thread that reads the pipe, and so for the GUI's next line.
ENGINE = """
import os, stat, sys
def refuse_numpy_while_stdin_is_the_pipe(event, arguments):
    if event == "import" and arguments[0] == "numpy" and stat.S_ISFIFO(os.fstat(0).st_mode):
        os._exit(3)
sys.addaudithook(refuse_numpy_while_stdin_is_the_pipe)
from azasync.cli.uci.main import main
main()
"""


def test_the_engine_loads_numpy_while_it_listens_and_echoes_any_letter():
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "cp1252"}
    lines = "uci\r\nisready\r\nŁódź\r\nisready\r\n".encode()
    engine = subprocess.run([sys.executable, "-c", ENGINE], input=lines, env=environment, capture_output=True)
    assert engine.returncode == 0, engine.stderr
    assert engine.stdout.count(b"readyok") == 2 and "Łódź" in engine.stdout.decode()


def test_a_result_with_a_letter_that_the_code_page_lacks_is_still_printed(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "cp1252"))
    with report_errors():
        print("Saved Łuk", flush=True)
    assert pipe.getvalue() == b"Saved \\u0141uk\n"


@pytest.mark.parametrize("preset", ["chess", "chess-classic", "chess-large"])
def test_a_preset_gets_one_worker_and_only_the_users_own_number_is_refused(preset, monkeypatch):
    monkeypatch.setattr("azasync.selfplay.workers.process.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("azasync.presets.usable_cores", lambda: 16)
    assert settings_for(CHESS, Recipe.read("chess", preset))[1].num_workers == 1
    with pytest.raises(AzasyncError, match="several workers need Linux or macOS"):
        settings_for(CHESS, Recipe.read("chess", preset, {"num_workers": 2}))


def hold_open(monkeypatch, name, refusals):
    """Have so many attempts to replace the file fail, as they do while another program reads it."""
    replace, attempts = Path.replace, []

    def replace_unless_held(new, path):
        if path.name == name and len(attempts) < refusals:
            attempts.append(path)
            error = PermissionError(13, "Access is denied")
            error.winerror = 5
            raise error
        return replace(new, path)

    monkeypatch.setattr(Path, "replace", replace_unless_held)
    return attempts


def test_a_reader_that_never_lets_go_is_reported_and_the_old_file_stays(monkeypatch):
    storage.write_atomically(Path("file"), b"old")
    hold_open(monkeypatch, "file", 10**6)
    monkeypatch.setattr(storage, "READER_SECONDS", 0.01)
    with pytest.raises(AzasyncError, match="cannot write file: Access is denied"):
        storage.write_atomically(Path("file"), b"new")
    assert Path("file").read_bytes() == b"old"


def test_a_write_waits_for_a_reader(monkeypatch):
    refused = hold_open(monkeypatch, "file", 2)
    storage.write_atomically(Path("file"), b"new")
    assert len(refused) == 2 and Path("file").read_bytes() == b"new"
