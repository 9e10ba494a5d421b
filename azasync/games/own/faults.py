"""Turning what a user's game does wrong into an error that names the method: an exception, or a call with no end."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from types import FrameType

from azasync.errors import AzasyncError, GameError, GameRaisedError, OutOfMemoryError

TICK_SECONDS = 1.0
STUCK_TICKS = 60  # Counted, not timed, so that a laptop's sleep is not taken for a hang.

#: torch has no one class for this: these are the words of its allocators for the CPU, and for CUDA and MPS.
_TORCH_OUT_OF_MEMORY = ("can't allocate memory", "not enough memory", "out of memory")
_is_watched = threading.Lock()


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raise `AzasyncError` if, inside the block, a game raises, a game does not return, or memory runs out."""
    with explained_errors(), _watch_for_stuck_calls():
        yield


@contextmanager
def explained_errors() -> Iterator[None]:
    """Raise `AzasyncError` if, inside the block, a game raises or memory runs out."""
    try:
        yield
    except Exception as error:
        if plain := explain(error):
            raise plain from error
        raise


def explain(error: Exception) -> AzasyncError | None:
    """The error to raise in the place of `error`, or None if it is plain already or has no known cause."""
    if isinstance(error, AzasyncError):
        return None
    is_torchs = isinstance(error, RuntimeError) and any(words in str(error) for words in _TORCH_OUT_OF_MEMORY)
    if isinstance(error, MemoryError) or is_torchs:
        return OutOfMemoryError("out of memory: ask for fewer simulations or games at once, or a smaller batch or net")
    frames = [frame for frame, _line in traceback.walk_tb(error.__traceback__)]
    call = _game_call(frames)
    return raised_by(_method_name(call), error) if call else None


def raised_by(culprit: str, error: Exception) -> GameRaisedError:
    """The error which says that `culprit`, such as "Nim.apply", has raised `error`, and where."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return GameRaisedError(f"{culprit} raised {error!r} ({place.filename}, line {place.lineno})")


def _game_call(outermost_first: Sequence[FrameType]) -> FrameType | None:
    """Of a stack's frames, the last in which this package has called a method of a user's game."""
    for caller, frame in reversed(list(pairwise(outermost_first))):
        is_method = frame.f_code.co_varnames[:1] == ("self",) and frame.f_code.co_name != "__init__"
        is_users = is_method and _is_ours(caller) and not _is_ours(frame)
        if is_users and hasattr(frame.f_locals.get("self"), "terminal_value"):
            return frame
    return None


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("azasync.")


def _method_name(call: FrameType) -> str:
    return f"{type(call.f_locals.get('self')).__name__}.{call.f_code.co_name}"


@contextmanager
def _watch_for_stuck_calls() -> Iterator[None]:
    """One thread watches all the others, so a block inside another starts none."""
    if not _is_watched.acquire(blocking=False):
        yield
        return
    is_over = threading.Event()
    watcher = threading.Thread(target=_watch, args=[is_over], daemon=True)
    try:
        watcher.start()
        yield
    finally:
        is_over.set()
        _is_watched.release()
        if watcher.is_alive():
            watcher.join()  # It can hold tensors, and a thread that frees one while Python exits aborts the process.


def _watch(is_over: threading.Event) -> None:
    ticks: dict[FrameType, int] = {}  # How long each call that is running has been seen.
    while not is_over.wait(TICK_SECONDS):
        seen_before, ticks = ticks, {}
        for thread, call in _running_game_calls():
            ticks[call] = seen_before.get(call, 0) + 1
            if ticks[call] % STUCK_TICKS == 0:
                _raise_in(thread, f"{_method_name(call)} has not returned for {STUCK_TICKS * TICK_SECONDS:g} s")


def _running_game_calls() -> Iterator[tuple[int, FrameType]]:
    """Each thread that is inside a method of a user's game, and not in a debugger, with that call's frame."""
    for thread, innermost in sys._current_frames().items():
        stack = [frame for frame, _line in traceback.walk_stack(innermost)]
        is_debugged = any(frame.f_globals.get("__name__") == "bdb" for frame in stack)
        if not is_debugged and (call := _game_call(stack[::-1])):
            yield thread, call


def _raise_in(thread: int, message: str) -> None:
    """Have another thread raise a `GameError` at its next line of Python. That takes a class, not an instance."""

    class GameStuckError(GameError):
        def __init__(self) -> None:
            super().__init__(message)

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(GameStuckError))
