"""The cores, memory and event loop of this computer."""

import asyncio
import os
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

try:
    from uvloop import new_event_loop
except ImportError:  # There is no uvloop for Windows.
    from asyncio import new_event_loop  # type: ignore[assignment]

Result = TypeVar("Result")


def usable_cores() -> int:
    """How many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def total_memory() -> float:
    """This computer's memory in bytes, or infinity where the system does not say."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else float("inf")


def run(main: Coroutine[Any, Any, Result]) -> Result:
    """Run `main` on a new event loop: in a thread, if this one has a loop already, as in a notebook."""
    runner = asyncio.Runner(loop_factory=new_event_loop)

    def run_here() -> Result:
        with runner:
            return runner.run(main)

    if not _inside_loop():
        return run_here()
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run_here).result()
        except KeyboardInterrupt:
            loop = runner.get_loop()
            for task in asyncio.all_tasks(loop):
                if task.get_coro() is main:
                    loop.call_soon_threadsafe(task.cancel)
            raise


def _inside_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
