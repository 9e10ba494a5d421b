"""Measure the page in a real Chromium: `python bin/bench/page.py [start] [click] [sample] [open] [memory]`.

start   seconds from the command to a board that takes a move, for `ui` and for `train --watch`
click   milliseconds from a click to the frame that shows the move, while another tab searches
sample  the share of training's CPU time that goes into keeping sample games
open    the CPU time of an open Watch view beside training, and training's speed with and without it
memory  the server's and the tab's memory during `--minutes` of Watch

Kernels must be compiled already. Without a name, all but `memory` run, in about five minutes.
"""

import argparse
import dataclasses
import itertools
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

import azasync
from azasync.nets.net import Provenance
from azasync.reports.history import read_rounds
from azasync.runs.store.folder import RunFolder
from azasync.runs.store.journal import open_journal
from azasync.runs.store.samples import SampleKeeper
from azasync.selfplay.examples import GameRecord
from azasync.support.machine import usable_cores

AZASYNC = [sys.executable, "-m", "azasync"]
TIME_TO_NEXT_FRAME = """
document.addEventListener("pointerdown", ({timeStamp}) => {
  window.latency = new Promise((resolve) =>
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp))));
}, true)"""


@contextmanager
def serving(*arguments):
    """Run a command that serves the page. Gives its process and the address."""
    command = [*AZASYNC, *map(str, arguments), "--no-browser", "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process, re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            for each in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def browser_processes():
    return [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]


def start(tab, folder, _minutes):
    azasync.train("chess", games=8, run=folder / "run")
    for arguments in (["ui", folder / "run"], ["train", "chess", "--watch", "--fresh", "--run", folder / "watched"]):
        walls, cpus = [], []
        for _ in range(3):
            started = time.monotonic()
            with serving(*arguments) as (process, address):
                tab.goto(f"{address}#play")
                tab.wait_for_selector('.board[data-moves="20"]')
                walls.append(time.monotonic() - started)
                cpus.append(cpu_seconds([process, *process.children()]))
        wall, cpu = statistics.median(walls), statistics.median(cpus)
        print(f"{arguments[0]}: usable after {wall:.1f} s, with {cpu:.1f} s of CPU time (medians of 3)")


def click(tab, folder, _minutes):
    azasync.load_net("bundled").save(folder / "net.safetensors")
    with serving("ui", folder) as (_, address):
        other = tab.context.browser.new_page()
        other.goto(f"{address}#play")
        other.get_by_label("Level").select_option("best")
        tab.goto(f"{address}#play")
        tab.evaluate(TIME_TO_NEXT_FRAME)
        latencies = []
        for file in itertools.islice(itertools.cycle(range(8)), 20):
            tab.get_by_text("Play as White").click()
            tab.wait_for_selector('.board[data-moves="20"]')
            other.get_by_text("Play as Black").click()
            box = tab.locator(".board").bounding_box()
            for row in (6, 4):
                tab.mouse.click(box["x"] + box["width"] * (file + 0.5) / 8, box["y"] + box["height"] * (row + 0.5) / 8)
            latencies.append(tab.evaluate("window.latency"))
            assert tab.locator(".board").get_attribute("data-cells")[32 + file] == "P"
        other.close()
    print(f"a move shows after {statistics.median(latencies):.0f} ms (median of 20; the most was {max(latencies):.0f})")


def sample(_tab, folder, minutes):
    offer, spent = SampleKeeper.offer, []

    def timed_offer(*arguments):
        before = time.perf_counter()  # Not CPU time, so that waiting for the disk counts.
        offer(*arguments)
        spent.append(time.perf_counter() - before)

    SampleKeeper.offer = timed_offer
    before = sum(psutil.Process().cpu_times()[:4])
    azasync.train("chess", minutes=minutes, run=folder)
    total = sum(psutil.Process().cpu_times()[:4]) - before
    SampleKeeper.offer = offer
    size = RunFolder(folder).games.stat().st_size
    print(f"sample games: {sum(spent):.3f} s of {total:.0f} s, or {sum(spent) / total:.3%}; {size:,} bytes")


def open_page(tab, folder, minutes):
    def speed(run):
        return statistics.mean(each.get("simulations_per_second", 0) for each in read_rounds(RunFolder(run))[1:-1])

    training = ["train", "chess", "--minutes", str(minutes), "--run"]
    subprocess.run([*AZASYNC, *training, folder / "alone"], check=True, capture_output=True)
    with serving(*training, folder / "watched", "--watch") as (trainer, address):
        tab.goto(f"{address}#watch")
        tab.wait_for_selector("#run-state.live")
        server = next(each for each in trainer.children() if any(c.status == "LISTEN" for c in each.net_connections()))
        groups = {"server": [server], "browser": browser_processes()}
        before, started = {name: cpu_seconds(group) for name, group in groups.items()}, time.monotonic()
        trainer.stdout.readline()  # It says that it has saved.
        capacity = (time.monotonic() - started) * usable_cores()
        for name, group in groups.items():
            seconds = cpu_seconds(each for each in group if each.is_running()) - before[name]
            print(f"open page, {name}: {seconds:.1f} s of CPU time, or {seconds / capacity:.1%} of the cores")
    alone, watched = speed(folder / "alone"), speed(folder / "watched")
    print(f"simulations a second: {alone:,.0f} alone and {watched:,.0f} watched ({watched / alone - 1:+.1%})")


def pretend_to_train(run):
    """Write a run's files as a trainer does, for almost no CPU time. Each step is one second, with random games."""
    net, rng = azasync.load_net("bundled"), np.random.default_rng(0)
    ends = [azasync.Position.start(net.game).play_randomly(120, rng) for _ in range(30)]
    lines = [[position.last_action for position in end.history()[1:]] for end in ends]
    keeper = SampleKeeper(run.games, 0)
    with open_journal(run) as journal:
        for second in itertools.count():
            if second % 30 == 0:
                run.store(dataclasses.replace(net, provenance=Provenance(seconds=second, steps=second)))
            keeper.offer([GameRecord(2 * second + i, None, None, lines[(second + i) % 30]) for i in (0, 1)], second)
            if second % 2:
                names = "policy_loss", "value_loss", "simulations_per_second", "draws", "first_player_wins"
                counters = {"seconds": second, "games": second, "positions": second, "steps": second}
                journal.write("round", counters, {name: rng.random() / 2 for name in names})
            yield second


def memory(tab, folder, minutes):
    seconds = pretend_to_train(RunFolder(folder))
    next(seconds)
    with serving("ui", folder) as (server, address):
        tab.goto(f"{address}#watch")
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable")
        started = time.monotonic()
        for second in itertools.islice(seconds, int(60 * minutes)):
            time.sleep(max(0, started + second - time.monotonic()))
            if second % int(5 * minutes) == 0:
                tools.send("HeapProfiler.collectGarbage")
                metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
                browser = sum(each.memory_full_info().uss for each in browser_processes())
                print(
                    f"{second / 60:4.0f} min: server {server.memory_info().rss >> 20} MB, browser {browser >> 20} MB,"
                    f" script heap {metrics['JSHeapUsedSize'] / 2**20:.1f} MB, {metrics['Nodes']:.0f} DOM nodes",
                    flush=True,
                )


MEASURES = {"start": start, "click": click, "sample": sample, "open": open_page, "memory": memory}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--minutes", type=float, default=1.0, help="of training, or of Watch")
    options = parser.parse_args()
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for name in options.names or list(MEASURES)[:-1]:
            with (
                tempfile.TemporaryDirectory() as path,
                chromium.new_page(viewport={"width": 1280, "height": 800}) as tab,
            ):
                tab.set_default_timeout(120_000)
                MEASURES[name](tab, Path(path), options.minutes)
