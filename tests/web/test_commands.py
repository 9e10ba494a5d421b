"""`azasync ui` and `azasync train --watch`."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from azasync.web.address import listen
from tests.helpers import CONNECT4, TICTACTOE, processes, wait_until
from tests.web.serving import finished_run


@contextmanager
def started(*arguments):
    command = [sys.executable, "-m", "azasync", *arguments, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.kill()


def test_train_watch_shows_its_own_games_and_the_page_stays_until_the_trainer_is_gone(open_tab):
    with started("train", "tictactoe", "--watch", "--games", "200", "--workers", "1") as (trainer, address):
        tab = open_tab(address)
        expect(tab.locator(".game-board[data-seconds]")).to_have_count(4)
        assert any("The page stays open" in line for line in trainer.stderr)
        expect(tab.locator("#run-state")).to_have_text("finished")
        expect(tab.locator(".counters dd").nth(1)).to_have_text("200")
        children = processes("--ppid", str(trainer.pid)) if sys.platform == "linux" else []
    expect(tab.locator("#trouble")).to_contain_text("The server has stopped")
    wait_until(lambda: not any(processes("-p", str(pid)) for pid, _ in children))


def test_ui_opens_the_newest_run_and_ends_quietly_on_ctrl_c(open_tab):
    finished_run(Path("runs/tictactoe"), TICTACTOE)
    finished_run(Path("runs/mine"), CONNECT4)
    with started("ui") as (server, address):
        tab = open_tab(address)
        expect(tab.locator("#run-name option:checked")).to_have_text("runs/mine")
        expect(tab.locator(".game-board[data-seconds]")).to_have_count(4)
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1] and server.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ui gone", "there is no run in gone"),
        ("ui damaged", "net.safetensors is damaged"),
        ("ui run --game chess", "not for chess"),
        ("ui run --device tpu", "unknown device"),
        ("ui run --port 70000", "Invalid value for '--port'"),
        ("ui run --port {port}", "already in use"),
        ("ui run --host 192.0.2.1", "an address of this computer"),
        ("train connect4 --watch --port {port}", "already in use"),
        ("train connect4 --watch --no-browser --set n_blocks=2", "no effect"),
        ("train connect4 --no-browser", "for --watch"),
    ],
)
def test_what_cannot_be_served_gets_one_line(cli, arguments, message):
    finished_run(Path("run"), CONNECT4)
    finished_run(Path("damaged"), CONNECT4).net.write_bytes(b"damaged")
    with listen(0) as taken:
        status, out, err = cli(*arguments.format(port=taken.getsockname()[1]).split())
    (line,) = err.splitlines()
    assert status and not out and line.startswith("error: ") and message in line
    assert not Path("runs").exists()


def test_help_loads_nothing_heavy():
    code = "import sys, azasync.cli.main; print({'aiohttp', 'numba', 'numpy', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
