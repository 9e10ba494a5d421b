"""The decorators that compile inner loops with numba, and see that their cache is never stale.

With `NUMBA_DISABLE_JIT=1` they do nothing, and every kernel runs as plain Python.
"""

import functools
import gc
import hashlib
import logging
import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import config, event
from numba.core.types import unliteral
from numba.extending import is_jitted

from azasync.support.unsigned_indices import KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

UNUSED_DAYS = 30  # Then a kernel's cache is removed.

_ROOT = Path(__file__).parents[2]
_CACHE = Path(config.CACHE_DIR or platformdirs.user_cache_dir("azasync"))
_IMPORT = re.compile(rb"^from (azasync\.[\w.]+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function`. It cannot allocate arrays, it checks no bounds, and only a constant index may be negative."""
    dispatcher: Any = compiled(function, fingerprint_of(function.__module__), pipeline_class=KernelCompiler)
    if dispatcher is not function:
        # Other kernels get a twin, which is built into them. A call would cost more than most kernels do.
        twin: Any = compiled(function, forceinline=True, no_cpython_wrapper=True, pipeline_class=_PartCompiler)
        dispatcher.get_overload = twin.get_overload
        dispatcher.get_call_template = lambda types, named: twin.get_call_template(tuple(map(unliteral, types)), named)
    return cast(Function, dispatcher)


class _PartCompiler(KernelCompiler):
    """Translates a part of other kernels for LLVM, which then optimises only the whole: in half the time."""

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        library = self.state.library = context.codegen().create_library(function.__qualname__)
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        self.state.flags.no_compile = True
        part = super().compile_extra(function)._replace(entry_point=[].clear)  # Its key, which must be built in.
        context.insert_user_function(part.entry_point, part.fndesc, [library])
        return part


def inlined(function: Function) -> Function:
    """Compile `function` into the kernels that call it. It may return a slice."""
    return compiled(function, fingerprint_of(function.__module__), inline="always")


def recursive(function: Function) -> Function:
    """Compile a kernel that calls itself. numba cannot cache one."""
    return cast(Function, numba.njit(nogil=True)(function))


def direct(dispatcher: Function) -> Function:
    """A quick way for Python to call a kernel, always with the same types as in the first call.

    Working out the types of a tree and a batch takes numba 3 microseconds: longer than a simulation.
    """
    if not is_jitted(dispatcher):
        return dispatcher
    entry = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        entry = entry or dispatcher.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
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
        if not self.running:  # A compilation makes many objects that last, so looking for garbage only slows it.
            self._thresholds = gc.get_threshold()
            gc.set_threshold(0)
        self.running += 1
        if not self.has_announced and str(_event.data["dispatcher"].py_func.__module__).startswith("azasync"):
            self.has_announced = True
            logging.getLogger(__name__).info("Compiling kernels. This takes up to a minute, and they are then kept.")

    def on_end(self, _event: event.Event) -> None:
        self.running -= 1
        if not self.running:
            gc.set_threshold(*self._thresholds)


_COMPILATIONS = _Announcer()
event.register("numba:compile", _COMPILATIONS)


def compiled(function: Function, fingerprint: str | None = None, **options: Any) -> Function:
    """`function` as a kernel. With a `fingerprint` of all that it depends on, it is kept from one run to the next."""
    # Counting references to arrays (`_nrt`) would cost more than most of these kernels do.
    usual = {"_nrt": False, "nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(**usual | options)(function)
    if dispatcher is not function:
        keep_compiled(dispatcher, fingerprint)
    return cast(Function, dispatcher)


def keep_compiled(dispatcher: Any, fingerprint: str | None, settings: Any = config) -> Path | None:
    """Cache a kernel under its `fingerprint`, if it has one. `settings` is the config module of its compiler.

    Returns the cache's folder, or None if the kernel will not be kept.
    """
    folder = _cache_folder(fingerprint) if fingerprint else None
    if folder:
        usual, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
        dispatcher.enable_caching()
        settings.CACHE_DIR = usual
    return folder


@functools.cache
def _cache_folder(fingerprint: str) -> Path | None:
    """None if there is nowhere to write. Kernels are then compiled in every run."""
    folder = _CACHE / fingerprint
    with suppress(OSError):
        if not folder.exists():
            folder.mkdir(parents=True)
            _remove_unused_folders()
        os.utime(folder)
    return folder if os.access(folder, os.W_OK) else None


@functools.cache
def _remove_unused_folders() -> None:
    """Each edit and each upgrade leaves some. Only folders that hold nothing but numba's files go."""
    for folder in _CACHE.glob("[0-9a-f]" * 16):
        is_old = time.time() - folder.stat().st_mtime > UNUSED_DAYS * 86_400
        if is_old and all(path.is_dir() or path.suffix in (".nbi", ".nbc") for path in folder.rglob("*")):
            shutil.rmtree(folder, ignore_errors=True)


@functools.cache
def fingerprint_of(module: str) -> str:
    """A hash of the module and all that it imports from this package.

    numba notices an edit to a kernel's own file, but not to the files of the kernels that it calls.
    """
    path = _ROOT.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imported = [fingerprint_of(name.decode()) for name in _IMPORT.findall(source)]
    context = imported, numba.__version__, config.BOUNDSCHECK
    return hashlib.sha256(source + repr(context).encode()).hexdigest()[:16]


def is_compiling() -> bool:
    """Whether any thread is compiling a kernel."""
    return _COMPILATIONS.running > 0
