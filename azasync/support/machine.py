"""The cores, memory and event loop of this computer."""

import asyncio
import itertools
import math
import os
import signal
import threading
from collections.abc import AsyncIterator, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from azasync.support.signals import ask_then_interrupt

try:
    from uvloop import new_event_loop
except ImportError:  # There is no uvloop for Windows.
    from asyncio import new_event_loop  # type: ignore[assignment]

Result = TypeVar("Result")

OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """How many cores this process may run on, and a container's CPU limit lets it keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_cpu_limits()])


def total_memory() -> float:
    """The bytes of memory that this process may use: the computer's, or a container's limit. Infinity if unknown."""
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else float("inf")
    return min([installed, *_memory_limits()])


def _cpu_limits() -> Iterator[int]:
    for group in _control_groups():
        with suppress(OSError, ValueError):  # No such limit, or "max".
            names = ["cpu.max"] if (group / "cpu.max").exists() else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
            quota, period = map(int, " ".join((group / name).read_text() for name in names).split())
            if quota > 0:
                yield math.ceil(quota / period)


def _memory_limits() -> Iterator[int]:
    for group, name in itertools.product(_control_groups(), ("memory.max", "memory.limit_in_bytes")):
        with suppress(OSError, ValueError):  # No such limit, or "max".
            yield int((group / name).read_text())


def _control_groups() -> Iterator[Path]:
    """The folders of this process's Linux control groups, of either version, and of the groups above them."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.is_file() else []:
        _, controllers, group = line.split(":", 2)
        for place in (Path(group), *Path(group).parents):
            yield GROUPS / controllers / place.relative_to("/")


def run(main: Coroutine[Any, Any, Result]) -> Result:
    """Run `main` on a new event loop: in a thread, if this one has a loop already, as in a notebook.

    Ctrl-C cancels `main`, and then raises `KeyboardInterrupt`.
    """
    runner = asyncio.Runner(loop_factory=new_event_loop)
    if _inside_loop():
        return _run_in_thread(runner, main)
    is_main_thread = threading.current_thread() is threading.main_thread()
    if is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        return _run_with_ctrl_c(runner, main)
    with runner:
        return runner.run(main)


def _run_with_ctrl_c(runner: asyncio.Runner, main: Coroutine[Any, Any, Result]) -> Result:
    """Like `Runner.run`, but one Ctrl-C is enough even if something keeps the loop from turning."""
    loop = runner.get_loop()
    task = loop.create_task(main)
    was_interrupted = False

    def cancel() -> None:
        nonlocal was_interrupted
        if not (was_interrupted or loop.is_closed()):
            loop.call_soon_threadsafe(task.cancel)
        was_interrupted = True

    with ask_then_interrupt([signal.SIGINT], cancel), runner:
        try:
            result = loop.run_until_complete(task)
        except asyncio.CancelledError:
            if not was_interrupted:
                raise
    if was_interrupted:
        raise KeyboardInterrupt
    return result


def _run_in_thread(runner: asyncio.Runner, main: Coroutine[Any, Any, Result]) -> Result:
    def run_there() -> Result:
        with runner:
            return runner.run(main)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run_there).result()
        except KeyboardInterrupt:
            loop = runner.get_loop()
            for task in asyncio.all_tasks(loop):
                if task.get_coro() is main:
                    loop.call_soon_threadsafe(task.cancel)
            raise


@asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """A `TaskGroup` that raises its first error as it is, not wrapped in a group."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


@asynccontextmanager
async def in_background(*jobs: Coroutine[Any, Any, None]) -> AsyncIterator[list[asyncio.Task[None]]]:
    """Run `jobs` for as long as the block lasts. If one fails, its error interrupts the block."""
    async with task_group() as group:
        tasks = [group.create_task(job) for job in jobs]
        yield tasks
        for task in tasks:
            task.cancel()


def _inside_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
