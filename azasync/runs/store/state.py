"""Whether a run is training, for a process that only looks at its folder.

The trainer keeps one word in a file, and touches that file for as long as it lives.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, cast, get_args

State = Literal["starting", "training", "finished", "stopped", "failed", "interrupted"]

PULSE_SECONDS = 1.0
SILENT_SECONDS = 5.0  # A trainer that has not touched the file for so long was killed.


def read_state(path: Path) -> State | None:
    """None if no trainer has said."""
    try:
        word, age = path.read_text(errors="replace"), time.time() - path.stat().st_mtime
    except OSError:
        return None
    if word in ("starting", "training") and age > SILENT_SECONDS:
        return "interrupted"
    return cast(State, word) if word in get_args(State) else None


@contextmanager
def keeping_state(path: Path, was_stopped: Callable[[], bool]) -> Iterator[Callable[[], None]]:
    """Say "starting", then "training" once the function that this gives is called, and at last how the block ended."""
    last_word = read_state(path)  # A call that is refused leaves the run as it was.
    has_ended = threading.Event()

    def say(word: State | None) -> None:
        with suppress(OSError):  # A full disk is reported by the writes that matter.
            if word:
                path.write_text(word)
            else:
                path.unlink()

    def pulse() -> None:
        while not has_ended.wait(PULSE_SECONDS):
            with suppress(OSError):
                path.touch()

    def begin() -> None:
        nonlocal last_word
        last_word = "failed"
        say("training")

    say("starting")
    threading.Thread(target=pulse, daemon=True).start()
    try:
        yield begin
        last_word = "stopped" if was_stopped() else "finished"
    except BaseException as error:
        if last_word == "failed" and not isinstance(error, Exception):
            last_word = "stopped"
        raise
    finally:
        has_ended.set()
        say(last_word)
