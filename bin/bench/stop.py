"""How soon `azasync train` ends after a signal, at the extremes of its settings. Prints a Markdown table.

    python bin/bench/stop.py [--once] [WORDS...]

With WORDS, only the cases whose names hold one of them are run. Each case is run once for each signal, and the
signals come at different moments. With --once, each case gets one signal, in turn. The largest cases need
several GB of memory.
"""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import azasync

ROOT = Path(__file__).resolve().parents[2]
#: Each signal, and the share of a case's `wait` after which it is sent.
SIGNALS = {signal.SIGINT: 0.8, signal.SIGTERM: 0.9, signal.SIGHUP: 1.0}
GIVE_UP_SECONDS = 90

ONE_SHORT_ROUND = "--set games_per_iteration=2 --set num_simulations=2 --set min_buffer_size=0"
ONE_LONG_ROUND = "--set positions_per_iteration=10000000 --set num_simulations=1"


@dataclass(frozen=True)
class Case:
    """The signal comes `wait` seconds after the file `ready` has appeared."""

    name: str
    arguments: str
    wait: float = 5.0
    ready: str = "run/net.safetensors"
    compiles: bool = False


CASES = [
    Case("The default for chess", "chess --workers 2", wait=10),
    Case("Start-up", "chess --workers 2", wait=2, ready="."),
    Case("Compiling", "chess --workers 2", wait=10, ready="run", compiles=True),
    Case("65,536 games, one worker", "chess --workers 1 --set concurrent_games=65536", wait=10),
    Case("65,536 games, two workers", "chess --workers 2 --set concurrent_games=65536", wait=10),
    Case(
        "65,536 games in one forward pass",
        "connect4 --workers 1 --set concurrent_games=65536 --set inference_batch_size=65536 --set random_plies=0",
        wait=25,
    ),
    Case("100,000 simulations", "chess --workers 1 --set num_simulations=100000 --set concurrent_games=8"),
    Case(
        "A batch of 65,536, 4x32 ResNet",
        f"tictactoe --config classic --workers 1 --set batch_size=65536 {ONE_SHORT_ROUND}",
        wait=8,
    ),
    Case("19x256 ResNet, playing", "chess --config chess-large --workers 1 --device cpu", wait=15),
    Case(
        "19x256 ResNet, learning",
        f"chess --config chess-large --workers 1 --device cpu --set max_plies=2 --set batch_size=128 {ONE_SHORT_ROUND}",
        wait=25,
    ),
    Case("A match against Stockfish", f"chess --workers 1 --set eval_interval=1 {ONE_SHORT_ROUND}"),
    Case("A match against alpha-beta", f"connect4 --workers 1 --set eval_interval=1 {ONE_SHORT_ROUND}", wait=3),
    Case(
        "A large replay to save",
        f"chess --workers 2 --set policy_top_k=1024 --set replay_buffer_capacity=1000000 {ONE_LONG_ROUND}",
        wait=25,
    ),
    Case("A game that never returns", "tests.runs.faulty:NeverReturns --workers 1", wait=1, ready="stuck"),
    Case("The same, ignoring interrupts", "tests.runs.faulty:CannotBeInterrupted --workers 1", wait=1, ready="stuck"),
]


def stop_once(case: Case, number: signal.Signals, folder: Path) -> str:
    """Train in `folder`, send the signal, and say how long the end took and what it kept."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    if case.compiles:
        environment["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    command = [sys.executable, "-m", "azasync", "train", *case.arguments.split(), "--run", "run", "--minutes", "30"]
    output = folder / "output.txt"
    with output.open("w") as file:
        trainer = subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file)
    try:
        while not (folder / case.ready).exists() and trainer.poll() is None:
            time.sleep(0.05)
        time.sleep(case.wait * SIGNALS[number])
        if trainer.poll() is not None:
            sys.exit(f"{case.name} has ended by itself:\n{output.read_text()}")
        sent = time.monotonic()
        trainer.send_signal(number)
        trainer.wait(GIVE_UP_SECONDS)
        return f"{time.monotonic() - sent:.1f} s | {outcome(output.read_text(), folder / 'run')}"
    except subprocess.TimeoutExpired:
        return f"over {GIVE_UP_SECONDS} s | nothing"
    finally:
        trainer.kill()


def outcome(output: str, run: Path) -> str:
    """What the stop has kept, in a word or two."""
    if "Traceback" in output:
        sys.exit(output)
    if not (run / "net.safetensors").exists():
        return "nothing to save"
    azasync.load_net(run)  # It must be whole.
    if "Saved run" in output or "The run is saved" in output:
        return "saved"
    return "last checkpoint" if "goes on from its last checkpoint" in output else "NOT SAVED"


def main() -> None:
    sys.path.append(str(ROOT))  # For the faulty games.
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would pass on that it ignores this,
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # and `nohup` this.
    words = [word for word in sys.argv[1:] if word != "--once"] or [""]
    in_turn = itertools.cycle(SIGNALS)
    print("| Case | Signal | Until the process ends | Kept |\n|---|---|---|---|")
    for case in CASES:
        if any(word in case.name for word in words):
            for number in [next(in_turn)] if "--once" in sys.argv else SIGNALS:
                with tempfile.TemporaryDirectory() as folder:
                    print(f"| {case.name} | {number.name} | {stop_once(case, number, Path(folder))} |", flush=True)


if __name__ == "__main__":
    main()
