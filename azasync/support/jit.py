"""The decorators that compile inner loops with numba, and see that their cache is never stale.

With `NUMBA_DISABLE_JIT=1` they do nothing, and every kernel runs as plain Python.
"""

import functools
import hashlib
import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import config, event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_CACHE = Path(config.CACHE_DIR or platformdirs.user_cache_dir("azasync"))
_IMPORT = re.compile(rb"^from (azasync\.[\w.]+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function`. It cannot allocate arrays, and it checks no bounds."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """Compile `function` into the kernels that call it. It may return a slice."""
    return _compile(function, inline="always")


def recursive(function: Function) -> Function:
    """Compile a kernel that calls itself. numba cannot cache one."""
    return cast(Function, numba.njit(nogil=True)(function))


def direct(compiled: Function) -> Function:
    """A quick way for Python to call a kernel, always with the same types as in the first call.

    Working out the types of a tree and a batch takes numba 3 microseconds: longer than a simulation.
    """
    if not is_jitted(compiled):
        return compiled
    entry = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        entry = entry or compiled.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
        return entry(*arguments)

    return cast(Function, call)


def record_type(**fields: type) -> np.dtype[Any]:
    """An array element whose fields read as attributes, both in kernels and in plain Python."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Counts the compilations that are running, and tells the user of the first."""

    has_announced = False
    running = 0

    def on_start(self, _event: event.Event) -> None:
        self.running += 1
        if not self.has_announced and str(_event.data["dispatcher"].py_func.__module__).startswith("azasync"):
            self.has_announced = True
            logging.getLogger(__name__).info("Compiling kernels. This takes up to a minute, and they are then kept.")

    def on_end(self, _event: event.Event) -> None:
        self.running -= 1


_COMPILATIONS = _Announcer()
event.register("numba:compile", _COMPILATIONS)


def _compile(function: Function, **options: Any) -> Function:
    # Counting references to arrays (`_nrt`) would cost more than most of these kernels do.
    compiled = numba.njit(_nrt=False, nogil=True, fastmath=True, error_model="numpy", **options)(function)
    folder = _CACHE / _fingerprint(function.__module__)
    with suppress(OSError):  # With nowhere to write, kernels are compiled in every run.
        folder.mkdir(parents=True, exist_ok=True)
    if compiled is not function and os.access(folder, os.W_OK):
        usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        compiled.enable_caching()
        config.CACHE_DIR = usual
    return cast(Function, compiled)


@functools.cache
def _fingerprint(module: str) -> str:
    """A hash of the module and all that it imports from this package.

    numba notices an edit to a kernel's own file, but not to the files of the kernels that it calls.
    """
    path = _ROOT.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imported = [_fingerprint(name.decode()) for name in _IMPORT.findall(source)]
    context = imported, numba.__version__, config.BOUNDSCHECK
    return hashlib.sha256(source + repr(context).encode()).hexdigest()[:16]


def is_compiling() -> bool:
    """Whether any thread is compiling a kernel."""
    return _COMPILATIONS.running > 0
